#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The inject command: what it refuses, what it lists, and who is told.
# kernels: 6.12
# timeout: 240

. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/guest/lib/load.sh"

readonly FILES=/sys/kernel/debug/rdma_dca_test

inject() {
	rdma-dca-stat inject "$@"
}

# refuses REGEX ARG...
refuses() {
	assert_status 2 inject "${@:2}"
	assert_match "$OUTPUT" "$1"
}

hooks_are() {
	grep -qx "hooks enabled=$1" $FILES/rules
}

write_control() {
	printf %b "$1" >$FILES/control
}

bad_rules_are_refused_whole() {
	local text

	refuses 'not one of' explode
	refuses 'needs --for' port-down
	refuses 'only delay and port-down' drop --for 1s
	refuses 'from 1 ms to an hour' delay --for 2h
	refuses 'from 1 up' drop --nth 0
	refuses 'not a probability' drop --probability 1.5
	refuses 'seed needs a probability' drop --seed 1
	refuses 'no process with that PID' drop --pid 4000000
	refuses 'cannot select a QP' alloc-fail --qp 17
	refuses 'only alloc-fail' rnr --object qp
	refuses 'fires once' device-remove --count 2
	refuses "number, or nothing" clear --comm app
	assert_fails 'no device named dca9' inject drop -d dca9
	assert_fails 'no rule 99' inject clear 99

	for text in ' ' arm 'arm drop nth' 'arm drop nth=1 nth=2' 'arm drop colour=red' 'arm drop\0 x' \
		'arm drop comm=' 'arm drop qp=16777215' 'arm drop count=-1' 'clear 0' 'fire drop'; do
		assert_fails 'Invalid argument' write_control "$text"
	done
	assert_eq "$(inject list)" 'no rules'
	hooks_are 0
}

options_reach_the_module() {
	assert_match "$(inject delay -d dca0 --pid $$ --qp 0x20 --nth 2 --count 3 --probability 2.5% --seed 9 --for 1.5s)" \
		" delay --device dca0 --pid $$ --qp 32 --nth 2 --count 3 --probability 0.025 --seed 9 --for 1500ms: armed"
	inject clear
}

only_root_arms() {
	assert_fails 'only root' as_nobody rdma-dca-stat inject drop
	assert_fails CAP_SYS_ADMIN setpriv --bounding-set -sys_admin rdma-dca-stat inject drop
	assert_eq "$(inject list)" 'no rules'
}

the_hooks_are_in_only_while_a_rule_is_armed() {
	inject alloc-fail --object qp
	hooks_are 1
	assert_fails 'Cannot allocate memory' load dca0 --no-memory --qps 2 --messages 1
	wait_until 10 hooks_are 0
	inject drop
	hooks_are 1
	inject clear
	hooks_are 0
}

list_and_trace_tell_what_fired() {
	local events=/sys/kernel/tracing/instances/inject listed

	mkdir $events
	defer rmdir $events
	echo 1 >$events/events/rdma_dca/dca_inject/enable
	inject drop --comm 'a long name with spaces'
	inject rnr --comm rdma-dca-stat --nth 4 --count 2
	load dca0 --no-memory --qps 2 --op send --messages 10 >/dev/null

	listed=$(inject list --json)
	assert_json "$listed" '.rules[0] | .command == "a long name wit" and .fired == 0 and .state == "armed"'
	assert_json "$listed" '.rules[1] | .state == "spent" and [.hits[].match] == [4, 5]
		and (.hits[0] | .device == "dca0" and .command == "rdma-dca-stat" and .qpn > 16)'
	assert_match "$(inject list)" '^  match 5: dca0 QP [0-9]+, rdma-dca-stat \(pid [0-9]+\)'
	assert_match "$(<$events/trace)" 'dca_inject: dev=dca0 owner=[0-9]+ qpn=[0-9]+ rule=[0-9]+ fault=rnr match=4'

	rdma-dca-stat bundle "$WORK/bundle.tar.gz"
	inject clear "$(jq '.rules[0].id' <<<"$listed")"
	assert_json "$(inject list --json)" '[.rules[].fault] == ["rnr"]'
	assert_json "$(inject list --json --from "$WORK/bundle.tar.gz")" '.rules | length == 2'
	inject clear
}

# why_names_the_rule OPERATION RULE...
why_names_the_rule() {
	local rule

	rule=$(inject "${@:2}" --json | jq '.rules[0].id')
	assert_status 1 load dca0 --no-memory --qps 2 --op "$1" --messages 10
	assert_match "$(rdma-dca-stat why)" "injected.* rule $rule\\b"
	inject clear
}

only_its_number_selects_qp_1() {
	local address

	address=$(address_of dca0)
	inject qp-error --pid kernel --count 0
	inject duplicate --count 0
	inject duplicate --qp 1
	client_server 7174 dca0 rping -s -a "$address" -C 1 -- dca0 rping -c -a "$address" -C 1
	assert_json "$(inject list --json)" '[.rules[] | [.hits[].command] | unique] == [[], ["rping"], ["kernel"]]'
	inject clear
}

rules_are_bounded() {
	local i

	for ((i = 0; i < 256; i++)); do
		write_control 'arm drop comm=nobody'
	done
	refuses '256 rules already' drop
	assert_eq "$(inject clear)" 'cleared 256 rules'
}

removal_is_at_once_and_still_listed() {
	topology_local dca1
	refuses 'several dca devices' device-remove
	inject port-down -d dca1 --for 10m
	inject device-remove -d dca1
	assert_eq "$(ls /sys/class/infiniband)" dca0
	assert_match "$(inject list)" '^  match 1: dca1$'
}

topology_local
check "bad rules are refused whole" bad_rules_are_refused_whole
check "options reach the module" options_reach_the_module
check "only root arms a rule" only_root_arms
check "the hooks are in only while a rule is armed" the_hooks_are_in_only_while_a_rule_is_armed
check "list and trace tell what fired" list_and_trace_tell_what_fired
check "why names a qp-error rule" why_names_the_rule write qp-error
check "why names a remote-access rule" why_names_the_rule read remote-access
check "why names a cq-overrun rule" why_names_the_rule write cq-overrun
check "why names a drop-ack rule" why_names_the_rule write drop-ack --count 0
check "only its number selects QP 1" only_its_number_selects_qp_1
check "rules are bounded" rules_are_bounded
check "removal is at once, and still listed" removal_is_at_once_and_still_listed

# The module must unload with a rule armed and a port held down.
inject port-down --for 10m
teardown
check "no module" assert_fails 'module is not loaded' inject list
