#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 32 nodes come up, and each reaches every other.
# tags: slow
# kernels: 6.12
# timeout: 300
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/cluster.sh
. "$TOP/tests/guest/lib/cluster.sh"

each_reaches_every_other() {
	local pid

	start_mesh "$(seq 32)"
	for pid in "${MESH[@]}"; do
		wait "$pid"
	done
}

start_cluster 32 >/dev/null
check 'each of 32 nodes writes to every other' each_reaches_every_other
cluster down
check 'down leaves nothing' assert_nothing_left
