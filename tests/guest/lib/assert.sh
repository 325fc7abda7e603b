# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Tests and assertions. Part of lib.sh, here and in tests/host.

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

report_error() {
	[[ $- != *e* ]] || echo "${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: status $1 from: $BASH_COMMAND" >&2
}

# record ok|FAIL NAME: one test's result, for the runner to count.
record() {
	echo "$1 $2"
	[[ -z ${CASE_RESULTS-} ]] || echo "$1 $2" >>"$CASE_RESULTS"
	[[ $1 == ok ]] || : >"$WORK/.failed"
}

# check NAME COMMAND...: one named test. COMMAND, usually a function, runs in a
# subshell up to its first failure; the script goes on either way. A script with
# no check counts as a single test.
check() {
	local name=$1 status
	shift

	# In a condition, bash would ignore "set -e" all the way down.
	set +e
	(
		set -e
		"$@"
	)
	status=$?
	set -e
	if ((status == 0)); then
		record ok "$name"
	else
		record FAIL "$name"
	fi
}

# run_gtest COMMAND...: runs a GoogleTest program and records each of its tests.
run_gtest() {
	local log=$WORK/gtest.log status=0 verdict name

	GTEST_COLOR=no "$@" 2>&1 | tee "$log" || status=$?
	while read -r verdict name; do
		record "${verdict/OK/ok}" "$name"
	done < <(sed -nE 's/^\[ +(OK|FAIL)(ED )? \] ([^ ,]+).* \([0-9]+ ms\)$/\1 \3/p' "$log")
	grep -q '^\[  PASSED  \] [1-9]' "$log" || status=1
	((status == 0)) || grep -q '^\[  FAILED  \]' "$log" || record FAIL "$* ended with status $status"
}

# assert_eq ACTUAL EXPECTED [WHAT]
assert_eq() {
	[[ $1 == "$2" ]] || fail "${3:-value} is '$1', expected '$2'"
}

# assert_num ACTUAL -lt|-le|-eq|-ne|-ge|-gt BOUND [WHAT]
assert_num() {
	test "$1" "$2" "$3" || fail "${4:-value} is '$1', expected $2 $3"
}

# assert_match TEXT REGEX: some line of TEXT matches the extended REGEX.
assert_match() {
	grep -qE -- "$2" <<<"$1" || fail "nothing matches /$2/ in:"$'\n'"$1"
}

# assert_no_match TEXT REGEX
assert_no_match() {
	! grep -qE -- "$2" <<<"$1" || fail "/$2/ matches in:"$'\n'"$1"
}

# assert_status STATUS COMMAND...: leaves its output, both streams, in $OUTPUT.
assert_status() {
	local expected=$1 status=0
	shift

	OUTPUT=$("$@" 2>&1) || status=$?
	((status == expected)) || fail "status $status, expected $expected, from: $*"$'\n'"$OUTPUT"
}

# assert_fails REGEX COMMAND...: it fails, with output that matches REGEX.
assert_fails() {
	local regex=$1
	shift

	! OUTPUT=$("$@" 2>&1) || fail "should have failed: $*"$'\n'"$OUTPUT"
	assert_match "$OUTPUT" "$regex"
}

# wait_until SECONDS COMMAND...: the checking kernel gets five times as long.
wait_until() {
	local limit=$1 start=$SECONDS
	shift

	[[ ${GUEST_KERNEL-} != debug ]] || limit=$((limit * 5))
	until "$@"; do
		((SECONDS - start <= limit)) || fail "still false after $limit s: $*"
		sleep 0.05
	done
}
