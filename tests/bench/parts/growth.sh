#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How the time for each QP changes with their number. Where it stays level, the
# whole grows linearly.

# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/../lib.sh"

# Without a process for each look, which would take longer than a small reclaim.
reclaim() {
	local deadline=$((SECONDS + 120)) figures

	set_param dca_idle_ms 0
	until [[ ${figures-} =~ Active:\ +0\  ]]; do
		((SECONDS < deadline)) || fail "the pool does not drain"
		read -r -d '' figures <"$DEBUGFS/dca0/dca/$HOLDER/mstats" || true
	done
}

list() {
	local rows

	read -r -N 100000000 rows <"$DEBUGFS/dca0/dca/qp" || [[ -n $rows ]]
}

topology_local dca0

for qps in 1000 10000 100000; do
	echo "  $qps QPs" >&2
	# Every QP keeps the page that its one message took, until all are reclaimed at once.
	set_param dca_idle_ms 3600000
	hold_load dca0 --no-memory --qps "$qps" --size 64 --messages 1
	listing=$(microseconds list)
	reclaiming=$(microseconds reclaim)
	release_load
	jq -c --argjson listing "$listing" --argjson reclaiming "$reclaiming" \
		'{kind: "growth", qps, create_seconds, connect_seconds, traffic_seconds,
		  reclaim_seconds: ($reclaiming / 1e6), listing_seconds: ($listing / 1e6)}' <<<"$REPORT"
done
