#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma-dca-stat load on one host: every kind of traffic, and how a run ends.
# timeout: 240
# kernels: 6.12

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

# expect "KEY=VALUE..." OPTION...: a quick run, whose report has those figures.
expect() {
	local report figure

	report=$(load "${DEVICE:-dca0}" --no-memory "${@:2}")
	for figure in $1; do
		[[ $report == *"\"${figure/=/\":},"* ]] || fail "no $figure in $report"
	done
}

text_report() {
	assert_status 0 rdma-dca-stat load -d dca0 --qps 4 --messages 8 --flush 1 --settle 0
	assert_match "$OUTPUT" '^Verified +32 messages, 32.0 kB$'
	assert_match "$OUTPUT" '^Latency +p50 .* max '
	assert_match "$OUTPUT" '^Flushed +1 request on 1 QP$'
	assert_match "$OUTPUT" '^Memory +idle .* a QP'
}

bytes_with_seed() {
	load dca0 --no-memory --qps 2 --messages 50 --min-size 0 --seed "$1" | grep -oP '"bytes":\K[0-9]+'
}

seeds() {
	local first

	first=$(bytes_with_seed 7)
	assert_num "$(bytes_with_seed 7)" -eq "$first"
	assert_num "$(bytes_with_seed 8)" -ne "$first"
}

has_qps() {
	assert_eq "$(rdma resource show qp link dca0 | awk '/type RC state RTS/ { n++ } END { print n + 0 }')" "$1" QPs
}

holding() {
	hold_load dca0 --no-memory --qps 10 --busy 0 --processes 2
	has_qps 10
	release_load
	has_qps 0
}

# start_endless [OPTION...]: returns once the traffic flows.
start_endless() {
	: >"$WORK/errors"
	rdma-dca-stat load -j -d dca0 --no-memory --qps 4 -t 600 "$@" >"$WORK/out" 2>>"$WORK/errors" &
	endless=$!
	wait_until 30 grep -q verified "$WORK/errors"
}

# expect_end STATUS
expect_end() {
	local status=0

	wait "$endless" || status=$?
	assert_eq "$status" "$1" status
}

interrupted() {
	start_endless
	kill "$endless"
	expect_end 0
	assert_match "$(<"$WORK/out")" '"messages":[1-9]'
}

killed_worker() {
	start_endless --processes 3
	kill -KILL "$(pgrep -n -P "$endless")"
	expect_end 1
	assert_match "$(<"$WORK/errors")" 'killed by signal 9'
	has_qps 0
}

memlock() {
	ulimit -l 256
	assert_fails 'memlock limit of 256 kB' as_nobody rdma-dca-stat load -d dca0 --size 64k
	assert_match "$OUTPUT" 'ulimit -l'
}

map_count() {
	local before

	before=$(sysctl -n vm.max_map_count)
	defer sysctl -q "vm.max_map_count=$before"
	sysctl -q vm.max_map_count=400
	assert_fails 'reached vm.max_map_count, which is 400' load dca0 --no-memory --qps 300
	# The advice is enough.
	sysctl -q "$(grep -o 'vm.max_map_count=[0-9]*' <<<"$OUTPUT")"
	expect 'qps=300' --qps 300 --busy 0
	sysctl -q "vm.max_map_count=$before"
}

refusals() {
	assert_fails 'several RDMA devices' rdma-dca-stat load
	assert_fails 'no RDMA device is named nope' load nope
	assert_fails 'bytes in a UD message' load dca0 --transport ud --size 64k
	assert_fails 'requests in a queue' rdma-dca-stat run --like irdma -- rdma-dca-stat load -d dca0 --depth 5000
	assert_fails 'more memory than' load dca0 --size 64M
	assert_status 2 load dca0 --op shout
	assert_status 2 load dca0 --transport ud --op read
}

removal() {
	start_endless --busy 50 --rate 100
	rdma link del dca0
	expect_end 1
}

topology_local dca0 rxe0

for op in send write read; do
	check "$op" expect 'messages=140 bytes=700000' \
		--op "$op" --qps 7 --size 5000 --messages 20
done
check atomics expect 'bytes=3200' --op fetch-add,compare-swap --qps 4 --messages 100
check "a mix through shallow queues" expect 'messages=1200' --qps 6 --depth 3 --receives 2 \
	--op send,write,read,fetch-add --min-size 0 --size 9000 --messages 200
check "a CQ for each QP" expect 'messages=1200' --op send --own-cq 128 --qps 4 --messages 300 --flush 1
check "buffers on demand" expect 'messages=1200' --op send,write,read,fetch-add --on-demand --qps 4 --messages 300
check "random receives" expect 'messages=1200' --op send --random-receives --qps 4 --messages 300
check SRQ expect 'messages=600' --srq --qps 20 --depth 8 --messages 30
check UD expect 'messages=300 lost=0' --transport ud --qps 6 --depth 8 --messages 50
check "UD with an SRQ" expect 'messages=300 lost=0' --transport ud --srq --qps 6 --messages 50
check processes expect 'messages=100 processes=3' --processes 3 --qps 10 --messages 10
check "a busy share" expect 'busy_qps=5 messages=50' --qps 100 --busy 5 --messages 10
check flush expect 'flushed=51' --op send --qps 8 --depth 16 --messages 5 --flush 3
for pattern in bursts churn; do
	check "$pattern" expect 'messages=400' --pattern "$pattern" --period 20ms --rate 4000 \
		--op send --qps 40 --busy 10 --messages 100
done
DEVICE=rxe0 check "another driver" expect 'device="rxe0" messages=80' --qps 4 --op send,write,read --messages 20
check "text report" text_report
check seeds seeds
check holding holding
check "an interrupt gives a report" interrupted
check "a killed worker ends the run" killed_worker
check "the memlock limit" memlock
check "the mapping limit" map_count
check refusals refusals
run_gtest workload-guest-test
check "removal of the device ends the run" removal
