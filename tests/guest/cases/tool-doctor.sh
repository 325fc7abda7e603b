#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Provokes each fault that rdma-dca-stat doctor looks for.
# timeout: 240
# kernels: 6.12

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

# finds CHECK REGEX [LAUNCHER...]: doctor has that fault, with a mend, and no other.
finds() {
	assert_status 3 "${@:3}" rdma-dca-stat doctor
	assert_eq "$(awk '/^fault / { check = $2; getline; print /^ / ? check : "no mend" }' <<<"$OUTPUT" | uniq)" \
		"$1" "the fault in $OUTPUT"
	assert_match "$OUTPUT" "$2"
}

is_healthy() {
	rdma-dca-stat doctor >"$WORK/doctor.log"
}

healthy() {
	assert_status 0 rdma-dca-stat doctor
	assert_no_match "$OUTPUT" '^(fault|unchecked)'
	assert_match "$OUTPUT" '^ok +firewall +dca0: '
	assert_match "$OUTPUT" "^(ok|note) +rdma_core .*rdma-core $(dpkg-query -W -f '${Version}' libibverbs1 | cut -d - -f 1)"
}

# hiding PATH COMMAND...: runs it with an empty directory over PATH.
hiding() {
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$@"
}

provider() {
	mkdir "$WORK/drivers"
	cp /etc/libibverbs.d/mlx5.driver "$WORK/drivers"
	# shellcheck disable=SC2016
	finds provider 'needs the rxe provider' unshare --mount sh -c \
		'mount --bind "$0" /etc/libibverbs.d && exec "$@" 2>/dev/null' "$WORK/drivers"
	finds provider 'no node in /dev/infiniband' hiding /dev/infiniband
}

limits() {
	finds memlock 'allows only 64.0 kB' prlimit --memlock=65536 setpriv --bounding-set -ipc_lock
	finds descriptors 'allows only 32 descriptors' prlimit --nofile=32
}

process_at_its_limits() {
	local usual mappings

	hold_load dca0 --no-memory --qps 200 --depth 2 --size 8 --busy 0 -t 0.01
	usual=$(sysctl -n vm.max_map_count)
	mappings=$(wc -l <"/proc/$HOLDER/maps")
	sysctl -qw vm.max_map_count=$((mappings + 20))
	finds max_map_count "\(pid $HOLDER\) has $mappings mappings"
	sysctl -qw vm.max_map_count="$usual"
	prlimit --pid "$HOLDER" --nofile="$(find "/proc/$HOLDER/fd" -mindepth 1 | wc -l)"
	finds descriptors "\(pid $HOLDER\) has"
	release_load
}

gid_without_address() {
	local address

	address=$(ip -brief address show dummy-dca0 scope link | grep -oE 'fe80:[0-9a-f:]+')
	ip address del "$address/64" dev dummy-dca0
	finds gid "GID 0 is $address, and dummy-dca0 has no such address"
	ip address add "$address/64" dev dummy-dca0 nodad
	wait_until 10 is_healthy
}

shared_address() {
	ip address add 10.101.0.1/32 dev dummy-dca1
	wait_until 10 grep -qs 'ffff:0a65:0001' /sys/class/infiniband/dca1/ports/1/gids/{0..7}
	finds address 'dca1 serves the address 10.101.0.1 too'
	ip address del 10.101.0.1/32 dev dummy-dca1
	wait_until 10 is_healthy
}

rxe_added_later() {
	load_rxe
	rdma link add rxe0 type rxe netdev dummy-dca0
	finds netdev 'rxe0 is on dummy-dca0 too'
	rdma link del rxe0
}

rxe_in_the_same_namespace() {
	ip link add dummy-rxe type dummy
	configure_netdev dummy-rxe 9 1
	add_device rxe0 dummy-rxe
	wait_for_devices rxe0
	finds reach 'dca0: it cannot reach rxe0'
	rdma link del rxe0
}

both_ends_of_a_veth() {
	ip link add left type veth peer name right
	configure_netdev left 8 1
	configure_netdev right 8 2
	add_device dca2 left
	add_device dca3 right
	wait_for_devices dca2 dca3
	finds reach 'dca2: it cannot reach dca3'
	# The mend is a command that works.
	sh -ec "$(sed -n "s/.*namespace, or '\(.*\)'.$/\1/p" <<<"$OUTPUT")"
	is_healthy
	run_pair dca2 dca3 4 ibv_rc_pingpong -n 5
	rdma link del dca2
	rdma link del dca3
}

firewall() {
	nft 'add table inet t; add chain inet t input { type filter hook input priority 0; }'
	nft 'add rule inet t input iifname "dummy-dca0" udp dport { 53, 4000-5000 } counter drop'
	finds firewall '4000-5000 } counter drop. in chain inet t input may drop UDP port 4791 on dummy-dca0'
	nft 'flush table inet t; add chain inet t input { policy drop; }'
	nft 'add rule inet t input iif lo accept; add rule inet t input tcp dport 22 accept'
	finds firewall 'the policy of chain inet t input may drop'
	# The mend is a command that works.
	sh -ec "$(sed -n "s/.*Allow it: '\(.*\)'.$/\1/p" <<<"$OUTPUT" | uniq)"
	is_healthy
	nft flush ruleset
}

path_mtu() {
	ip link set dummy-dca0 mtu 9000
	hold_load dca0 --no-memory --qps 2 --messages 1
	ip link set dummy-dca0 mtu 1500
	finds mtu "\(pid $HOLDER\) has a path MTU of 4096, above the MTU of dummy-dca0, 1500"
	release_load
}

without_root() {
	assert_status 0 prlimit --memlock=unlimited setpriv --reuid nobody rdma-dca-stat doctor
	assert_match "$OUTPUT" '^unchecked +debugfs +no permission'
	assert_match "$OUTPUT" '^ok +gid '
}

port_down() {
	ip link set dummy-dca1 carrier off
	wait_until 10 grep -q DOWN /sys/class/infiniband/dca1/ports/1/state
	finds port 'port 1 is DOWN'
	assert_status 0 rdma-dca-stat doctor -d dca0
}

check 'no module' finds module 'modprobe rdma_dca'
load_module
check 'no device' finds module 'there is no dca device'
topology_local dca0 dca1
wait_until 10 is_healthy
check healthy healthy
check 'no provider' provider
check 'no debugfs' finds debugfs 'not mounted' unshare --mount sh -c 'umount -l /sys/kernel/debug && exec "$@"' sh
check 'low limits' limits
check 'a process at its limits' process_at_its_limits
check 'a GID with no address' gid_without_address
check 'two devices on one address' shared_address
check 'rxe added later' rxe_added_later
check 'rxe in the same namespace' rxe_in_the_same_namespace
check 'both ends of a veth' both_ends_of_a_veth
check firewall firewall
check "a path MTU above the link's" path_mtu
check 'without root' without_root
check 'port down' port_down
