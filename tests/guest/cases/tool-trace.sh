#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma-dca-stat trace on live events, and on text that was saved from tracefs.
# timeout: 240
# kernels: 6.12

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

readonly TRACING=/sys/kernel/tracing

# follow NAME OPTION...: returns once it records into $WORK/NAME, with its process in $TRACER.
follow() {
	rdma-dca-stat trace "${@:2}" >"$WORK/$1" 2>"$WORK/$1.err" &
	TRACER=$!
	wait_until 20 grep -qs following "$WORK/$1.err"
}

# stop SIGNAL PID
stop() {
	kill "-$1" "$2"
	wait "$2"
	[[ ! -e $TRACING/instances/rdma-dca-stat.$2 ]] || fail "its instance is left"
}

# 4 QPs complete 5 requests each, and then one is flushed.
work() {
	load "${1:-dca0}" --no-memory --qps 4 --op send --messages 5 --flush 1 >/dev/null
}

events() {
	jq -s . "$WORK/$1"
}

flush_and_ctrl_c() {
	follow flush -e flush
	assert_eq "$(<"$TRACING/events/rdma_dca/enable")" 0 'tracing outside the instance'
	work
	wait_until 10 grep -qE 'dca_sq_flush_cqe: SQ 0x[0-9a-f]+ flush head 0x[0-9a-f]+\.$' "$WORK/flush"
	stop INT "$TRACER"
	assert_eq "$(sed /_flush_cqe/d "$WORK/flush")" '' 'the other events'
}

filters() {
	local by_device by_process qpn

	set_param dca_idle_ms 3600000
	hold_load dca0 --no-memory --qps 2 --messages 1
	qpn=$(rdma-dca-stat qp -j -p "$HOLDER" | jq '.qps[0].qpn')
	follow device -j -d dca1
	by_device=$TRACER
	follow process -j -p "$HOLDER"
	by_process=$TRACER
	follow qp -j -d dca0 --qp "$qpn"
	work dca0
	work dca1
	set_param dca_idle_ms 50
	release_load
	stop TERM "$by_device"
	stop TERM "$by_process"
	stop HUP "$TRACER"

	assert_json "$(events device)" 'all(.device != "dca0") and any(.event == "dca_sq_flush_cqe")'
	assert_json "$(events process)" "length > 0 and all(.pid == $HOLDER or .pid == null) and all(.event != \"dca_cqe\")"
	assert_json "$(events qp)" "length > 0 and all(.qpn == $qpn)"
}

summary_and_timeline() {
	follow summary -j --perfetto "$WORK/timeline.json"
	hold_load dca0 --no-memory --qps 4 --messages 5
	wait_until 10 is_drained dca0 "$HOLDER"
	stop INT "$TRACER"
	release_load

	assert_json "$(<"$WORK/summary")" '.lost_events == 0 and (.times | INDEX(.name) |
		.post_to_completion.count == 20 and .attach.p50_ns > 0 and
		.residence.count == .attach.count and .residence.p50_ns > 40e6)'
	assert_json "$(<"$WORK/timeline.json")" '.traceEvents | any(.ph == "C" and .args.total > 0) and
		(map(select(.name == "thread_name" and (.args.name | test("^dca0 QP")))) | length == 4)'
}

lost_events() {
	follow lost -j --summary --buffer-size 8k
	kill -STOP "$TRACER"
	load dca0 --no-memory --qps 2 --messages 1000 >/dev/null
	kill -CONT "$TRACER"
	stop INT "$TRACER"
	assert_json "$(<"$WORK/lost")" '.lost_events > 1000'
	assert_match "$(<"$WORK/lost.err")" 'the kernel lost .*[0-9]+ events'
}

every_way_of_ending_cleans_up() {
	local killed

	follow killed -e mr
	killed=$TRACER
	kill -KILL "$killed"
	wait "$killed" || true
	[[ -d $TRACING/instances/rdma-dca-stat.$killed ]]
	assert_status 0 rdma-dca-stat trace --duration 0.1

	mkfifo "$WORK/pipe"
	head -n 1 "$WORK/pipe" >/dev/null &
	follow pipe
	work
	work
	wait "$TRACER"
	assert_eq "$(ls "$TRACING/instances")" '' 'what is left of the instances'
}

top_level_options_do_not_matter() {
	local option

	for option in latency-format fields; do
		echo 1 >"$TRACING/options/$option"
		follow "$option" -j --summary
		echo 0 >"$TRACING/options/$option"
		work
		stop INT "$TRACER"
		assert_json "$(<"$WORK/$option")" '.times | INDEX(.name).post_to_completion.count >= 20'
	done
}

saved_text() {
	local file expected

	echo 1 >"$TRACING/events/rdma_dca/enable"
	work
	echo 0 >"$TRACING/events/rdma_dca/enable"
	cp "$TRACING/trace" "$WORK/plain"
	expected=$(rdma-dca-stat trace --file "$WORK/plain" -j --summary | jq -c .counts)
	assert_json "$expected" '.dca_sq_wqe >= 20 and .dca_sq_flush_cqe >= 1'

	echo 1 >"$TRACING/options/record-tgid"
	echo 0 >"$TRACING/options/irq-info"
	cp "$TRACING/trace" "$WORK/tgid"
	echo 0 >"$TRACING/options/record-tgid"
	echo 1 >"$TRACING/options/irq-info"
	echo 1 >"$TRACING/options/latency-format"
	cp "$TRACING/trace" "$WORK/latency"
	echo 0 >"$TRACING/options/latency-format"
	# Unlike with "trace", reading this waits for more.
	dd if="$TRACING/trace_pipe" iflag=nonblock bs=64k >"$WORK/piped" 2>/dev/null || true

	for file in tgid latency piped; do
		assert_eq "$(rdma-dca-stat trace --file - -j --summary <"$WORK/$file" | jq -c .counts)" "$expected" "$file"
	done
}

load_module dca_idle_ms=50
topology_local dca0 dca1
check 'flushes, until Ctrl-C' flush_and_ctrl_c
check filters filters
check 'summary and timeline' summary_and_timeline
check 'lost events' lost_events
check 'every way of ending cleans up' every_way_of_ending_cleans_up
check "the top level's options" top_level_options_do_not_matter
check 'text saved from tracefs' saved_text
