#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On-demand MRs beside pinned ones.

# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/../lib.sh"

# perftest odp|pinned FIGURE PROGRAM [ARG...]
perftest() {
	local options=("${@:3}")

	[[ $1 == pinned ]] || options+=(--odp)
	run_pair dca0 dca0 4 "${options[@]}"
	perftest_figure "$2" <"$WORK/client.log"
}

topology_local dca0

comparison "8 GB registered, 1 MB written" B "<= 10/8192" "[[$(sparse-region dca0),$((8 << 30))]]"
alternate "64 kB RDMA WRITE, resident" B/s ">= 0.8" odp pinned perftest bandwidth ib_write_bw \
	--size 65536 --iters 5000 --noPeak
alternate "64 B WRITE rate, resident" /s ">= 0.8" odp pinned perftest rate ib_write_bw "${SMALL[@]}"
