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
	local listing name

	listing=$(rdma statistic show link dca0/1)
	for name in {tx,rx}_{pkts,bytes} retransmits timeouts duplicate_requests out_of_sequence \
		{tx,rx}_nak_{rnr,sequence,invalid_request,remote_access,remote_operation} \
		drop_{malformed,checksum,icrc,fragment,policy,address,no_qp,qp_state,opcode,pkey,qkey} \
		drop_{wrong_peer,no_receive,sequence,unexpected_response,no_memory,no_route,link_down} \
		dca_{attach,detach,grow,shrink,overflow}; do
		assert_match "$listing" " $name [0-9]+"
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
