#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The benchmark's verdict on a target follows from every round, and not from the median.

. "$(dirname "$0")/../lib.sh"

readonly BENCH=$TOP/tests/bench

# judges TARGET RATIOS CELL MET: what the table and results.json say.
judges() {
	jq -n --arg target "$1" --argjson ratios "$2" '{part: "speed", kernel: "6.12", kind: "comparison",
		title: "A", unit: "/s", $target, samples: $ratios | map([. * 100, 100])}' |
		jq -s -L "$BENCH" -f "$BENCH/results.jq" --arg cores 2 --arg cpu any >results.json
	assert_match "$(jq -r -L "$BENCH" --arg part speed --arg kernel 6.12 -f "$BENCH/table.jq" results.json)" \
		"^\| A .*\| $3 *\|\$"
	assert_eq "$(jq '.rows[0].met' results.json)" "$4" met
}

check 'every round meets it' judges '>= 4' '[4, 5, 9]' 'at least 4: met' true
check 'no round meets it' judges '>= 4' '[1, 3, 3.9]' 'at least 4: missed' false
check 'only the median meets it' judges '>= 0.97' '[0.34, 1, 3.85]' 'at least 0.97: inconclusive' null
check 'one round meets an upper bound' judges '<= 1/2' '[0.48, 0.67, 0.91]' 'at most 1/2: inconclusive' null
check 'there is no target' judges '' '[1, 2]' '' null
