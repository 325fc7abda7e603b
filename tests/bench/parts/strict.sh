#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What strict mode costs, between two QPs of one device.

# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/../lib.sh"

# perftest strict|default FIGURE PROGRAM [ARG...]
perftest() {
	local command=("${@:3}" -F -d dca0 -x "$(gid_index dca0)")

	# shellcheck disable=SC2016
	[[ $1 != strict ]] || command=(sh -c 'exec rdma-dca-stat run --strict -- "$@"' - "${command[@]}")
	client_server 18515 dca0 "${command[@]}" -- dca0 "${command[@]}" "$(address_of dca0)"
	grep -v '^dca0\|^Device' "$WORK/client.log" | perftest_figure "$2"
}

topology_local
ROUNDS=${ROUNDS:-3}
alternate "64 kB RDMA WRITE: strict, against default" B/s ">= 0.2" strict default perftest bandwidth ib_write_bw "${LARGE[@]}"
alternate "64 kB RDMA READ: strict, against default" B/s ">= 0.2" strict default perftest bandwidth ib_read_bw "${LARGE[@]}"
alternate "64 B SEND latency: strict, against default" s "<= 5" strict default perftest latency ib_send_lat --size 64 --iters 1000
alternate "64 B WRITE rate: strict, against default" /s ">= 0.2" strict default perftest rate ib_write_bw "${SMALL[@]}"
