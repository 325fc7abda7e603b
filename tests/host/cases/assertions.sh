#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The assertions fail when they should, wherever the failure hides. Needs no guest.
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib.sh"

# script STATUS LINE...: a case made of these lines ends with STATUS.
script() {
	printf '%s\n' ". ${TOP@Q}/tests/host/lib.sh" "${@:2}" >case.sh
	assert_status "$1" env -u CASE_RESULTS bash case.sh
}

# verdicts: those of the last script, on one line.
verdicts() {
	sed -nE '/^(ok|FAIL) /p' <<<"$OUTPUT" | paste -sd ,
}

# fails BODY: both as a check, which spoils no later one, and outside any.
fails() {
	script 1 "body() { $1; true; }" 'check first body' 'check second true'
	assert_eq "$(verdicts)" 'FAIL first,ok second'
	script 1 "$1" true
}

passes() {
	script 0 "body() { $1; }" 'check first body' body
	assert_eq "$(verdicts)" 'ok first'
}

arguments_belong_to_their_check() {
	script 1 'check first assert_eq "$(false)" ""' 'check second true'
	assert_eq "$(verdicts)" 'FAIL first,ok second'
}

# gtest VERDICT FILTER EXPECTED: a program with the tests A.Works and B.Other.
gtest() {
	printf '%s\n' '[ RUN      ] A.Works' '[       OK ] A.Works (1 ms)' '[ RUN      ] B.Other' \
		"[$1] B.Other (0 ms)" '[  PASSED  ] 1 test.' >output
	script "$([[ $3 == *FAIL* ]] && echo 1 || echo 0)" "program() { cat ${PWD@Q}/output; }" \
		"run_gtest program --gtest_filter=${2@Q}"
	assert_eq "$(verdicts)" "$3"
}

check 'a failure in a substitution' fails 'assert_eq "$(false)" ""'
check 'a failure after some output' fails 'assert_match "$(echo good; false)" good'
check 'a failure early in a pipeline' fails 'assert_eq "$(false | cat)" ""'
check 'a failure in a nested substitution' fails 'assert_eq "$(echo "$(false)")" ""'
check 'an assertion in a substitution' fails ': "$(assert_eq 1 2)"'
check 'a failure in a process substitution' fails 'cat <(false)'
check 'a failure in a declaration' fails 'declare value=$(false)'
check 'a file that is not there' fails 'assert_eq "$(<missing)" ""'
check 'a crash' fails 'assert_eq "$(sh -c "kill -ABRT \$\$")" ""'
check 'no text to search' fails 'assert_no_match "" anything'
check 'a bad expression' fails 'assert_no_match text "("'
check "a failure in a check's arguments" arguments_belong_to_their_check
check 'an expected failure' passes 'assert_eq "$(false || true)" ""; assert_status 1 false; assert_fails FAILED fail x'
check 'a failure in a condition' passes 'if value=$(false; fail x); then false; fi; (fail x) || true'
check 'a job that is ended' passes 'job() { sh -c "kill \$\$"; }; job & wait $! || true'
check "GoogleTest's passes count" gtest '       OK ' 'A.*:*.Other-C.*' 'ok A.Works,ok B.Other'
check "GoogleTest's skips fail" gtest '  SKIPPED ' '*' 'ok A.Works,FAIL B.Other'
check 'a filter that names no test fails' gtest '       OK ' 'A.*:B.Renamed' \
	'ok A.Works,ok B.Other,FAIL B.Renamed matches no test'
