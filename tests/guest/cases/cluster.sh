#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A cluster of three, with devices shared among namespaces, as they are by default.
# kernels: 6.12 debug
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/cluster.sh
. "$TOP/tests/guest/lib/cluster.sh"

# round_trip NODE PEER BYTES: in whole milliseconds.
round_trip() {
	on_node "$1" busybox ping -c 1 -W 10 -s "$3" "node$2" | sed -nE 's/.* time=([0-9]+).*/\1/p'
}

shapes_hold_both_ways() {
	assert_eq "$(cluster shape 2 --delay 100ms -j | jq -c '[.nodes[].delay_ns]')" '[0,100000000,0]'
	assert_num "$(round_trip 1 2 56)" -ge 200 'the round trip'
	assert_match "$(cluster shape 2 --rate 500kbit)" "^ *2 .* $SUBNET.2 .* rate 500.0 kbit/s"
	assert_num "$(round_trip 2 3 8000)" -ge 256 'the round trip'
	cluster shape 2 --loss 100% >/dev/null
	assert_fails '100% packet loss' on_node 1 busybox ping -c 1 -W 1 node2
	assert_match "$(on_node 2 tc qdisc show dev eth0)" 'netem .* limit [0-9]+ loss 100%( seed [0-9]+)? *$'
	assert_no_match "$(cluster heal)" 'Shape|Cut'
}

mistakes_change_nothing() {
	assert_fails 'a cluster of 3 nodes is already up' cluster up 2
	assert_fails "there is no node '4'" cluster cut 1 4
	assert_fails 'takes two different nodes' cluster cut 1 node1
	assert_fails 'cannot take its own cluster down' on_node 1 rdma-dca-stat cluster down
	assert_fails 'only root' as_nobody rdma-dca-stat cluster exec 1 -- true
	assert_status 127 on_node 1 ./absent
	assert_eq "$(as_nobody rdma-dca-stat cluster list -j | jq -c '[.nodes[] | [.node, .cut_from[]]]')" '[[1],[2],[3]]'
}

start_cluster 3
check 'delay, rate and loss hold both ways' shapes_hold_both_ways
check 'mistakes change nothing' mistakes_change_nothing
check_three_nodes
check 'down ends the programs, and leaves nothing' down_leaves_nothing
