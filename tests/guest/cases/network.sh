#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# VLANs, bonds, large frames, firewalls, dead paths and vanishing namespaces.
# kernels: 6.1 6.12 newest
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

far() {
	in_netns far "$@"
}

several_devices() {
	topology_local dca2 dca3
	carries_traffic dca2 dca2
	carries_traffic dca3 dca3
	assert_num "$(counter dca3 rx_pkts)" -gt 0
	assert_eq "$(counter dca0 rx_pkts)" 0 "the idle device's count"
}

jumbo_frames() {
	ip link set veth0 mtu 9000
	far ip link set veth1 mtu 9000
	assert_match "$(ibv_devinfo -d dca0)" 'active_mtu:\s+4096'
	verbs_workload dca0 rxe0 4 '*.WorksAtEveryPathMtu:Datagrams.CarryUpTo*'
	verbs_workload rxe0 dca0 6 '*.WorksAtEveryPathMtu:Datagrams.CarryUpTo*'
}

# Nothing arrives, and the requester says so rather than wait for ever.
retries_run_out() {
	verbs_env dca0 rxe0 4
	assert_status 1 "$BIN/verbs-test" --gtest_filter='Posting.SignalAll*'
	assert_match "$OUTPUT" 'transport retry counter exceeded'
}

dead_path() {
	local before probes

	before=$(counter dca0 tx_pkts) probes=$(counter dca0 probes)
	netem loss 100%
	retries_run_out
	netem
	probes=$(($(counter dca0 probes) - probes))
	assert_eq $(($(counter dca0 tx_pkts) - before - probes)) 8 "packets but for probes: the first and seven retries"
	assert_num "$probes" -le 16 probes
	carries_traffic dca0 rxe0
}

firewall_comes_first() {
	far nft -f - <<-RULES
		table inet roce {
			chain input { type filter hook input priority 0; udp dport 4791 drop; }
		}
	RULES
	retries_run_out
	far nft delete table inet roce
	carries_traffic dca0 rxe0
}

ipsec_policy_holds() {
	local before

	before=$(counter dca0 drop_policy)
	far ip xfrm policy add src 10.1.0.1 dst 10.1.0.2 proto udp dir in tmpl proto esp mode transport
	retries_run_out
	far ip xfrm policy flush
	assert_num "$(counter dca0 drop_policy)" -gt "$before" drop_policy
}

other_udp_passes() {
	far ip link add tunnel up type vxlan id 1 remote 10.1.0.1 dstport 4790
	ip link add tunnel up type vxlan id 1 remote 10.1.0.2 dstport 4790
	far ip address add 10.9.0.2/24 dev tunnel
	ip address add 10.9.0.1/24 dev tunnel
	busybox ping -c 1 -W 10 10.9.0.2
}

has_address() {
	[[ $(address_of "$1") == "$2" ]]
}

# move_addresses SUBNET NEAR-NETDEV FAR-NETDEV
move_addresses() {
	ip address flush veth0 scope global
	far ip address flush veth1 scope global
	configure_netdev "$2" "$1" 1
	configure_netdev "$3" "$1" 2 far
	wait_until 10 has_address rxe0 "10.$1.0.1"
	wait_until 10 has_address dca0 "10.$1.0.2"
	wait_for_devices rxe0 dca0
}

new_addresses() {
	move_addresses 3 veth0 veth1
	carries_traffic dca0 rxe0
}

vlan() {
	ip link add vlan7 link veth0 type vlan id 7
	far ip link add vlan7 link veth1 type vlan id 7
	move_addresses 7 vlan7 vlan7
	carries_traffic dca0 rxe0 4
	carries_traffic dca0 rxe0 6
	carries_traffic dca0 dca0
}

# A macvlan is one of the netdevs above dca0's, but may have a link of its own.
link_above_a_link() {
	far ip link add upper link veth1 type macvlan
	ip link add lower link veth0 type macvlan
	configure_netdev lower 4 1
	configure_netdev upper 4 2 far
	add_device dca6 lower
	add_device dca7 upper far
	wait_for_devices dca6 dca7
	# IPv6, because the netdev below would answer ARP for the macvlan's address too.
	carries_traffic dca6 dca7 6
	carries_traffic dca0 rxe0
	ip link del lower
	far ip link del upper
}

is_gone() {
	[[ ! -e /sys/class/infiniband/$1 ]]
}

# The device either follows its netdev or goes; here it goes, and can be added anew.
netdev_changes_namespace() {
	ip link del vlan7
	far ip link del vlan7
	ip netns add elsewhere
	far ip link set veth1 netns elsewhere
	wait_until 10 is_gone dca0
	configure_netdev veth1 1 2 elsewhere
	configure_netdev veth0 1 1
	add_device dca0 veth1 elsewhere
	wait_until 10 has_address rxe0 10.1.0.1
	wait_for_devices rxe0 dca0
	carries_traffic dca0 rxe0
}

namespace_goes() {
	ip netns del elsewhere
	wait_until 20 is_gone dca0
}

bond_fails_over() {
	local port

	ip link add bridge0 address 02:00:00:00:08:01 type bridge
	far ip link add bond0 type bond mode active-backup miimon 50
	for port in 1 2; do
		ip link add "wire$port" up master bridge0 type veth peer name "port$port" netns far
		far ip link set "port$port" master bond0
	done
	configure_netdev bridge0 8 1
	configure_netdev bond0 8 2 far
	add_device dca4 bridge0
	add_device dca5 bond0 far
	wait_for_devices dca4 dca5
	carries_traffic dca4 dca5
	far ip link set bond0 type bond active_slave port2
	ip link del wire1
	carries_traffic dca4 dca5
}

topology_veth
check "several devices at once" several_devices
check "jumbo frames" jumbo_frames
check "a dead path ends in retry-exceeded" dead_path
check "the firewall sees packets first" firewall_comes_first
check "an IPsec policy keeps plain packets out" ipsec_policy_holds
check "other UDP ports are left alone" other_udp_passes
check "a link on a macvlan above a link" link_above_a_link
check "new addresses" new_addresses
check "a VLAN" vlan
check "a bond, through a fail-over" bond_fails_over
check "a netdev that changes namespace" netdev_changes_namespace
check "a namespace that is deleted" namespace_goes
