#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Random verbs programs do the same on us as on stock rxe, but for what docs/differences.md lists.
# kernels: 6.12
# tags: heavy
# timeout: 300
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/differential/lib.sh
. "$TOP/tests/guest/differential/lib.sh"

names_agree() {
	local documented

	# shellcheck disable=SC2016
	documented=$(sed -nE 's/^\| `([a-z-]+)` \|.*/\1/p' "$TOP/docs/differences.md" | LC_ALL=C sort)
	assert_eq "$(differential --names)" "$documented" 'the list of names in the code'
}

is_deterministic() {
	assert_status 0 differential --first "$FIRST_PROGRAM" --count 150 rxe0 rxe0
	assert_match "$OUTPUT" '^150 programs, .*: 0 listed differences, 0 unlisted$'
}

# The failure that $OUTPUT reports, without the figures after it.
report() {
	grep -E '^(seed| )' <<<"$OUTPUT"
}

fails_and_replays() {
	local first seed

	rdma-dca-stat inject qp-error --device dca0 --nth 1 --count 0
	assert_status 1 differential --count 100 rxe0 dca0
	assert_match "$OUTPUT" '^ +1\. reset and connect$'
	assert_match "$OUTPUT" 'event on [01]: local work queue catastrophic error'
	first=$(report)
	seed=$(sed -nE 's/^seed ([0-9]+) fails at step .*/\1/p' <<<"$first")

	assert_status 1 differential --first "$seed" rxe0 dca0
	assert_eq "$(report)" "$first" 'the replay'
	rdma-dca-stat inject clear
	assert_status 0 differential --first "$seed" rxe0 dca0
}

# A UC WRITE that is refused shows in nothing else, so no outcome is "expected" beside it.
sees_memory() {
	rdma-dca-stat inject clear
	rdma-dca-stat inject remote-access --device dca0 --count 0
	assert_status 1 differential --count 100 --failures 100 rxe0 dca0
	assert_match "$(grep -E '^(seed|    expected|    memory)' <<<"$OUTPUT" | paste -s)" \
		$': UC over [^\t]*\t +memory differs'
}

topology_differential
check 'the code and the table name the same differences' names_agree
check 'rxe does the same as rxe' is_deterministic
check '600 programs show no unlisted difference' \
	differential --first "$FIRST_PROGRAM" --count 600 rxe0 dca0
check 'an injected fault fails a program, and its seed replays it' fails_and_replays
check 'a difference in memory alone fails a program' sees_memory
