#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Links on each kind of netdev, netdevs above a VLAN or in a container, VRFs, and GRO.
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

far() {
	in_netns far "$@"
}

# index_of DEVICE IPV4-ADDRESS [NETDEV]: fails while the device has no such GID.
index_of() {
	local port=/sys/class/infiniband/$1/ports/1 wanted index

	# shellcheck disable=SC2086
	printf -v wanted ':ffff:%02x%02x:%02x%02x' ${2//./ }
	for index in {0..31}; do
		[[ $(<"$port/gids/$index") == *$wanted ]] || continue
		[[ -z ${3-} || $(<"$port/gid_attrs/ndevs/$index") == "$3" ]] && echo "$index" && return
	done
	return 1
}

# has_gid DEVICE IPV4-ADDRESS [NETDEV]
has_gid() {
	wait_until 10 index_of "$@" >/dev/null
}

# rping_between SERVER-DEVICE CLIENT-DEVICE SERVER-ADDRESS: verified, through rdma_cm.
rping_between() {
	local before

	before=$(counter "$2" tx_pkts)
	client_server 7174 "$1" rping -s -V -C 3 -a "$3" -- "$2" rping -c -V -v -C 3 -a "$3"
	assert_match "$(<"$WORK/client.log")" 'rdma-ping-2:'
	assert_num "$(counter "$2" tx_pkts)" -gt "$before" "packets from $2"
}

# ib_core follows the addresses of Ethernet netdevs only, so they come before the link.
link_works_on() {
	ip address add 10.20.0.1/24 dev "$1"
	ip link set "$1" up
	add_device dca9 "$1"
	assert_eq "$(</sys/class/infiniband/dca9/parent)" "$1"
	wait_until 10 grep -q ACTIVE /sys/class/infiniband/dca9/ports/1/state
	has_gid dca9 10.20.0.1
	carries_traffic dca9 dca9
	rdma link del dca9
	ip address del 10.20.0.1/24 dev "$1"
}

link_on_tun() {
	modprobe tun
	ip tuntap add tun0 mode tun
	# It has a carrier only while a program holds it open.
	perl -e 'open T, "+<", "/dev/net/tun"; ioctl T, 0x400454ca, $r = pack "Z16sx22", "tun0", 1 or die; sleep' &
	link_works_on tun0
	kill $!
}

# link_on_master_and_port TYPE
link_on_master_and_port() {
	ip link add "my-$1" type "$1"
	ip link add "$1-port" type dummy
	ip link set "$1-port" master "my-$1"
	ip link set "$1-port" up
	link_works_on "my-$1"
	link_works_on "$1-port"
}

link_on_macvlan() {
	ip link add lower up type dummy
	ip link add upper link lower type macvlan
	link_works_on upper
}

# above_a_vlan TYPE ID: the far end's address is on a netdev of TYPE, above a VLAN of veth1.
above_a_vlan() {
	local netdev=$1$2

	ip link add "vlan$2" link veth0 type vlan id "$2"
	far ip link add "vlan$2" link veth1 type vlan id "$2"
	case $1 in
	vlan) ;;
	macvlan) far ip link add "$netdev" link "vlan$2" type macvlan ;;
	*) far ip link add "$netdev" type "$1" && far ip link set "vlan$2" master "$netdev" ;;
	esac
	far ip link set "vlan$2" up
	configure_netdev "vlan$2" "$2" 1
	configure_netdev "$netdev" "$2" 2 far
	has_gid dca0 "10.$2.0.1"
	has_gid dca1 "10.$2.0.2"
	rping_between dca1 dca0 "10.$2.0.2"
	rping_between dca0 dca1 "10.$2.0.1"
	[[ $1 == vlan ]] || far ip link del "$netdev"
	far ip link del "vlan$2"
	ip link del "vlan$2"
}

macvlan_in_a_container() {
	ip netns add container
	ip link add inside link veth0 netns container type macvlan
	configure_netdev inside 30 1 container
	far ip address add 10.30.0.2/24 dev veth1
	has_gid dca0 10.30.0.1
	has_gid dca1 10.30.0.2

	echo container >"$WORK/.netns-dca0"
	rping_between dca0 dca1 10.30.0.1
	rping_between dca1 dca0 10.30.0.2
	: >"$WORK/.netns-dca0"
	ip netns del container
	far ip address del 10.30.0.2/24 dev veth1
}

# Writes from dca0's GID INDEX to 10.SUBNET.0.2, which must be dca1's and not the decoy's.
reaches_the_far_end() {
	local before

	before=$(counter dca1 rx_pkts)
	client_server 18515 dca1 ibv_rc_pingpong -d dca1 -g "$(index_of dca1 "10.$2.0.2")" -n 10 --chk -- \
		dca0 ibv_rc_pingpong -d dca0 -g "$1" -n 10 --chk 10.1.0.2
	assert_num "$(counter dca1 rx_pkts)" -gt "$before" "packets at the far end"
	assert_eq "$(counter decoy rx_pkts)" 0 "packets at the decoy"
}

