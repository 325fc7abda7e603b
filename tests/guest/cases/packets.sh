#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Malformed, truncated and out-of-window packets from the guest's other namespace.
# tags: core
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

# The test itself plays the far end, in place of a device.
topology_veth dca0 dca1
keep_order
rdma link del dca1

far_end_sends() {
	verbs_env dca0 dca0 "$1"
	DCA_TEST_PEER=$2 run_gtest in_netns far "$BIN/verbs-test" --gtest_filter="$3"
}

log_lines=$(dmesg | wc -l)
far_end_sends 4 10.1.0.2 "$PACKET_SUITES"
far_end_sends 6 fd00:1::2 'BadPackets.*:WireResponder.Accepts*:WireResponder.Outlives*'
check "bad packets are not logged" \
	assert_eq "$(dmesg | awk -v old="$log_lines" 'NR > old && /rdma_dca|infiniband/')" '' 'the log'
