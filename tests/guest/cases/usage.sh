#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stats and its limits, the counters, and reading them while everything changes.
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

topology_local
verbs_suites dca0 dca0 4 "$USAGE_SUITES"

statistic_lists_every_counter() {
	local listing file

	listing=$(rdma statistic show link dca0/1)
	for file in /sys/class/infiniband/dca0/ports/1/hw_counters/*; do
		[[ $file == */lifespan ]] || assert_match "$listing" " ${file##*/} [0-9]+"
	done
	assert_match "$listing" " tx_bytes $(counter dca0 tx_bytes) "
}

in_use() {
	awk '{ print $1, $3 }' "$DEBUGFS/dca0/stats"
}

in_use_is() {
	[[ $(in_use) == "$1" ]]
}

current_returns() {
	local before

	before=$(in_use)
	assert_match "$before" '^QID: [1-9]'
	verbs_workload dca0 dca0 4 'RcStream.*:Multicast.*:Windows.*:SharedReceiveRules.*:LocalErrors.*'
	wait_until 10 in_use_is "$before"
}

check "rdma statistic lists every counter" statistic_lists_every_counter
check "Current returns to its start after a mixed workload" current_returns
