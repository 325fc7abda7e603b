#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On-demand paging, on one device and across a wire.
# tags: core
# timeout: 200
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

# on_cold_memory RESPONDER: each test's first touch of each page is a fault.
on_cold_memory() {
	local before

	before=$(counter "$1" odp_faults)
	DCA_TEST_ON_DEMAND=1 verbs_workload dca0 "$1" 4 "$RELIABLE_SUITES:Uc/*:Datagrams.*:SharedReceives.*:Windows.*:AtomicWrite.*"
	assert_num "$(counter "$1" odp_faults)" -gt $((before + 50)) faults
}

topology_veth dca0 dca1
keep_order
for responder in dca0 dca1; do
	verbs_suites dca0 "$responder" 4 "$PAGING_SUITES:$SLOW_PAGE_SUITES"
	check "ordinary transfers to $responder" on_cold_memory "$responder"
done
