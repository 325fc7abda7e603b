#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Speed between two QPs of one device.

# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/../lib.sh"

# perftest DEVICE FIGURE PROGRAM [ARG...]
perftest() {
	run_pair "$1" "$1" 4 "${@:3}"
	perftest_figure "$2" <"$WORK/client.log"
}

write_rate() {
	perftest "$1" rate ib_write_bw "${SMALL[@]}"
}

creation_rate() {
	load "$1" --no-memory --qps 1000 --busy 0 | jq '.qps / .create_seconds'
}

# rate_with_ageing IDLE-MS: a glimpse of the endless writer, as long as the ager's round.
rate_with_ageing() {
	set_param dca_idle_ms "$1"
	write_calls_per_second "$WRITER" 0.125
}

# paced_latency QPS: they take turns at 100 messages a second. Two never rest
# long enough to detach, and 200 always do.
paced_latency() {
	load dca0 --no-memory --qps "$1" --size 64 --window 1 --rate 100 -t 2.5 | jq '.latency_ns.p50 / 1e9'
}

topology_local dca0 rxe0
idle_ms=$(<"$PARAMS/dca_idle_ms")

alternate "64 kB RDMA WRITE" B/s ">= 4" dca0 rxe0 perftest bandwidth ib_write_bw "${LARGE[@]}"
alternate "64 kB RDMA READ" B/s ">= 4" dca0 rxe0 perftest bandwidth ib_read_bw "${LARGE[@]}"
alternate "64 B SEND latency" s "<= 0.5" dca0 rxe0 perftest latency ib_send_lat --size 64 --iters 1000
alternate "64 B WRITE rate" /s ">= 3" dca0 rxe0 write_rate
alternate "QP creation, depth 128" /s ">= 4" dca0 rxe0 creation_rate

# The rest compares dca0 with itself, so one kernel shows it.
[[ $GUEST_KERNEL != 6.1 ]] || exit 0
ROUNDS=${ROUNDS:-3} alternate "First post: detached QP, against warm" s "" 200 2 paced_latency
start_endless_writer dca0
ROUNDS=${ROUNDS:-61} alternate "Busy QP: default ageing, against none" /s ">= 0.97" "$idle_ms" 3600000 rate_with_ageing
