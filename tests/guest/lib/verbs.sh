# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Running verbs-test. A case sources this after lib.sh.
#
# The lists are GoogleTest filters. cases/verbs.sh runs every suite that is in
# none of the lists in OTHER_SUITES, so a new suite cannot be forgotten.

# Must pass over a path that loses packets.
RELIABLE_SUITES='Rc*'
# Must pass with stock rxe at either end.
INTEROP_SUITES="$RELIABLE_SUITES:Uc/*:Posting.*:Unreliable.*:Datagrams.*:Notification.*"
INTEROP_SUITES+=':SharedReceives.*:Windows.*:Builders.*:Lenience.*'

DCA_SUITES='Attachment.*:Packing.*:PooledCqs.*:Pools.*:Mapping*'
USAGE_SUITES='Stats/*:PackedUsage.*:Counters.*:Listings.*'
REMOVAL_SUITES='PortEvents.*:Of/HotRemoval.*'
PACKET_SUITES='BadPackets.*:Wire*'
TRUST_SUITES='Slots.*:Scribbling.*:Confinement.*'
ALLOCATION_SUITES='FailedAllocations.*'
WHY_SUITES='Why.*:Stuck.*'
DUMP_SUITES='Dumps.*:Snapshots.*'
DUMP_CHURN_SUITES='DumpChurn.*'
PATH_SUITES='Paths.*'
PAGING_SUITES='Paging.*'
SLOW_PAGE_SUITES='SlowPages.*'
SWAP_SUITES='SwappedPages.*'
LOCK_SUITES='Locks.*'
EXTREME_SUITES='Extremes.*:LongestMessage.*'
OTHER_SUITES="$DCA_SUITES:$USAGE_SUITES:$REMOVAL_SUITES:$PACKET_SUITES:$TRUST_SUITES"
OTHER_SUITES+=":$ALLOCATION_SUITES:$WHY_SUITES:$DUMP_SUITES:$DUMP_CHURN_SUITES:Injected*"
OTHER_SUITES+=":$EXTREME_SUITES:$PATH_SUITES:$PAGING_SUITES:$SLOW_PAGE_SUITES:$SWAP_SUITES:$LOCK_SUITES"

# verbs_env REQUESTER RESPONDER FAMILY: chooses them for every later run.
verbs_env() {
	local -A families=([4]=ipv4 [6]=ipv6 [ll]=link-local)

	export DCA_TEST_REQUESTER=$1 DCA_TEST_RESPONDER=$2 DCA_TEST_FAMILY=${families[$3]}
}

# verbs_suites REQUESTER RESPONDER FAMILY FILTER: counts each test that it runs.
verbs_suites() {
	echo "== $1 to $2, family $3"
	verbs_env "$@"
	run_gtest "$BIN/verbs-test" --gtest_filter="$4"
}

# verbs_workload REQUESTER RESPONDER FAMILY FILTER: the same as one step of a
# larger test, which fails if any of them does.
verbs_workload() {
	verbs_env "$@"
	assert_status 0 "$BIN/verbs-test" --gtest_filter="$4"
	assert_gtest_passed "$OUTPUT" "$4"
}

# carries_traffic DEVICE DEVICE [FAMILY]: verified RC and UD traffic, both ways.
carries_traffic() {
	verbs_workload "$1" "$2" "${3:-4}" '*.MixedRequests*:Datagrams.CanBeAnswered*'
}

# keep_order: a veth reorders packets that different CPUs send, which UC cannot
# survive. This has one CPU take in all that crosses topology_veth.
keep_order() {
	echo 1 >/sys/class/net/veth0/queues/rx-0/rps_cpus
	ip netns exec far sh -c 'echo 1 >/sys/class/net/veth1/queues/rx-0/rps_cpus'
}
