#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Adding and removing links and modules, beside stock rxe.
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

exists() {
	[[ -e /sys/class/infiniband/$1 ]]
}

is_gone() {
	! exists "$1" && [[ ! -e $DEBUGFS/$1 ]]
}

life_cycle() {
	assert_match "$(rdma link show dca0/1)" 'state ACTIVE physical_state LINK_UP netdev dummy-dca0'
	assert_match "$(ibv_devinfo -d dca0)" 'link_layer:\s+Ethernet'
	rdma link del dca0
	is_gone dca0
	add_device dca0 dummy-dca0
	wait_for_devices dca0
	carries_traffic dca0 dca0
}

names_can_change() {
	ip link add before type dummy
	add_device first before
	assert_eq "$(ls /sys/class/infiniband/first/device/net)" before
	ip link set before name after
	rdma dev set first name second
	assert_eq "$(ls /sys/class/infiniband/second/device/net)" after
	assert_eq "$(</sys/class/infiniband/second/parent)" after
	test -e "$DEBUGFS/second/stats"
	is_gone first
	rdma link del second
}

# refuses NETDEV ERROR
refuses() {
	assert_fails "$2" rdma link add extra type dca netdev "$1"
	is_gone extra
}

refuses_a_vlan() {
	ip link add vlan5 link spare type vlan id 5
	refuses vlan5 'error'
}

description_can_change() {
	echo -n 'host dca0' >/sys/class/infiniband/dca0/node_desc
	assert_eq "$(</sys/class/infiniband/dca0/node_desc)" 'host dca0'
}

refuses_a_name_in_use() {
	assert_fails 'error' rdma link add dca0 type dca netdev spare
	carries_traffic dca0 dca0
	test -e "$DEBUGFS/dca0/stats"
}

# Each driver removes its own links only.
both_drivers_work() {
	carries_traffic dca0 dca0
	carries_traffic rxe0 rxe0
	unload_module
	is_gone dca0
	carries_traffic rxe0 rxe0
}

# rxe would unregister every device with its driver ID, ours among them.
rxe_stays_while_we_have_a_link() {
	add_device dca0 dummy-dca0
	assert_fails 'in use' rmmod rdma_rxe
	rdma link del dca0
	rmmod rdma_rxe

	add_device dca0 dummy-dca0
	load_rxe
	assert_fails 'in use' rmmod rdma_rxe
	wait_for_devices dca0
	carries_traffic dca0 dca0
}

module_stays_while_in_use() {
	ibv_rc_pingpong -d dca0 -g 0 >/dev/null &
	wait_until 30 is_listening dca0 18515
	rdma link del dca0
	is_gone dca0
	assert_fails 'in use' unload_module
	kill $!
	wait $! || true
	wait_until 10 unload_our_modules
}

# refuses_parameters NAME=VALUE...: says why in one line, beside the loader's own.
refuses_parameters() {
	local lines

	lines=$(dmesg | wc -l)
	assert_fails 'Invalid parameters' insmod "$MODULES/rdma_dca.ko" "$@"
	assert_eq "$(dmesg | tail -n "+$((lines + 1))" | grep -c ": ${1%%=*} must")" 1 "lines that name it"
}

# refuses_write NAME VALUE
refuses_write() {
	local before

	before=$(<"$PARAMS/$1")
	assert_fails 'Invalid argument' set_param "$1" "$2"
	assert_eq "$(<"$PARAMS/$1")" "$before" "$1"
}

parameters_take_effect() {
	load_module dca_unit_size=8192 dca_min_size=16384 dca_max_size=32768 max_rd_atomic=32
	add_device dca0 dummy-dca0
	assert_eq "$(awk '/^(Unit|Max|Min):/ { printf "%s ", $2 }' "$DEBUGFS/dca0/dca/kernel/mstats")" \
		'8192 32768 16384 '
	wait_for_devices dca0
	verbs_workload dca0 dca0 4 'Limits.TheReadDepth*:ConnectionManager.*:RcStream.Mixed*'
}

topology_local dca0 rxe0
ip link add spare type dummy
check "a link can be added, removed and added again" life_cycle
check "a link and its netdev can be renamed" names_can_change
check "no second link on a netdev" refuses dummy-dca0 'exists|busy'
check "no link on rxe's netdev" refuses dummy-rxe0 'exists|busy'
check "no link on a netdev that is not there" refuses absent 'No such device'
check "no link with a name in use" refuses_a_name_in_use
check "no link on a VLAN, which its parent's link serves" refuses_a_vlan
check "the node description can be set" description_can_change
check "dca_idle_ms is bounded" refuses_write dca_idle_ms 3600001
check "dca_max_size holds a block" refuses_write dca_max_size 4096
check "a limit is at least 1" refuses_write max_pd 0
check "beside rxe, loaded before it" both_drivers_work
add_device dca0 dummy-dca0
wait_for_devices dca0
check "beside rxe, loaded after it" both_drivers_work
check "rxe cannot be unloaded from under our links" rxe_stays_while_we_have_a_link
check "the module stays while a program has its rings" module_stays_while_in_use
for bad in dca_unit_size={0,5000} dca_max_size=4096 dca_idle_ms=-1 max_rd_atomic=129; do
	check "$bad is refused" refuses_parameters "$bad"
done
check "parameters take effect" parameters_take_effect

verbs_suites dca0 dca0 4 "$REMOVAL_SUITES"
