#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# why, stuck and connections on rdma_cm programs, and on verbs that are refused.
# kernels: 6.12 debug newest
# tags: core

. "$(dirname "$0")/../lib.sh"

topology_local
ADDRESS=$(address_of dca0)
readonly ADDRESS

# serve ROLE PORT
serve() {
	cm-actor "$1" "$ADDRESS" "$2" &
	wait_until 30 is_listening dca0 "$2"
}

# says REGEX ARGUMENT...: leaves the tool's output in $OUTPUT.
says() {
	OUTPUT=$(rdma-dca-stat "${@:2}")
	grep -qE "$1" <<<"$OUTPUT"
}

refused_and_rejected() {
	assert_status 1 cm-actor chat "$ADDRESS" 7001
	serve reject 7002
	assert_status 1 cm-actor hang-up "$ADDRESS" 7002
	assert_status 0 rdma-dca-stat why
	assert_match "$OUTPUT" "chat .*: the connection from $ADDRESS:[0-9]+ to $ADDRESS:7001 was refused by the server's host"
	assert_match "$OUTPUT" '^  nothing listens on port 7001 '
	assert_match "$OUTPUT" 'hang-up .*:7002 was rejected by the server \(the peer\)'
	assert_match "$OUTPUT" 'reject \(pid .*:7002 was rejected by the server \(this end\)'
	assert_no_match "$OUTPUT" 'no error'
	assert_match "$(rdma-dca-stat why --since 1ms)" '^No failure is on record'
	assert_match "$(rdma-dca-stat why --since 1h)" 'was refused'
}

never_accepted() {
	serve ignore 7003
	cm-actor chat "$ADDRESS" 7003 &
	wait_until 30 says 'neither rdma_accept\(\) nor rdma_reject\(\)' stuck --comm ignore
	assert_match "$(rdma-dca-stat stuck --comm chat)" 'the server has neither accepted nor rejected'
	kill $!
	wait_until 30 says ':7003 timed out' why --comm chat
	assert_match "$OUTPUT" 'the client \(this end\) gave up'
}

listed_idle_and_disconnected() {
	serve serve 7004
	cm-actor chat "$ADDRESS" 7004 &
	wait_until 30 says 'has been idle for' stuck --pid $!
	assert_match "$OUTPUT" '^  this end spoke last$'
	assert_match "$OUTPUT" '^  QP [0-9]+ belongs to serve \(pid '
	rdma-dca-stat bundle "$WORK/bundle.tar.gz"
	for from in '' "--from=$WORK/bundle.tar.gz"; do
		assert_status 0 rdma-dca-stat connections ${from:+"$from"}
		assert_match "$OUTPUT" "^dca0 .* serve +LISTEN +$ADDRESS:7004"
		assert_match "$OUTPUT" "^dca0 .* chat +CONNECT +$ADDRESS:[0-9]+ +$ADDRESS:7004 +[0-9]+"
	done

	serve serve 7005
	cm-actor hang-up "$ADDRESS" 7005
	wait_until 30 says ':7005 was disconnected by the client \(this end\)' why --comm hang-up
}

a_bad_receive_is_the_servers() {
	serve bad-receive 7006
	assert_status 1 cm-actor chat "$ADDRESS" 7006
	assert_status 0 rdma-dca-stat why
	assert_match "$OUTPUT" '^dca0 QP [0-9]+, bad-receive \(pid [0-9]+\): receive wr_id 0 could not take'
	assert_match "$OUTPUT" '^  the receive that QP [0-9]+ posted is at fault: lkey'
	assert_match "$OUTPUT" '^  QP [0-9]+ belongs to bad-receive '
}

an_event_that_is_not_acknowledged() {
	serve forget-ack 7007
	cm-actor chat "$ADDRESS" 7007 &
	wait_until 30 says 'it was not armed again' stuck --for 1ms --comm forget-ack
	pkill -USR1 -x forget-ack
	wait_until 30 says 'blocked in ibv_destroy_cq' stuck --comm forget-ack
	assert_match "$OUTPUT" 'ibv_ack_cq_events'
	assert_match "$OUTPUT" 'called in forget_ack \(cm_actor.c:[0-9]+\)'
}

