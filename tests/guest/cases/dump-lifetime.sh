#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Dumps while objects and devices go, from another module, and as a device coredump.
# tags: core
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

readonly DIR=$DEBUGFS/dca0 CLIENT=/sys/kernel/debug/dump_client

another_module_gets_the_same() {
	local qps='[.replies[0].records[].fields | [.qpn, .pid, .state, .dest_qpn]]' reply

	assert_fails 'not supported' load_test_module dump_client device=rxe0
	load_test_module dump_client
	assert_num "$(<"$CLIENT/pages")" -gt 10 pages
	reply=$(rdma-dca-stat dump -j --file "$CLIENT/reply")
	assert_json "$reply" "$qps | length > 8"
	assert_eq "$(jq -c "$qps" <<<"$reply")" "$(rdma-dca-stat dump -j FULL_QPC | jq -c "$qps")"
}

coredump_has_the_snapshots() {
	local path

	path=$(rdma-dca-stat snapshots --coredump)
	cat "$path" >"$WORK/coredump"
	cat "$DIR/snapshots" >"$WORK/snapshots"
	# The first 40 bytes have the time, and a checksum that covers it.
	cmp --ignore-initial=40 "$WORK/coredump" "$WORK/snapshots"
	assert_match "$(rdma-dca-stat why -n 1 --file "$path")" 'was refused by QP'
	echo 1 >"$path"
}

open_dumps_survive_the_device() {
	exec 3<>"$DIR/dump" 4<"$DIR/snapshots"
	head -c 100 <&4 >/dev/null
	assert_num "$(<"$CLIENT/next")" -gt 0 "the length of a page"
	rdma link delete dca0
	assert_eq "$(<"$CLIENT/next")" -19 "the result without a device"
	assert_fails 'Input/output error' cat <&3
	assert_fails 'Input/output error' cat <&4
}

topology_local dca0 rxe0
hold_load dca0 --no-memory --qps 8 --messages 1
check "another module gets the same" another_module_gets_the_same
release_load
verbs_suites dca0 dca0 4 "$DUMP_CHURN_SUITES"
check "a device coredump has the snapshots" coredump_has_the_snapshots
check "open dumps survive their device" open_dumps_survive_the_device
