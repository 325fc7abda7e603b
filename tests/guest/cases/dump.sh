#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What dumps and snapshots hold, through the files and the tool.
# kernels: 6.12 debug newest
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

readonly DIR=$DEBUGFS/dca0

# ask KEY: the raw reply.
ask() {
	{
		echo "$1" >&3
		cat <&3
	} 3<>"$DIR/dump"
}

menu_lists_every_segment() {
	assert_json "$(rdma-dca-stat dump -j --file "$DIR/dump")" '.replies[0].menu |
		["FULL_QPC", "FULL_CQC", "FULL_SRQC", "MKEY", "HW_SQPC", "HW_RQPC", "SND_BUFF", "RCV_BUFF",
		 "SRQ_BUFF", "CQ_BUFF", "RDB", "FULL_EQC", "EQ_BUFF"] - map(select(.fields != []).segment) == []'
	assert_match "$(rdma-dca-stat dump menu)" '^SND_BUFF +7 +qpn +slot '
}

bad_keys_give_error_segments() {
	local key

	for key in NOTHING 99 'FULL_QPC 4000' 'MKEY 0x123456' 'RCV_BUFF 1 99999 0 1' 'FULL_CQC 1 0 0 1' \
		'EQ_BUFF 3' 'MENU 0 0 0 0 8'; do
		ask "$key"
	done >"$WORK/errors"
	assert_json "$(rdma-dca-stat dump -j --file "$WORK/errors")" '[.replies[].errors[]] == [
		"no such segment type", "no such segment type", "no such qpn: 4000", "no such key: 0x123456",
		"no slot 99999 in a ring of 1024", "FULL_CQC has no slots", "EQ_BUFF takes no index",
		"a page is from 1024 to 1048576 bytes"]'
	assert_fails 'no such qpn: 4000' rdma-dca-stat dump FULL_QPC 4000
	assert_fails 'Invalid argument' tee "$DIR/dump" <<<'FULL_QPC seventeen'
	assert_fails 'Invalid argument' tee "$DIR/snapshot_level" <<<3
}

counts_bound_a_range() {
	assert_json "$(ask 'HW_SQPC 2 0 3 0 1024' | rdma-dca-stat dump -j --file -)" \
		'[.replies[0].records[].fields.qpn] == [17, 18, 19]'
	assert_json "$(ask 'RCV_BUFF 1 5 0 2' | rdma-dca-stat dump -j --file -)" \
		'[.replies[0].records[].fields.slot] == [5, 6]'
}

# The GSI QP's receives have pointers for wr_id and address, and so have its completions.
no_kernel_address_shows() {
	local key

	client_server 7174 dca0 rping -s -C 1 -- dca0 rping -c -C 1 -a "$(address_of dca0)"
	for key in 'RCV_BUFF 1 0 0 8' 'CQ_BUFF 1 0 0 8' 'MKEY 0 0 all'; do
		ask "$key"
	done >"$WORK/kernel"
	assert_json "$(rdma-dca-stat dump -j --pid kernel --file "$WORK/kernel")" '
		[.. | objects | .wr_id, .addr, .iova | select(. > 0)] | length > 8 and max < 4294967296'
}

raw_contexts_are_records() {
	local pair menu raw

	menu=$(rdma-dca-stat dump -j menu)
	for pair in cq:FULL_CQC mr:MKEY qp:FULL_QPC; do
		raw=$(rdma -j -r resource show "${pair%:*}")
		assert_json "[$raw, $menu]" ".[0] != [] and (.[0] | map(.data | length) | unique) ==
			(.[1].replies[0].menu | map(select(.segment == \"${pair#*:}\").record_bytes))"
	done
	assert_json "$raw" 'any(.data[0:4] == [17, 0, 0, 0])'
}

topology_local
hold_load dca0 --no-memory --qps 8 --messages 1
check "the menu lists every segment" menu_lists_every_segment
check "bad keys give error segments" bad_keys_give_error_segments
check "counts bound a range" counts_bound_a_range
check "raw contexts are records" raw_contexts_are_records
release_load
check "no kernel address shows" no_kernel_address_shows
verbs_suites dca0 dca0 4 "$DUMP_SUITES"
