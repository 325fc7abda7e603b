#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma-core's own test suite. Whatever it skips, docs/features.md lists as absent.
# It needs huge pages, which the checking kernel lacks.
# timeout: 240
# kernels: 6.1 6.12 newest
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"

# What stock rxe passes.
readonly RXE_PASSES=86

topology_local
# Without these, three tests would be skipped before they name the feature that they need.
echo 8 >/proc/sys/vm/nr_hugepages
defer sysctl -q vm.nr_hugepages=0
cp -r /usr/share/doc/rdma-core/tests "$WORK/tests"
# These need other vendors' hardware, and would take half of the time to say so.
rm "$WORK"/tests/test_{mlx5,efa}*
gunzip "$WORK"/tests/*.gz
# Python's cycle collector may close a context ahead of its objects, and pyverbs then crashes.
sed -i '0,/^import /s//import gc; gc.disable()\n&/' "$WORK/tests/run_tests.py"
# The suite's verdict is read from its log.
/usr/bin/python3 "$WORK/tests/run_tests.py" --dev dca0 --gid "$(gid_index dca0)" -v 2>&1 |
	tee "$WORK/log" || true

nothing_fails() {
	grep -q '^OK' "$WORK/log" || fail "$(sed -n '/^=====/,$p' "$WORK/log")"
}

passes_more_than_rxe() {
	assert_num "$(grep -cE '(^| )ok$' "$WORK/log")" -gt "$RXE_PASSES" "tests passed"
}

skips_only_what_is_absent() {
	grep -oP '\| No \(\K[^)]*' "$TOP/docs/features.md" | tr -d '`' | sed 's/, /\n/g' >"$WORK/absent"
	assert_eq "$(grep -oP "\bskipped \K['\"].*" "$WORK/log" | grep -vFf "$WORK/absent")" '' "the rest"
}

check "no test fails" nothing_fails
check "more pass than on rxe" passes_more_than_rxe
check "only absent features are skipped" skips_only_what_is_absent
