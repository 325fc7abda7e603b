#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each transport and operation against stock rxe, both ways, and RC on a bad path.
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

suites=$INTEROP_SUITES
# rxe has atomic write from Linux 6.2.
[[ $GUEST_KERNEL == 6.1 ]] || suites+=':AtomicWrite.Stores*'
# Lenience is what 6.12's rxe accepts. 6.1's does not.
[[ $GUEST_KERNEL != 6.1 ]] || suites=${suites/':Lenience.*'/}

topology_veth
keep_order
for family in 4 6; do
	verbs_suites dca0 rxe0 "$family" "$suites"
	verbs_suites rxe0 dca0 "$family" "$suites"
done
check "link-local addresses" carries_traffic dca0 rxe0 ll

# survives COUNTER NETEM-ARGUMENT...: the counter shows that the damage was done.
survives() {
	local before one_way='RcStream.Reads*:RcStream.Sequence*:RcAtomics.Each*'

	before=$(counter dca0 "$1")
	netem "${@:2}"
	verbs_workload dca0 rxe0 4 "$one_way"
	# rxe's requester warns and fails if a late ACK lands inside a read response, whoever
	# sent it. So from here on only rxe's packets, which we must cope with, are reordered.
	[[ $* != *reorder* ]] || in_netns far tc qdisc del dev veth1 root
	verbs_workload rxe0 dca0 6 "$one_way:RcStream.Mixed*"
	assert_num "$(counter dca0 "$1")" -gt "$before" "$1"
}

check "RC under loss" survives retransmits loss 2%
check "RC under reordering" survives out_of_sequence delay 1ms reorder 90%
check "RC under duplication" survives duplicate_requests duplicate 5%
check "RC under corruption" survives drop_icrc corrupt 2%
