#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An idle QP costs the whole system at most a twentieth of what it does on rxe,
# by the kernel's own memory figures. On the checking kernel those would be KASAN's
# red zones and quarantine, and kmemleak's records.
# timeout: 300
# kernels: 6.1 6.12 newest

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

# cost DEVICE OPTION...: bytes for each of 8,192 connected QPs, as JSON.
cost() {
	load "$@" --qps 8192 --depth 128 | jq -c .memory_per_qp
}

# a_twentieth OPTION...: both before and after every QP has been used.
a_twentieth() {
	local ours

	ours=$(cost dca0 --messages 1 --size 64 "$@")
	echo "bytes a QP: rxe $rxe, dca $ours"
	assert_json "$ours" "[.idle, .after] | all(. > 0 and . * 20 <= $rxe)"
}

topology_local dca0 rxe0
# Posted receives make no difference to rxe, whose rings are there from the start.
rxe=$(cost rxe0 --busy 0 --settle 0 | jq .idle)

check "no receives posted" a_twentieth --op write --receives 0
check "128 receives posted" a_twentieth --op send --receives 128

# Fewer, since each costs rxe so much.
own_cqs() {
	local options=(--qps 4096 --op send --own-cq 256) theirs ours

	theirs=$(load rxe0 "${options[@]}" --busy 0 --settle 0 | jq .memory_per_qp.idle)
	ours=$(load dca0 "${options[@]}" --messages 1 --size 64 | jq -c .memory_per_qp)
	echo "bytes a QP: rxe $theirs, dca $ours"
	assert_json "$ours" "[.idle, .after] | all(. > 0 and . * 25 <= $theirs)"
}
check "with a CQ of its own" own_cqs
