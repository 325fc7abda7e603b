#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The dump and the bundle that a release saved open whole, with the values that they had.

. "$(dirname "$0")/../lib.sh"

readonly RELEASE=$TOP/tests/released/1.0.0
readonly DUMP=(--file all.dump) BUNDLE=(--from "$RELEASE/bundle.tar.gz")

# tool ARGUMENT...: succeeds with no complaint, and leaves its output in $OUTPUT.
tool() {
	OUTPUT=$("$TOP/build/bin/rdma-dca-stat" "$@" 2>complaints) || fail "$*: $(<complaints)"
	assert_eq "$(<complaints)" '' 'standard error'
}

# gives FILTER EXPECTED ARGUMENT...
gives() {
	tool --json "${@:3}"
	assert_eq "$(jq -c "$1" <<<"$OUTPUT")" "$2"
}

no_value_has_changed() {
	zcat "$RELEASE/values.txt.gz" >before
	"$TOP/tests/released/read-saved" "$RELEASE" >now
	assert_num "$(wc -l <before)" -gt 7000 'the number of values'
	assert_eq "$(LC_ALL=C comm -23 before now | sed -n 1,20p)" '' 'what has changed'
}

every_resource_decodes() {
	gives '[.replies[].records[].segment] | unique | join(" ")' \
		'"CQ_BUFF DROP_BUFF EQ_BUFF FULL_CQC FULL_EQC FULL_QPC FULL_SRQC HW_RQPC HW_SQPC MKEY RCV_BUFF RDB SND_BUFF SRQ_BUFF"' \
		dump "${DUMP[@]}"
}

# The program wrote 64 bytes at 6 before the end of a region of 4096.
tells_of_the_failure() {
	tool why 17 --device dca0 "$@"
	assert_match "$OUTPUT" '^dca0 QP 17, verbs-test \(pid 205.*RDMA WRITE wr_id (42|0x2a) was refused by QP 18'
	assert_match "$OUTPUT" 'rkey 0x43a covers 4096 bytes, and the request ends 58 bytes past it'
}

zcat "$RELEASE/all.dump.gz" >all.dump
check 'no value has changed' no_value_has_changed
check 'the dump has every resource' every_resource_decodes
check 'the dump tells of the failure' tells_of_the_failure "${DUMP[@]}"
check 'the bundle tells of the failure' tells_of_the_failure "${BUNDLE[@]}"
check "the bundle joins two devices' records" gives '[.failures[] | select(.device == "dca1").cause]' '["no_such_qp"]' \
	why "${BUNDLE[@]}"
check 'the bundle has the send that waits' gives '[.waits[] | [.comm, .qpn, .cause]]' '[["waiter",24,"no_receive"]]' \
	stuck --comm waiter "${BUNDLE[@]}"
check 'the bundle has the QPs' gives '[.qps[] | select(.pid == 227) | [.qpn, .peer_qpn, .held_bytes]]' \
	'[[22,23,8192],[23,22,8192]]' qp "${BUNDLE[@]}"
