#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a verb costs the whole system, on a clock that counts instructions.

# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/../lib.sh"

readonly CASES=(write batch send create)
declare -rA TITLES=([write]='64 B WRITE, posted and polled singly' [batch]='The same, in chains of 32'
	[send]='64 B SEND with its receive' [large]='64 kB WRITE' [create]='Creating a QP')
declare -rA TARGETS=([write]=3500/27900 [batch]=1500/11780 [send]=4500/27650 [create]=24000/78300)
declare -A costs

# measure_all SIDE DEVICE
measure_all() {
	local case

	topology_local "$2" >&2
	for case in "${CASES[@]}"; do
		costs[$1 $case]=$(verb-cost "$2" "$case")
	done
	teardown >&2
}

measure_all dca dca0
measure_all rxe rxe0
MODULES=$MODULES-bare measure_all bare dca0

for case in "${CASES[@]}"; do
	comparison "${TITLES[$case]}" '' "<= ${TARGETS[$case]}" "[[${costs[dca $case]},${costs[rxe $case]}]]"
done
for case in write send; do
	comparison "${TITLES[$case]}: against a build without hooks" '' '<= 1.03' \
		"[[${costs[dca $case]},${costs[bare $case]}]]"
done

# 1.25 times the instructions is 80% of the speed.
topology_local dca0 >&2
for case in write large; do
	comparison "${TITLES[$case]}: resident on demand, against pinned" '' '<= 1.25' \
		"[[$(verb-cost dca0 "$case" on-demand),$(verb-cost dca0 "$case" pinned)]]"
done
