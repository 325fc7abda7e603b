#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every tracepoint, as trace-cmd decodes it from the events' own formats.
# kernels: 6.12 debug newest
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

workload='Attachment.FollowsTheWork:Pools.GrowBy*:Pools.AtTheCapLend*:Flushing.TakesEvery*'
workload+=':SharedReceives.MakeASender*:ResponderErrors.AnAccessError*:Retries.*PeerIsGone'
workload+=':Paging.FollowsTheAddressSpace'

# Nobody listens for rping, but its request and the refusal pass through a kernel QP.
trace_workload() {
	verbs_env dca0 dca0 4
	assert_status 0 timeout 100 trace-cmd record -e rdma_dca -o "$WORK/trace.dat" sh -c \
		"$BIN/verbs-test --gtest_filter='$workload'; rping -c -C 1 -a $(address_of dca0) || true"
	assert_gtest_passed "$OUTPUT" "$workload"
	assert_no_match "$OUTPUT" FAILED
	trace-cmd report -i "$WORK/trace.dat" 2>&1 | tr -s ' ' >"$WORK/report"
}

# shows EVENT TEXT-REGEX
shows() {
	grep -qE " $1: $2\$" "$WORK/report" || fail "no $1 like /$2/:"$'\n'"$(grep -m 5 " $1:" "$WORK/report")"
}

one_request_from_post_to_completion() {
	local qpn

	qpn=$(grep -m 1 -oP 'dca_sq_wqe: .*qpn=\K[0-9]+(?= .*wr_id=0x3 opcode=SEND length=200)' "$WORK/report")
	assert_eq "$(grep -oP "dca_(sq_wqe|cqe)(?=: .* qpn=$qpn .*wr_id=0x3 )" "$WORK/report" | xargs)" \
		'dca_sq_wqe dca_cqe'
}

decodes_cleanly() {
	assert_no_match "$(<"$WORK/report")" 'FAILED TO PARSE|not defined|UNKNOWN EVENT'
}

kernel_requests_show_no_address() {
	shows dca_cqe 'dev=dca0 owner=0 qpn=1 .*'
	assert_no_match "$(<"$WORK/report")" 'ffff[0-9a-f]{12}'
}

flushes_filter_by_device() {
	local instance=/sys/kernel/tracing/instances/flushes device

	mkdir $instance
	defer rmdir $instance
	echo 1 >$instance/events/rdma_dca/dca_sq_flush_cqe/enable
	for device in other dca0; do
		echo "dev == \"$device\"" >$instance/events/rdma_dca/dca_sq_flush_cqe/filter
		verbs_workload dca0 dca0 4 'Flushing.TakesEverySend*'
	done
	assert_eq "$(grep -c 'flush head 0xa\.' $instance/trace)" 1 "flushes shown"
}

# Every page falls due at once in this workload, so one sweep detaches them all.
pools_shrink_during_a_sweep() {
	local instance=/sys/kernel/tracing/instances/sweep

	mkdir $instance
	defer rmdir $instance
	echo dca_detach dca_pool_shrink >$instance/set_event
	verbs_workload dca0 dca0 4 'Pools.GrowBy*'
	assert_match "$(grep -oE 'dca_(detach|pool_shrink)' $instance/trace | xargs)" 'shrink dca_detach'
}

topology_local
trace_workload

n='[0-9]+' hex='0x[0-9a-f]+' who='dev=dca0 owner=[1-9][0-9]*'
while read -r event text; do
	check "$event" shows "$event" "$text"
done <<EVENTS
dca_sq_flush_cqe SQ $hex flush head 0xa\.
dca_rq_flush_cqe RQ $hex flush head 0x10\.
dca_attach $who ring=SQ qpn=$n page=0 held=1 packed=0 ns=$n
dca_detach $who ring=RQ qpn=$n page=0 held=0 packed=$n
dca_attach $who ring=CQ qpn=$n page=0 held=1 packed=0 ns=$n
dca_pool_grow $who total=$n free=$n overflow=0
dca_pool_shrink $who total=$n free=$n overflow=0
dca_pool_overflow $who total=65536 free=0 overflow=4096
dca_qp_state $who qpn=$n old=RTR new=RTS
dca_sq_wqe $who qpn=$n index=0 wr_id=0x1 opcode=SEND length=200 flags=0x2 psn=100
dca_rq_wqe $who qpn=$n index=0 wr_id=0x1 length=4096
dca_srq_wqe $who qpn=$n srqn=$n index=0 wr_id=0x2 length=4096
dca_cqe $who qpn=$n cqn=$n wr_id=0x1 opcode=RECV status=SUCCESS length=200
dca_retransmit $who qpn=$n psn=0 reason=TIMEOUT
dca_nak $who qpn=$n dir=tx psn=100 kind=REMOTE_ACCESS
dca_drop dev=dca0 qpn=$n psn=0 reason=no_qp
dca_async_event $who event=QP_ACCESS_ERR object=$n
dca_mr $who action=REGISTER key=$hex iova=$hex length=16384 access=$hex
dca_odp_fault $who key=$hex addr=$hex length=64 write=1 failed=0
dca_odp_invalidate $who key=$hex addr=$hex pages=1
EVENTS
check "trace-cmd needs no help from the module" decodes_cleanly
check "one request, from post to completion" one_request_from_post_to_completion
check "a kernel QP's requests show no address" kernel_requests_show_no_address
check "flushes can be filtered by device" flushes_filter_by_device
check "a pool shrinks before its last idle page has detached" pools_shrink_during_a_sweep
