#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma-core's own test suite, on dca0 and on stock rxe, compared test by test.
# It needs huge pages, which the checking kernel lacks.
# timeout: 400
# kernels: 6.1 6.12 newest
# tags: heavy
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"

readonly HERE=$TOP/tests/guest/pyverbs

# run_suite DEVICE: leaves its results in $WORK/DEVICE.
run_suite() {
	echo "== $1"
	/usr/bin/python3 "$HERE/run.py" "$WORK/tests" "$WORK/$1" --dev "$1" --gid "$(gid_index "$1")"
	sort -o "$WORK/$1" "$WORK/$1"
}

# having VERDICT DEVICE: the names of those tests.
having() {
	awk -F '\t' -v verdict="$1" '$2 == verdict { print $1 }' "$WORK/$2"
}

# skipped_for WORDS: the tests that dca0 skipped for a reason that holds one of these lines.
skipped_for() {
	WORDS=$1 awk -F '\t' 'BEGIN { split(ENVIRON["WORDS"], words, "\n") }
		$2 == "skip" { for (i in words) if (index($3, words[i])) { print $1; next } }' "$WORK/dca0"
}

# Leaves out the tests of the features that this kernel's rxe has and dca0 has not.
but_for_rxes_own() {
	local words since own=''

	while IFS=$'\t' read -r words since; do
		if [[ $words != '#'* && -n $since ]] && printf '%s\n' "$since" "$(uname -r)" | sort -CV; then
			own+=${own:+$'\n'}$words
		fi
	done <"$HERE/absent.txt"
	comm -23 - <(skipped_for "$own")
}

both_ran_the_same_tests() {
	diff <(cut -f 1 "$WORK/rxe0") <(cut -f 1 "$WORK/dca0")
	assert_match "$(having pass rxe0)" '\.test_.*rc_traffic$'
}

nothing_fails() {
	assert_eq "$(having fail dca0)" '' 'what failed'
}

passes_what_rxe_passes() {
	assert_eq "$(having pass rxe0 | but_for_rxes_own | comm -23 - <(having pass dca0))" '' 'what passes only on rxe'
}

passes_more_than_rxe() {
	assert_num "$(having pass dca0 | wc -l)" -gt "$(having pass rxe0 | but_for_rxes_own | wc -l)" "tests passed"
}

skips_only_what_is_absent() {
	local absent

	absent=$(sed '/^#/d; s/\t.*//' "$HERE/absent.txt")
	assert_eq "$(having skip dca0 | comm -23 - <(skipped_for "$absent") | join -t $'\t' - "$WORK/dca0")" '' "the rest"
}

topology_local dca0 rxe0
# Without these, three tests would be skipped before they name the feature that they need.
echo 8 >/proc/sys/vm/nr_hugepages
defer sysctl -q vm.nr_hugepages=0
cp -r /usr/share/doc/rdma-core/tests "$WORK/tests"
# These need other vendors' hardware, and would take half of the time to say so.
rm "$WORK"/tests/test_{mlx5,efa}*
gunzip "$WORK"/tests/*.gz
run_suite dca0
run_suite rxe0
echo "passed: $(having pass dca0 | wc -l) on dca0 and $(having pass rxe0 | wc -l) on rxe0, of $(wc -l <"$WORK/dca0")"

check "both ran the same tests" both_ran_the_same_tests
check "no test fails" nothing_fails
check "whatever passes on rxe passes" passes_what_rxe_passes
check "more pass than on rxe" passes_more_than_rxe
check "only absent features are skipped" skips_only_what_is_absent
