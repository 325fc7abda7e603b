#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Telling a leak from a destroy verb, which depends on each kernel's ib_uverbs.
# tags: core
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/guest/lib/load.sh"
. "$TOP/tests/guest/lib/run.sh"

readonly ONE_OF_EACH='{"pd":1,"cq":1,"qp":1,"srq":1,"mr":1,"mw":1,"ah":1}'

a_tidy_program_passes() {
	run 0 --fail-on leak,qp-error,unfired-rule -- leaker tidy
	assert_json "$REPORT" '.findings == [] and (.processes | length) == 1'
	# One of each at a time: 1 MB registered, and 1024 entries of 64 bytes behind a header.
	assert_json "$REPORT" '.processes[0] | .peak_pinned_bytes == 1048576 and .peak_cq_bytes == 69632'
}

leaks_are_counted() {
	run 3 --fail-on leak -- leaker "$1"
	assert_json "$REPORT" "[.leaks[] | del(.device, .pid)] == [$ONE_OF_EACH]"
	assert_match "$OUTPUT" '^FAIL leak: leaker \(pid [0-9]+\) on dca0 .* 1 PD, 1 CQ, 1 QP, 1 SRQ, 1 MR, 1 MW, 1 AH$'
}

a_removed_device_leaves_no_leak() {
	mkfifo "$WORK/input"
	run 0 --fail-on leak -- sh -c \
		'leaker wait <"$0" | { exec 3>"$0"; read -r _; rdma-dca-stat inject device-remove; }' "$WORK/input"
	assert_json "$REPORT" '[.processes[].leaked] == [0] and .rules[0].fired == 1'
	assert_match "$(rdma-dca-stat mem --include-exited)" '^dca0 +[0-9]+ +leaker'
}

a_gate_that_checked_nothing_fails() {
	run 3 --fail-on leak --junit "$WORK/report.xml" -- true
	assert_match "$OUTPUT" '^FAIL leak: nothing was checked: no process opened a dca device$'
	assert_match "$(<"$WORK/report.xml")" '<testsuite .* tests="2" failures="1"'

	run 3 --fail-on leak --wait 10ms --junit "$WORK/report.xml" -- sh -c 'leaker tidy; sleep 20 >/dev/null 2>&1 &'
	assert_match "$OUTPUT" '^FAIL leak: not everything was checked: children'
	assert_match "$(<"$WORK/report.xml")" '<testsuite .* tests="2" failures="1"'
}

no_history_is_no_error() {
	assert_status 0 rdma-dca-stat mem --include-exited
	assert_no_match "$OUTPUT" '^rdma-dca-stat: '
}

topology_local
check "no history is no error" no_history_is_no_error
check "a gate that checked nothing fails" a_gate_that_checked_nothing_fails
check "a tidy program passes" a_tidy_program_passes
check "what is left at exit is counted" leaks_are_counted exit
check "what is left at ibv_close_device is counted" leaks_are_counted close
check "a removed device leaves no leak" a_removed_device_leaves_no_leak
