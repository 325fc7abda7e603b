#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage: up.sh HEADERS
#
# The guest's half of cases/up.sh, beside a copy of the checkout.
# shellcheck disable=SC2016

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../../guest/lib.sh"

readonly HEADERS=$1 CHECKOUT=$PWD/checkout
release=$(uname -r)
readonly KERNEL=/lib/modules/$release

# mock COMMAND SCRIPT
mock() {
	printf '#!/bin/sh\n%s\n' "$2" | install -D /dev/stdin "$WORK/mocks/$1"
}

# refused SENTENCE [LAUNCHER...]: with that alone, and nothing loaded.
refused() {
	assert_status 125 "${@:2}" "$CHECKOUT/tests/vm/up"
	assert_match "$OUTPUT" "^up: $1[^.]*(\.[^ ]+[^.]*)*\.$"
	assert_eq "$(wc -l <<<"$OUTPUT")" 1 lines
	assert_status 1 is_loaded rdma_dca
}

without_headers() {
	refused "there are no headers for Linux .*: install linux-headers-${release/+/.},"
}

without_ib_core() {
	mock modprobe 'exit 1'
	refused 'Linux .* has no ib_core and ib_uverbs: install linux-modules-extra-'
	rm "$WORK/mocks/modprobe"
}

with_a_vendor_stack() {
	mock modinfo "echo $KERNEL/updates/dkms/ib_core.ko"
	refused "ib_core comes from a vendor's OFED stack"
	rm "$WORK/mocks/modinfo"
}

in_a_container() {
	refused 'this container has no privileges' setpriv --bounding-set -sys_module
	refused 'this container has no privileges' unshare --map-root-user
}

gives_a_device_twice() {
	local first

	first=$(make -sC "$CHECKOUT" up)
	assert_eq "$(cut -d = -f 1 <<<"$first" | xargs)" 'DCA_DEVICE DCA_ADDRESS DCA_GID_INDEX'
	assert_eq "$(make -sC "$CHECKOUT" up 2>&1)" "$first"
	eval "$first"
	assert_eq "$DCA_GID_INDEX $DCA_ADDRESS" "$(gid_index "$DCA_DEVICE") $(address_of "$DCA_DEVICE")"
	assert_status 1 is_loaded rdma_rxe
	run_pair dca0 dca0 4 ibv_rc_pingpong --chk
	client_server 7174 dca0 rping -s -C 3 -V -- dca0 rping -c -C 3 -V -a "$DCA_ADDRESS"
}

# The tool is built already, and sudo would ask who we are.
ci_step() {
	mock cmake true
	GITHUB_ENV=$WORK/env GITHUB_STEP_SUMMARY=$WORK/summary \
		"$CHECKOUT/tests/vm/ci-step" --out "$WORK/evidence" "$@"
}

the_ci_step_runs_natively() {
	assert_status 0 ci_step --fail-on leak -- sh -c 'test "$DCA_DEVICE" = dca0 && leaker tidy'
	assert_match "$(<"$WORK/env")" '^DCA_GID_INDEX=[0-9]+$'
	assert_match "$(<"$WORK/summary")" '^### rdma-dca: passed$'
	[[ ! -e $WORK/evidence/bundle.tar.gz ]] || fail "a passing step left a bundle"

	assert_status 124 ci_step --timeout 3 -- rping -s
	assert_match "$(<"$WORK/summary")" '^    rping .* waits for an rdma_cm event$'
	assert_match "$(rdma-dca-stat --from "$WORK/evidence/bundle.tar.gz")" dca0
	assert_match "$(<"$WORK/evidence/kernel.log")" 'Linux version'
}

down_takes_only_its_own() {
	ip link add mine type dummy
	rdma link add dca1 type dca netdev mine
	assert_status 0 make -sC "$CHECKOUT" down
	assert_eq "$(ls /sys/class/infiniband)" dca1
	rdma link del dca1
	make -sC "$CHECKOUT" down
	assert_status 1 is_loaded rdma_dca
	assert_eq "$(ls /sys/class/net)" $'lo\nmine'
	make -sC "$CHECKOUT" down
}

# A guest inside this one would be too slow, so this stops where it would boot.
its_kernel_can_serve_guests() {
	local kernel

	ln -s "${HEADERS%/*}/vmlinuz" "/boot/vmlinuz-$release"
	kernel=$(RDMA_DCA_CACHE=$WORK/cache "$CHECKOUT/tests/vm/kernel" host)
	assert_eq "$(<"$kernel/release")" "$release"
	[[ -s $kernel/vmlinuz && -s $kernel/build/Module.symvers ]] || fail "$(ls -l "$kernel")"
	assert_match "$(modprobe -d "$kernel" --show-depends 9p)" "^insmod $kernel/"
}

# This cannot be undone, so it comes last. A guest inside this one would be too slow.
under_secure_boot() {
	echo 1 >/sys/module/module/parameters/sig_enforce
	refused 'this kernel loads only signed modules'

	printf '#!/bin/sh\necho guest "$1" "$2"; exit 5\n' >"$CHECKOUT/tests/vm/run"
	assert_status 5 ci_step -- true
	assert_match "$OUTPUT" '^guest --kernel 6.12$'
}

PATH=$WORK/mocks:$PATH
# There is no network here.
mock apt-get 'exit 100'
mkdir "$WORK"/{upper,work}
mount -t overlay modules "$KERNEL" -o "lowerdir=$KERNEL,upperdir=$WORK/upper,workdir=$WORK/work"
rm -f "$KERNEL/build"

check 'missing headers get one sentence' without_headers
ln -s "$HEADERS" "$KERNEL/build"
check 'a missing ib_core gets one sentence' without_ib_core
check "a vendor's stack gets one sentence" with_a_vendor_stack
check 'a container without privileges gets one sentence' in_a_container
check 'make up gives a working device, and again changes nothing' gives_a_device_twice
check 'the CI step runs its command on the machine' the_ci_step_runs_natively
check 'make down takes away only what make up added' down_takes_only_its_own
check 'KERNEL=host finds the running kernel' its_kernel_can_serve_guests
check 'Secure Boot gets one sentence, and the CI step turns to a guest' under_secure_boot
