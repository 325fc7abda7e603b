# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Running "rdma-dca-stat run" from scripts. Source it after lib.sh.

# run STATUS ARG...: leaves the report in $REPORT.
run() {
	assert_status "$1" rdma-dca-stat run --output "$WORK/report.json" "${@:2}"
	REPORT=$(<"$WORK/report.json")
}
