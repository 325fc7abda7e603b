#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the kernel's own verbs users assume of a driver, checked by tests/guest/modules/kernel_user.c.
# tags: core
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"

readonly FAILSLAB=/sys/kernel/debug/failslab

# passes DEVICE TEST
passes() {
	load_test_module kernel_user device="$1" gid_index="$(gid_index "$1")" test="$2" ||
		fail "$(dmesg | grep kernel_user: | tail -n 5)"
	rmmod kernel_user
}

# Fails every allocation that cannot sleep, and has our module on its stack.
survives_without_memory() {
	local size start

	read -r _ size _ _ _ start _ < <(grep '^rdma_dca ' /proc/modules)
	defer eval "echo 0 | tee $FAILSLAB/{probability,require-start} >/dev/null"
	defer eval "echo 0xffffffffffffffff >$FAILSLAB/require-end"
	echo "$start" >"$FAILSLAB/require-start"
	printf '%#x\n' $((start + size)) >"$FAILSLAB/require-end"
	echo 0 >"$FAILSLAB/verbose"
	echo -1 >"$FAILSLAB/times"
	echo 100 >"$FAILSLAB/probability"
	passes dca0 storage_request
	# A program's QP has no reserve, which shows that allocations did fail.
	assert_status 1 env DCA_TEST_PATIENCE=1 "$BIN/verbs-test" --gtest_filter='Posting.SignalAll*'
}

topology_local dca0 rxe0
for test in bad_wr bad_opcode rdma_ctxs long_mr whole_chains storage_request; do
	# Older kernels' rxe locks its queue for one request at a time.
	[[ $test/$GUEST_KERNEL == whole_chains/@(5.10|6.1) ]] || check "$test, on rxe" passes rxe0 "$test"
	check "$test" passes dca0 "$test"
done
for test in handlers_outside_verbs one_handler_at_a_time local_invalidate send_with_invalidate; do
	check "$test" passes dca0 "$test"
done
[[ ! -d $FAILSLAB ]] || check "storage makes progress with no memory" survives_without_memory
