#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs in the guest. Each scenario leaves a JUnit report in reports/.

failed=0

# scenario NAME OUTCOME FAULT [OPTION...]: courier must meet the fault, print
# OUTCOME and leak nothing.
scenario() {
	name=$1 outcome=$2
	shift 2

	echo "== $name"
	rdma-dca-stat inject "$@" --comm courier &&
		rdma-dca-stat run --fail-on leak,unfired-rule --junit "reports/$name.xml" -- \
			sh -c "timeout 30 ./courier dca0 $DCA_GID_INDEX | grep -x '$outcome'" ||
		failed=1
	rdma-dca-stat inject clear
}

scenario lossy-link delivered drop --probability 5% --seed 1
scenario broken-qp delivered qp-error --nth 20
scenario revoked-key delivered remote-access --nth 20
scenario no-second-qp delivered alloc-fail --object qp --nth 2
scenario no-memory 'gave up' alloc-fail --object mr
scenario always-refused 'gave up' remote-access --count 0

exit $failed
