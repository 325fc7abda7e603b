# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# "rdma-dca-stat cluster" from scripts, and the checks that hold in both namespace modes.
# Source it after lib.sh.

# shellcheck source=tests/guest/lib/capture.sh
. "$TOP/tests/guest/lib/capture.sh"
# shellcheck source=tests/guest/lib/run.sh
. "$TOP/tests/guest/lib/run.sh"

readonly SUBNET=198.51.100 CLUSTER_DIR=/run/rdma-dca-cluster

cluster() {
	rdma-dca-stat cluster "$@"
}

# on_node NODE COMMAND...
on_node() {
	cluster exec "$1" -- "${@:2}"
}

# start_cluster N: until teardown.
start_cluster() {
	load_module
	defer cluster down
	cluster up "$1"
}

# set_mode shared|exclusive: the kernel refuses while any other namespace is left.
set_mode() {
	wait_until 30 rdma system set netns "$1" 2>/dev/null
}

assert_nothing_left() {
	[[ ! -e $CLUSTER_DIR ]] || fail "it left $(ls "$CLUSTER_DIR")"
	assert_no_match "$(</proc/mounts)" nsfs
	assert_eq "$(ls "$DEBUGFS")" '' devices
	assert_eq "$(ls /sys/class/net)" lo netdevs
}

