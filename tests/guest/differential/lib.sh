# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running the differential test from scripts. Source it after tests/guest/lib.sh.

# Each SEED has programs of its own, numbered from here.
# shellcheck disable=SC2034
FIRST_PROGRAM=$((${SEED:-1} * 1000000))

# Adds rxe0 and dca0, and keeps their work on the first CPU: barrier.h says why.
topology_differential() {
	local mask=/sys/devices/virtual/workqueue/cpumask

	defer sh -c "echo $(<"$mask") >$mask"
	echo 1 >"$mask"
	topology_local rxe0 dca0
}
