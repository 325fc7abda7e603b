#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A cluster where each device is in one namespace only, and an "up" that does not finish.
# tags: heavy
# kernels: 6.12 debug
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/cluster.sh
. "$TOP/tests/guest/lib/cluster.sh"

a_bundle_has_the_cuts() {
	rdma-dca-stat bundle "$WORK/bundle.tar.gz" >/dev/null
	assert_match "$(rdma-dca-stat --from "$WORK/bundle.tar.gz" why)" '^  the link between .* was cut from '
	assert_eq "$(rdma-dca-stat --from "$WORK/bundle.tar.gz" cluster list)" "$(cluster list)"
}

doctor_judges_only_what_is_here() {
	assert_eq "$(on_node 2 rdma-dca-stat doctor -j |
		jq -r '.checks[] | select(.check == "provider" or .verdict == "fault") | "\(.device) \(.verdict)"')" \
		'dca-node2 ok'
}

# interrupt SIGNAL STATUS FILE: signals an "up" as soon as it has made FILE.
interrupt() {
	rdma-dca-stat cluster up 32 &
	until [[ -e $3 ]]; do
		kill -0 $!
	done
	kill "-$1" $!
	await "$2" $!
}

an_interrupted_up_leaves_nothing() {
	local file

	interrupt TERM 1 "$CLUSTER_DIR/node2.net"
	assert_nothing_left
	for file in "$CLUSTER_DIR"/{lock,node2.net} "$DEBUGFS/dca-node2"; do
		interrupt KILL 137 "$file"
		cluster down
		assert_nothing_left
	done
}

up_clears_what_a_killed_one_left() {
	interrupt KILL 137 "$DEBUGFS/dca-node3"
	assert_fails 'no cluster is up' on_node 1 true
	cluster up 1
	assert_eq "$(ls "$DEBUGFS")" dca-node1
	cluster down
}

anothers_device_is_left_alone() {
	topology_local dca-node2
	assert_fails 'there is already a device named dca-node2' cluster up 3
	cluster down
	rdma link del dca-node2
}

check 'up needs the module' assert_fails 'module is not loaded' cluster up 1
load_module
defer set_mode shared
set_mode exclusive
start_cluster 3
check 'the first namespace has no device' assert_eq "$(rdma link)" ''
check_three_nodes
check 'a bundle has the cuts' a_bundle_has_the_cuts
check 'doctor judges only the node that it is on' doctor_judges_only_what_is_here
check 'down ends the programs, and leaves nothing' down_leaves_nothing
check 'an interrupted up leaves nothing' an_interrupted_up_leaves_nothing
check 'no namespace is left' set_mode shared
check 'up clears what a killed one left' up_clears_what_a_killed_one_left
check "another's device is left alone" anothers_device_is_left_alone