# start_mesh 'NODE...' [ACK-TIMEOUT]: see tests/guest/cluster/mesh.cpp. Sets MESH, the PIDs by node.
start_mesh() {
	local node nodes=''

	MESH=() MESH_DIR=$(mktemp -d "$WORK/mesh.XXXX")
	for node in $1; do
		nodes+="$SUBNET.$node "
	done
	for node in $1; do
		rdma-dca-stat cluster exec "$node" -- env "DCA_NODES=$nodes" mesh "$MESH_DIR" "${@:2}" \
			>>"$MESH_DIR/log" 2>&1 &
		MESH[node]=$!
	done
	wait_until 120 mesh_has_met
	assert_eq "$(grep -c " heard from $((${#MESH[@]} - 1))$" "$MESH_DIR/log")" ${#MESH[@]} "$(<"$MESH_DIR/log")"
}

mesh_has_met() {
	local lines=()

	[[ ! -e $MESH_DIR/log ]] || mapfile lines <"$MESH_DIR/log"
	((${#lines[@]} >= ${#MESH[@]})) || [[ ${lines[*]} == *:* ]]
}

# await STATUS PID
await() {
	local status=0

	wait "$2" || status=$?
	assert_eq "$status" "$1" "the status of $2"
}

# The rest take a cluster of three.

a_node_is_a_machine_of_its_own() {
	assert_status 7 on_node 2 sh -c 'hostname; echo $DCA_DEVICE $DCA_ADDRESS $DCA_GID_INDEX $DCA_NODES
		ls /sys/class/infiniband /sys/class/net/eth0/address; getent hosts node3
		cat /sys/class/infiniband/$DCA_DEVICE/ports/1/gids/$DCA_GID_INDEX
		rdma-dca-stat cluster exec node3 -- rdma-dca-stat cluster exec 3 -- ibv_devinfo -l; exit 7'
	assert_eq "$(xargs <<<"$OUTPUT")" "node2 dca-node2 $SUBNET.2 1 $SUBNET.1 $SUBNET.2 $SUBNET.3 \
/sys/class/net/eth0/address /sys/class/infiniband: dca-node2 $SUBNET.3 node3 \
0000:0000:0000:0000:0000:ffff:c633:6402 1 HCA found: dca-node3"
	assert_eq "$(</proc/sys/kernel/hostname)" guest
}

listens() {
	[[ $(rdma-dca-stat connections --state listen) == *"$1"* ]]
}

rdma_cm_works_by_host_name() {
	on_node 3 rping -s -V -C 3 &
	wait_until 30 listens dca-node3
	on_node 1 rping -c -V -C 3 -a node3
	wait $!
}

# Each of two nodes WRITEs once (opcode 10), and acknowledges once (17).
capture_sees_a_nodes_packets() {
	start_capture outside -d dca-node2
	assert_status 0 on_node 1 rdma-dca-stat capture -d dca-node1 -w "$WORK/inside.pcapng" -- sh -ec '
		export DCA_NODES="$1"
		rdma-dca-stat cluster exec 2 -- env "DCA_NODES=$1" mesh "$2" &
		mesh "$2"
		wait $!' sh "$SUBNET.1 $SUBNET.2" "$(mktemp -d "$WORK/mesh.XXXX")"
	stop_capture outside
	list_capture inside
	assert_eq "$(values inside '$1, $2, $6')" 'dca-node1 in 10,dca-node1 in 17,dca-node1 out 10,dca-node1 out 17'
	assert_eq "$(values outside '$4, $5, $6, $7, $8, $12' '$1 $2 == "dca-node2in"')" \
		"$(values inside '$4, $5, $6, $7, $8, $12' '$2 == "out"')" 'what arrived'
}

why_tells_a_cut_from_a_dead_peer() {
	local ends='[.failures[] | select(.comm == "mesh") | "\(.device) \(.cause) \(.other_end.device)"] | sort | .[]'

	start_mesh '1 2' 14
	cluster cut 2 1 >/dev/null
	await 1 "${MESH[1]}"
	await 1 "${MESH[2]}"

	start_mesh '1 3' 14
	kill -KILL "${MESH[3]}"
	await 1 "${MESH[1]}"
	cluster heal 1 2 >/dev/null

	assert_eq "$(rdma-dca-stat why -j | jq -r "$ends")" 'dca-node1 link_cut dca-node2
dca-node1 no_such_qp dca-node3
dca-node2 link_cut dca-node1'
	assert_status 0 on_node 3 rdma-dca-stat why
	echo "$OUTPUT"
	assert_eq "$(grep -cE '^  the link between node[12] and node[12] was cut from ' <<<"$OUTPUT")" 1 'cuts told of'
	assert_match "$OUTPUT" '^  the other end is dca-node[12] QP [0-9]+, mesh .*: at .* got no answer'
	assert_match "$OUTPUT" '^  the peer is dead, and the link is not: node3 got the packets'
	assert_match "$OUTPUT" "^  the other end is dca-node3 QP [0-9]+, mesh \(pid ${MESH[3]}, exited\): .* destroyed"
}

stuck_and_top_see_every_node() {
	start_mesh '1 2' 0
	cluster cut 1 2 >/dev/null
	rdma-dca-stat cluster exec 1 -- ucmatose -s node2 &
	wait_until 30 stuck_tells_of_cuts 3
	assert_match "$OUTPUT" '^  the other end is dca-node1 QP [0-9]+, mesh .*: it is in RTS'
	wait_until 30 top_shows_stuck 'dca-node1 dca-node2'
	assert_eq "$(rdma-dca-stat qp -j -p "${MESH[2]}" | jq -r '.qps[].verbs_state' | xargs)" 'RTS RESET'
	kill $!
	await 143 $!
	cluster heal >/dev/null
}

# top counts only what has waited for a second.
top_shows_stuck() {
	[[ $(rdma-dca-stat top -j -n 1 | jq -r '.processes[] | select(.stuck == 1).device' | sort | xargs) == "$1" ]]
}

stuck_tells_of_cuts() {
	OUTPUT=$(rdma-dca-stat stuck --for 200ms)
	(($(grep -cE '^  the link between node[12] and node[12] has been cut since ' <<<"$OUTPUT" || true) == $1))
}

strict_mode_follows_a_run_to_its_nodes() {
	run 3 --strict --seed 1 --fail-on misuse -- sh -c 'for node in 1 3; do
		rdma-dca-stat cluster exec $node -- gallery-O2 dca-node$node 1 bug polls_late; done'
	assert_eq "$(jq -r '.misuse[] | "\(.device) \(.function)"' <<<"$REPORT" | xargs)" \
		'dca-node1 polls_late dca-node3 polls_late'
}

# stuck_and_top_see_every_node has left its mesh on the other two nodes.
down_leaves_nothing() {
	rdma-dca-stat cluster exec 3 -- ucmatose -b "$SUBNET.3" &
	wait_until 30 listens dca-node3
	assert_num "$(pgrep -cx 'mesh|ucmatose')" -eq 3 programs
	assert_eq "$(cluster down -j)" '{"removed":3}'
	assert_nothing_left
	assert_status 1 pgrep -x -r R,S,D 'mesh|ucmatose'
}

check_three_nodes() {
	check 'a node has its own name, address and device, and no other' a_node_is_a_machine_of_its_own
	check 'rdma_cm works, by host name' rdma_cm_works_by_host_name
	check "capture sees a node's packets, from the node and from outside" capture_sees_a_nodes_packets
	check 'why tells a cut link from a dead peer, with both ends' why_tells_a_cut_from_a_dead_peer
	check 'strict mode follows a run to its nodes' strict_mode_follows_a_run_to_its_nodes
	check 'stuck and top see every node' stuck_and_top_see_every_node
}