refused_verbs_name_the_field() {
	cm-actor refusals "$ADDRESS" 7000
	assert_status 0 rdma-dca-stat why --comm refusals
	assert_match "$OUTPUT" '^  max_inline_data is 600, and the limit is 512$'
	assert_match "$OUTPUT" '^  attr_mask lacks IBV_QP_AV, IBV_QP_PATH_MTU, .* which the move to RTR needs$'
	assert_match "$OUTPUT" '^  the 100 bytes at 0x1000 are not all mapped'
}

# The driver sees only the last two, which must not be told twice.
what_ib_core_refuses_is_named_under_run() {
	local reasons=(
		'port_num is 2, and the only port is 1'
		'qkey is 0x80010000, and one above 0x7fffffff needs privilege'
		'qp_state is RTR, to which a QP in RESET cannot move'
		'ah_attr.port_num is 0, and the only port is 1'
		'ah_attr.is_global is 0, and RoCE needs 1'
		'grh.sgid_index is 9, where the port has no GID; its last is at [1-8]$'
		'grh.dgid is all zeros'
		'grh.sgid_index is 0, an IPv6 address, and grh.dgid is not one'
		'grh.dgid is 2001:db8::1, to which there is no route'
		"grh.dgid is ::ffff:${ADDRESS%.*}.99, and no host answers"
		'attr_mask has IBV_QP_ALT_PATH'
		'ah_attr.is_global is 0'
		'qp_type is 0, and the device has only RC, UC and UD'
		'send_ops_flags is 0x400, and this type of QP takes only 0x3ff'
		'comp_vector is 999, and must be below num_comp_vectors, which is [1-9]'
		'access is 0x2: remote writes and atomics need IBV_ACCESS_LOCAL_WRITE'
		'this kind of NIC has no on-demand paging'
		'access is 0x8001, of which the device does not take 0x8000'
		'iova is 0x1, and must have the same offset in its page as 0x'
		'its length would make [0-9]+ bytes pinned, and the memlock limit is 1048576$'
		'max_send_sge is 99, and the limit is 32$'
	) told i

	ip link set dummy-dca0 arp on
	ulimit -l 1024
	echo 'on_demand_paging = no' >"$WORK/nic"
	assert_status 0 rdma-dca-stat run --user nobody --like "$WORK/nic" -- mishaps dca0 "$(gid_index dca0)" refused
	assert_status 0 rdma-dca-stat why --comm refused --limit 99 --json
	mapfile -t told < <(jq -r '.refusals[].text | split("\n  ")[1]' <<<"$OUTPUT")
	for i in "${!reasons[@]}"; do
		assert_match "${told[i]}" "^${reasons[i]}"
	done
	assert_eq "${#told[@]}" "${#reasons[@]}" refusals
	assert_eq "$(jq -r '.refusals[].file | sub(".*/"; "")' <<<"$OUTPUT" | sort -u)" mishaps.c
}

failures_that_are_alike_are_told_once() {
	local range

	range=$(mishaps dca0 "$(gid_index dca0)" overreach)
	assert_status 0 rdma-dca-stat why --comm overreach
	assert_eq "$(grep -c 'was refused by QP' <<<"$OUTPUT")" 2 'failures told'
	assert_eq "$(grep -cE '^  3 other QPs failed in the same way: [0-9]+, [0-9]+, [0-9]+$' <<<"$OUTPUT")" 1 groups
	assert_match "$OUTPUT" "^  $range\$"
}

check 'a refusal and a rejection, and by whom' refused_and_rejected
check 'a server that never accepts, and a client that gives up' never_accepted
check 'a connection is listed, falls idle, and is disconnected' listed_idle_and_disconnected
check "a server's bad receive is under the server's name" a_bad_receive_is_the_servers
check 'a CQ that is not armed again, and an event that is not acknowledged' an_event_that_is_not_acknowledged
check 'a refused verb names the field, its value and the limit' refused_verbs_name_the_field
check 'so does one that ib_core refuses, under run' what_ib_core_refuses_is_named_under_run
check "failures that are alike are told once, with the address beside the MR's range" failures_that_are_alike_are_told_once
