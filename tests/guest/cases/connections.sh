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

check 'a refusal and a rejection, and by whom' refused_and_rejected
check 'a server that never accepts, and a client that gives up' never_accepted
check 'a connection is listed, falls idle, and is disconnected' listed_idle_and_disconnected
check "a server's bad receive is under the server's name" a_bad_receive_is_the_servers
check 'a CQ that is not armed again, and an event that is not acknowledged' an_event_that_is_not_acknowledged
check 'a refused verb names the field, its value and the limit' refused_verbs_name_the_field
