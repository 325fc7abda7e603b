#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What connected RC QPs cost the whole system.

# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/../lib.sh"

readonly USED_ONCE=(--op send --size 64 --messages 1)

# cost DEVICE idle|busy|after OPTION...: bytes a QP.
cost() {
	load "$1" "${@:3}" | jq -e ".memory_per_qp.$2"
}

# row TITLE TARGET RXE idle|busy|after OPTION...
row() {
	local ours

	ours=$(cost dca0 "${@:4}")
	comparison "$1" B "$2" "[[$ours,$3]]"
}

# footprint DEVICE QPS
footprint() {
	echo "  $2 QPs on $1" >&2
	load "$1" --qps "$2" "${USED_ONCE[@]}" | jq -c '{kind: "footprint", device, qps,
		bytes: .memory.after, peak_bytes: .memory.peak}'
}

topology_local dca0 rxe0

# rxe's rings are there from the start, so nothing but their depth changes its figure.
shallow=$(cost rxe0 idle --qps 8192 --busy 0 --settle 0)
deep=$(cost rxe0 idle --qps 1024 --depth 1024 --busy 0 --settle 0)
alone=$(cost rxe0 idle --qps 4096 --own-cq 256 --busy 0 --settle 0)

row "Idle, depth 128, 128 receives, its own CQ of 256" "<= 1/25" "$alone" after --qps 8192 --own-cq 256 "${USED_ONCE[@]}"
row "Idle, depth 128, no receives" "<= 1/20" "$shallow" after --qps 8192 --size 64 --messages 1
row "Idle, depth 128, 128 receives" "<= 1/20" "$shallow" after --qps 8192 "${USED_ONCE[@]}"
row "Idle, depth 1024, 1024 receives" "<= 1/100" "$deep" after --qps 4096 --depth 1024 "${USED_ONCE[@]}"
row "1% busy, depth 128, 128 receives" "<= 1/15" "$shallow" busy --qps 8192 --op send --busy 1 -t 3
row "Idle, depth 128, 128 random receives" "" "$shallow" after --qps 8192 --random-receives "${USED_ONCE[@]}"

# The chart is of one kernel, and the largest run takes long.
[[ $GUEST_KERNEL == 6.12 ]] || exit 0
for qps in 1000 10000; do
	footprint rxe0 "$qps"
	footprint dca0 "$qps"
done
footprint dca0 100000
