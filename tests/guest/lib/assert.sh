# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Tests and assertions. Part of lib.sh, here and in tests/host.
#
# A command that fails outside a condition fails its test, even where bash drops
# its status: in a "$(...)" among arguments, in <(...), or in the background.
# Where a failure is expected, follow the command with "|| true" or "|| exit".

fail() {
	echo "FAILED: $*" >&2
	# This reaches note_error unless a caller is testing our status.
	false
	exit 1
}

# note_error STATUS: the trap on ERR, which subshells inherit.
note_error() {
	[[ $- == *e* ]] || return 0
	[[ ${FUNCNAME[1]-} == fail ]] ||
		echo "${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: status $1 from: $BASH_COMMAND" >&2
	# Tests end their background jobs with SIGKILL or SIGTERM.
	(($1 == 137 || $1 == 143)) || : >"$WORK/.error"
}

# Whether a check has failed, or a command outside any.
has_failed() {
	[[ -e $WORK/.failed || -e $WORK/.error ]]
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
	if [[ $status == 0 && ! -e $WORK/.error ]]; then
		record ok "$name"
	else
		rm -f "$WORK/.error"
		record FAIL "$name"
	fi
}

# unused_patterns FILTER <OUTPUT: the parts of a GoogleTest filter that chose no test.
# GoogleTest ignores them, so a test that is renamed would silently stop running.
unused_patterns() {
	local patterns pattern names name

	IFS=: read -ra patterns <<<"${1%%-*}"
	mapfile -t names < <(sed -n 's/^\[ RUN      \] //p')
	for pattern in "${patterns[@]}"; do
		for name in "${names[@]}"; do
			# shellcheck disable=SC2053
			[[ $name != $pattern ]] || continue 2
		done
		echo "$pattern"
	done
}

# assert_gtest_passed OUTPUT FILTER: each part of FILTER chose a test, and all passed.
assert_gtest_passed() {
	assert_match "$1" '^\[  PASSED  \] [1-9]'
	assert_no_match "$1" '^\[  (FAILED |SKIPPED) \]'
	assert_eq "$(unused_patterns "$2" <<<"$1")" '' 'what matches no test'
}

# run_gtest COMMAND...: runs a GoogleTest program and records each of its tests.
# A test that skips itself has failed.
run_gtest() {
	local log=$WORK/gtest.log status=0 verdict name argument

	GTEST_COLOR=no "$@" 2>&1 | tee "$log" || status=$?
	while read -r verdict name; do
		record "${verdict/OK/ok}" "$name"
	done < <(sed -nE 's/^\[  SKIPPED \]/[  FAILED  ]/
		s/^\[ +(OK|FAIL)(ED )? \] ([^ ,]+).* \([0-9]+ ms\)$/\1 \3/p' "$log")
	grep -q '^\[  PASSED  \] [1-9]' "$log" || status=1
	((status == 0)) || grep -q '^\[  FAILED  \]' "$log" || record FAIL "$* ended with status $status"
	for argument; do
		[[ $status == 0 && $argument == --gtest_filter=* ]] || continue
		while read -r name; do
			record FAIL "$name matches no test"
		done < <(unused_patterns "${argument#*=}" <"$log")
	done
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

# assert_no_match TEXT REGEX: there is some TEXT, and no line of it matches.
assert_no_match() {
	local status=0

	[[ -n $1 ]] || fail "there is no text in which to look for /$2/"
	grep -qE -- "$2" <<<"$1" || status=$?
	((status == 1)) || fail "/$2/ matches in:"$'\n'"$1"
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