overlapping_vrfs() {
	ip -batch - <<-BATCH
		link add blue up type vrf table 40
		link add other up master blue type dummy
		address add 10.40.0.2/24 dev other
		address add 10.40.0.1/24 dev veth0
	BATCH
	far ip address add 10.40.0.2/24 dev veth1
	add_device decoy other
	has_gid decoy 10.40.0.2
	has_gid dca0 10.40.0.1
	has_gid dca1 10.40.0.2
	reaches_the_far_end "$(index_of dca0 10.40.0.1)" 40
	ip link del other
	wait_until 10 test ! -e /sys/class/infiniband/decoy
}

# Both ends' own netdevs are in VRFs.
link_in_a_vrf() {
	# Or the default VRF's own addresses would count in every VRF.
	ip rule add pref 32765 table local
	ip rule del pref 0
	defer ip rule add pref 0 table local
	ip link add red up type vrf table 41
	ip link add vlan41 link veth0 master red type vlan id 41
	far ip link add red up type vrf table 41
	far ip link add vlan41 link veth1 master red type vlan id 41
	configure_netdev vlan41 41 1
	configure_netdev vlan41 41 2 far
	ip link add other up type dummy
	ip address add 10.41.0.2/24 dev other
	add_device decoy other
	has_gid decoy 10.41.0.2
	has_gid dca0 10.41.0.1
	has_gid dca1 10.41.0.2
	reaches_the_far_end "$(index_of dca0 10.41.0.1)" 41
	ip link del other
	wait_until 10 test ! -e /sys/class/infiniband/decoy
}

# With no VRF the IP stack takes the far end's address for its own, and must be told to accept it.
overlapping_vlans() {
	ip link add vlan42 link veth0 type vlan id 42
	far ip link add vlan42 link veth1 type vlan id 42
	configure_netdev vlan42 42 1
	configure_netdev vlan42 42 2 far
	echo 1 >/proc/sys/net/ipv4/conf/vlan42/accept_local
	ip link add other up type dummy
	ip link add vlan43 link other up type vlan id 43
	ip address add 10.42.0.2/32 dev vlan43
	add_device decoy other
	has_gid decoy 10.42.0.2
	has_gid dca0 10.42.0.1
	has_gid dca1 10.42.0.2
	reaches_the_far_end "$(index_of dca0 10.42.0.1)" 42
	ip link del other
}

skbs_received() {
	far grep -oP '^Ip6InReceives\s+\K.*' /proc/net/snmp6
}

# survives_gro FEATURE
survives_gro() {
	local packets skbs

	# A veth hands its packets to GRO only if it could not have sent them merged.
	ethtool -K veth0 tso off
	far ethtool -K veth1 gro on "$1" on
	packets=$(counter dca1 rx_pkts) skbs=$(skbs_received)
	verbs_workload dca0 dca1 6 'RcStream.Mixed*'
	assert_num $(($(skbs_received) - skbs)) -lt $(($(counter dca1 rx_pkts) - packets)) \
		"skbs, which GRO should have merged,"
	assert_eq "$(counter dca1 drop_malformed) $(counter dca1 drop_icrc)" '0 0' drops
	far ethtool -K veth1 gro off "$1" off
}

standard_counters() {
	local dir=/sys/class/infiniband/dca0/ports/1/counters

	assert_num "$(<"$dir/port_xmit_packets")" -gt 0 port_xmit_packets
	ip link set veth0 down
	wait_until 10 grep -qx 1 "$dir/link_downed"
	assert_eq "$(cat "$dir"/port_{xmit,rcv}_packets | xargs)" "$(counter dca0 tx_pkts) $(counter dca0 rx_pkts)"
	assert_eq "$(cat "$dir"/port_{xmit,rcv}_data | xargs)" \
		"$(($(counter dca0 tx_bytes) / 4)) $(($(counter dca0 rx_bytes) / 4))"
	assert_eq "$(<"$dir/port_rcv_errors")" 0 port_rcv_errors
}

modprobe dummy numdummies=0
modprobe bonding max_bonds=0
check "a link on the loopback netdev" link_works_on lo
check "a link on a tun" link_on_tun
check "links on a bridge and on its port" link_on_master_and_port bridge
check "links on a bond and on its port" link_on_master_and_port bond
check "a link on a macvlan" link_on_macvlan

topology_veth dca0 dca1
check "rx-gro-list" survives_gro rx-gro-list
check "rx-udp-gro-forwarding" survives_gro rx-udp-gro-forwarding
check "rdma_cm on a VLAN" above_a_vlan vlan 11
check "rdma_cm on a bridge above a VLAN" above_a_vlan bridge 12
check "rdma_cm on a bond above a VLAN" above_a_vlan bond 13
check "rdma_cm on a macvlan above a VLAN" above_a_vlan macvlan 14
check "a container's macvlan uses its parent's link" macvlan_in_a_container
check "an address in another VRF is not the peer's" overlapping_vrfs
check "a link in a VRF" link_in_a_vrf
check "an address on another VLAN is not the peer's" overlapping_vlans
check "the port has the standard counters" standard_counters
