#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module builds, and carries verified traffic, on each kind of kernel that has no suite in CI.
# timeout: 2400
# tags: heavy
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib.sh"

# works_on KERNEL RELEASE PAGE-SIZE
works_on() {
	assert_status 0 "$VM/run" --kernel "$1" -- sh -c 'echo "$(uname -rm) $(getconf PAGESIZE)"
		rdma-dca-stat run --fail-on leak,qp-error -- rdma-dca-stat load --no-memory --qps 8 --messages 200 --op send,write,read'
	assert_match "$OUTPUT" "^$2 $3\$"
}

# Its guests' root would take longer to install than the rest together.
builds_for() {
	assert_status 0 "$VM/build-module" "$@" -j "$(nproc)"
}

# boots_from DIRECTORY KERNEL: the two are one kernel, so they have the same module.
boots_from() {
	builds_for "$2"
	assert_status 0 "$VM/guest" --kernel "$1" -- sh -c 'uname -r; "$0/up" --module "$1"' \
		"$VM" "$BUILD/kmod/$2/rdma_dca.ko"
	assert_eq "$(head -n 1 <<<"$OUTPUT")" "$(<"$("$VM/kernel" "$2")/release")"
	assert_match "$OUTPUT" '^DCA_DEVICE=dca0$'
}

unpacked_packages() {
	boots_from "$("$VM/kernel" 6.1)/packages" 6.1
}

a_build_tree() {
	"$VM/kernel" debug >/dev/null
	boots_from "$(linux_source)" debug
}

a_missing_option_is_named() {
	local config

	config=$("$VM/kernel" 6.12)/build/.config
	mkdir tree empty
	grep -vE '^CONFIG_(9P_FS|INFINIBAND_USER_ACCESS)=' "$config" >tree/.config
	assert_fails 'was built without CONFIG_9P_FS CONFIG_INFINIBAND_USER_ACCESS$' "$VM/guest" --kernel tree -- true
	assert_fails 'neither a configured build tree nor' "$VM/guest" --kernel empty -- true
	assert_fails 'needs a kernel with CONFIG_NETFILTER' env VARIANT=lacking "$VM/build-module" 6.12 CONFIG_NETFILTER=
	assert_fails 'without CONFIG_PREEMPT_RT' env VARIANT=lacking "$VM/build-module" 6.12 CONFIG_PREEMPT_RT=y
	assert_fails 'needs ARCH=arm64' "$VM/guest" --kernel 6.12-16k -- true
}

# Debian 11's rdma-core has no AH numbers.
an_old_provider() {
	mkdir old
	(cd old && "$VM/debian" --only '^(lib)?ibverbs' bullseye x86_64 ibverbs-{providers,utils})
	assert_status 0 "$VM/run" --kernel 5.10 --env "OLD=$PWD/old/usr" -- bash -c '
		export LD_LIBRARY_PATH=$OLD/lib/x86_64-linux-gnu:$OLD/lib/x86_64-linux-gnu/libibverbs PATH=$OLD/bin:$PATH
		LD_DEBUG=files ibv_devinfo 2>&1 | grep -q "init: $OLD.*librxe" || exit
		ibv_ud_pingpong -g $DCA_GID_INDEX -n 50 -c &
		until ss -ltn | grep -q :18515; do sleep 0.1; done
		ibv_ud_pingpong -g $DCA_GID_INDEX -n 50 -c $DCA_ADDRESS && wait $!'
}

# The root is an empty stand-in, and cp fails if it meets another.
two_guests_prepare_one_root() {
	local kernel home first

	kernel=$("$VM/kernel" newest)
	home=$PWD/cache/roots/$(<"$kernel/suite")-$ARCH
	cached "$home" 1 mkdir -p root/usr/lib
	cached "$home/inside+libs+examples" "$("$VM/packages" --debian inside libs examples | paste -sd ' ')" true
	ln -s "$CACHE/kernels" cache
	install -D /dev/stdin slow/cp <<<$'#!/bin/sh\nmkdir "$0.busy" && sleep 2 && /bin/cp "$@" && rmdir "$0.busy"'
	export RDMA_DCA_CACHE=$PWD/cache PATH=$PWD/slow:$PATH

	"$VM/root" newest >/dev/null &
	first=$!
	assert_status 0 "$VM/root" newest
	wait "$first"
	assert_eq "$(cat "$home"/root/usr/lib/libfmt.so.* | cksum)" "$(cat /usr/lib/*/libfmt.so.* | cksum)"
}

arm64() {
	export ARCH=arm64
	works_on 6.12-16k '6\.12\..* aarch64' 16384
}

check 'Linux 5.10' works_on 5.10 '5\.10\..* x86_64' 4096
check 'a provider from before AH numbers' an_old_provider
check "it builds for Debian's testing" builds_for testing
check "it builds for the newest of Debian's backports" builds_for newest
check 'two guests can prepare one root at once' two_guests_prepare_one_root
check 'arm64, with 16 kB pages' arm64
check 'a directory of unpacked packages' unpacked_packages
check "a kernel's build tree" a_build_tree
check 'a kernel that lacks an option is refused with its name' a_missing_option_is_named
