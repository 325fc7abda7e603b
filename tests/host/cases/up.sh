#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make up", "make down" and the CI step, on a guest that stands for a test VM or a runner.
# timeout: 1200
# tags: heavy
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib.sh"

# Even an idle Kbuild takes minutes under emulation, so the guest gets the module by a copy.
native() {
	local kernel

	kernel=$("$VM/kernel" 6.12)
	mkdir -p checkout/{tests,build/bin}
	cp -a "$TOP"/{Makefile,Kbuild,kmod} checkout
	cp -a "$VM" checkout/tests
	ln -s "$TOP/userspace" checkout
	cp "$BIN/rdma-dca-stat" checkout/build/bin
	"$VM/build-module" 6.12 -s -j "$(nproc)"
	printf '#!/bin/sh\n[ "$1" = host ] && install -Dt %q %q\n' "$PWD/checkout/build/kmod/host" \
		"$BUILD/kmod/6.12/rdma_dca.ko" >checkout/tests/vm/build-module
	chmod -R a+rX "$WORK"
	"$VM/guest" --timeout 900 --out guest --env "CASE_RESULTS=/run/out/results" -- \
		bash "$TOP/tests/host/in-guest/up.sh" "$(realpath "$kernel/build")" || status=$?
	cat guest/results >>"${CASE_RESULTS:-/dev/null}"
	return "${status:-0}"
}

in_a_guest() {
	local step=("$VM/ci-step" --kernel 6.12 --fail-on leak --out evidence --)

	export GITHUB_STEP_SUMMARY=$WORK/summary GREETING=$'two\nlines'
	assert_status 3 "${step[@]}" sh -c 'printf %s "$DCA_DEVICE $GREETING" >seen; leaker exit'
	assert_eq "$(<seen)" "dca0 $GREETING"
	assert_match "$(<summary)" '^    FAIL leak: leaker'
	assert_match "$(<summary)" 'status 3. The module ran in a guest'
	assert_match "$("$BIN/rdma-dca-stat" --from evidence/bundle.tar.gz)" dca0
	assert_match "$(<evidence/junit.xml)" 'failures="1"'
}

check 'the CI step runs its command in a guest, and leaves the evidence' in_a_guest
native
