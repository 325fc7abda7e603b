#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The CI job of docs/fault-testing.md, on its program as it is and with two bugs put in.
# timeout: 600
# tags: heavy

. "$(dirname "$0")/../lib.sh"

cp "$TOP"/docs/example/* .

# The failed tests of each report, as SCENARIO:TEST.
failures() {
	grep -B1 '<failure' reports/*.xml | sed -nE 's|^reports/(.*)\.xml-.* name="([^"]*)">$|\1:\2|p' | xargs
}

the_job_passes() {
	assert_status 0 ./ci.sh "$TOP"
	assert_eq "$(cat reports/*.xml | grep -c '<testsuite .* tests="3" failures="0"')" 6 "clean reports"
}

the_job_finds_bugs_in_error_paths() {
	# It skips the parcel that failed, and forgets the first QP if there is no second.
	sed -i 's/^\t\tend_connection(c);/&\n\t\tparcel += parcel < PARCELS \&\& parcel;/
		s/if (c->qp\[i\])$/if (c->qp[1])/' courier.c
	assert_fails 'FAIL leak: courier .* 1 QP' ./ci.sh "$TOP"
	assert_eq "$(failures)" 'broken-qp:exit-status no-second-qp:leak revoked-key:exit-status'
}

check "the example's job passes" the_job_passes
check "the example's job finds bugs in error paths" the_job_finds_bugs_in_error_paths
