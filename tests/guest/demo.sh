#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "make demo" shows, in its guest.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

readonly QPS=8192

heading() {
	printf '\n== %s ==\n\n' "$1"
}

# show COMMAND...: as if it were typed.
show() {
	echo "\$ $*"
	"$@"
}

# start COMMAND...: the same in the background, with its output in $WORK/output.
start() {
	echo "\$ $* &"
	"$@" >"$WORK/output" &
}

# draw_pool PID: one line; a # is 256 kB in rings, and a dot 256 kB kept free.
draw_pool() {
	local figures total active used free

	read -r -N 4096 figures 2>/dev/null <"$DEBUGFS/dca0/dca/$1/mstats" || [[ -n ${figures-} ]] || return 0
	[[ $figures =~ Total:\ +([0-9]+).*Active:\ +([0-9]+) ]]
	total=${BASH_REMATCH[1]} active=${BASH_REMATCH[2]}
	printf -v used '%*s' $((active / 256)) ''
	printf -v free '%*s' $(((total - active) / 256)) ''
	printf 'pool %6d kB, in rings %6d kB  %s%s\n' "$total" "$active" "${used// /#}" "${free// /.}"
}

pools() {
	local pid

	heading "A pool fills in each burst of traffic, and drains in each pause"
	start rdma-dca-stat load -q -d dca0 --qps 2000 --busy 50 --pattern bursts -t 7.9 --no-memory
	pid=$!
	while [[ -d /proc/$pid ]]; do
		draw_pool "$pid"
		sleep 0.3
	done
	wait "$pid"
	echo
	cat "$WORK/output"
}

idle_qps() {
	heading "Idle QPs hold no ring memory, even with receives posted"
	hold_load dca0 --qps 1000 --op send --messages 1 --no-memory
	wait_until 30 is_drained dca0 "$HOLDER"
	show rdma-dca-stat -d dca0
	release_load
}

is_tracing() {
	grep -qs 1 /sys/kernel/tracing/instances/*/events/rdma_dca/dca_rq_flush_cqe/enable
}

flush_trace() {
	local tracer

	heading "A QP is forced into error, and its queues are flushed"
	start rdma-dca-stat trace --event flush --count 2
	tracer=$!
	wait_until 30 is_tracing
	show rdma-dca-stat load -q -d dca0 --qps 2 --op send --messages 71 --flush 1 --no-memory
	wait "$tracer"
	echo
	cat "$WORK/output"
}

# idle_cost DEVICE: bytes a QP.
idle_cost() {
	echo "measuring $1..." >&2
	load "$1" --qps "$QPS" --receives 128 --busy 0 | grep -oP '"memory_per_qp":\{"idle":\K[0-9]+'
}

comparison() {
	local rxe dca

	heading "What $QPS idle connected QPs cost the whole system (depth 128, 128 receives posted)"
	rxe=$(idle_cost rxe0)
	dca=$(idle_cost dca0)
	awk -v rxe="$rxe" -v dca="$dca" -v qps="$QPS" 'BEGIN {
		row = "%-9s %6.1f kB a QP %7.1f MB in all\n"
		printf "\n" row, "rdma_rxe", rxe / 1024, rxe * qps / 2 ^ 20
		printf row, "rdma_dca", dca / 1024, dca * qps / 2 ^ 20
		printf "\nAn idle QP costs 1/%d of what it does on rxe.\n", rxe / dca
	}'
}

topology_local dca0 rxe0
heading "Linux $(uname -r), in a guest, with both drivers loaded"
show rdma link
pools
idle_qps
flush_trace
comparison
