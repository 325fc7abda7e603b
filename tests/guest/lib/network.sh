# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Topologies, addresses and client/server pairs. Part of lib.sh.
#
# Devices named rxe* are stock rxe, and all others are ours. A FAMILY is 4, 6
# or ll (IPv6 link-local).

# in_netns NAME COMMAND...: unlike "ip netns exec", keeps sysfs and debugfs.
in_netns() {
	if [[ -n $1 ]]; then
		nsenter --net="/run/netns/$1" "${@:2}"
	else
		"${@:2}"
	fi
}

# on DEVICE COMMAND...: runs it in the namespace of DEVICE's netdev.
on() {
	local netns=''

	[[ ! -e $WORK/.netns-$1 ]] || netns=$(<"$WORK/.netns-$1")
	in_netns "$netns" "${@:2}"
}

# configure_netdev NETDEV SUBNET HOST [NETNS]: brings it up as 10.SUBNET.0.HOST/24
# and fd00:SUBNET::HOST/64.
configure_netdev() {
	in_netns "${4-}" bash -e <<-SCRIPT
		echo 0 >/proc/sys/net/ipv6/conf/$1/accept_dad
		exec ip -batch - <<BATCH
		link set lo up
		address add 10.$2.0.$3/24 dev $1
		address add fd00:$2::$3/64 dev $1 nodad
		link set $1 up
		BATCH
	SCRIPT
}

# add_device DEVICE NETDEV [NETNS]: loads the driver and adds the link.
add_device() {
	local type=dca

	if [[ $1 == rxe* ]]; then
		type=rxe
		load_rxe
	else
		load_module
	fi
	echo "${3-}" >"$WORK/.netns-$1"
	on "$1" rdma link add "$1" type "$type" netdev "$2"
	# No udev runs here to open the device nodes to everybody.
	chmod 666 /dev/infiniband/*
}

# wait_for_devices DEVICE...: until each is active, with its IPv4 and IPv6 GIDs.
wait_for_devices() {
	local device

	for device; do
		wait_until 10 grep -q ACTIVE "/sys/class/infiniband/$device/ports/1/state"
		wait_until 10 gid_index "$device" 4 >/dev/null
		wait_until 10 gid_index "$device" 6 >/dev/null
	done
}

# topology_local [DEVICE...]: each device (dca0 by default) on a dummy netdev of
# its own, dummy-DEVICE, in the first namespace. The Nth has 10.(100+N).0.1.
topology_local() {
	local device subnet

	modprobe dummy numdummies=0
	for device in "${@:-dca0}"; do
		echo "$device" >>"$WORK/.local"
		subnet=$((100 + $(wc -l <"$WORK/.local")))
		ip link add "dummy-$device" type dummy
		configure_netdev "dummy-$device" "$subnet" 1
		add_device "$device" "dummy-$device"
	done
	wait_for_devices "${@:-dca0}"
}

# topology_veth [NEAR FAR]: NEAR (rxe0) on veth0, 10.1.0.1, in the first
# namespace, wired to FAR (dca0) on veth1, 10.1.0.2, in the namespace "far".
topology_veth() {
	local near=${1:-rxe0} far=${2:-dca0}

	ip -batch - <<-BATCH
		netns add far
		link add veth0 type veth peer name veth1 netns far
	BATCH
	configure_netdev veth0 1 1
	configure_netdev veth1 1 2 far
	add_device "$near" veth0
	add_device "$far" veth1 far
	wait_for_devices "$near" "$far"
}

# topology_link [DEVICE]: in each guest of tests/vm/pair, DEVICE (dca0) on eth0,
# with the address 10.2.0.$GUEST_HOST.
topology_link() {
	modprobe virtio_net
	ip address flush eth0 scope global
	configure_netdev eth0 2 "$GUEST_HOST"
	add_device "${1:-dca0}" eth0
	wait_for_devices "${1:-dca0}"
}

# barrier NAME: in tests/vm/pair, waits until the other guest has come as far.
barrier() {
	: >"$GUEST_SHARED/$1.$GUEST_HOST"
	wait_until 300 test -e "$GUEST_SHARED/$1.$((3 - GUEST_HOST))"
}

# netem [ARGUMENT...]: impairs both directions of topology_veth; none mends them.
netem() {
	tc qdisc replace dev veth0 root netem limit 10000 "$@"
	in_netns far tc qdisc replace dev veth1 root netem limit 10000 "$@"
}

# gid_index DEVICE [FAMILY]: the first such GID; fails if there is none.
gid_index() {
	local pattern index gid

	case ${2:-4} in
	4) pattern='0000:*:ffff:*' ;;
	6) pattern='fd*' ;;
	ll) pattern='fe80:*' ;;
	*) fail "unknown address family '$2'" ;;
	esac
	for index in {0..31}; do
		read -r gid 2>/dev/null <"/sys/class/infiniband/$1/ports/1/gids/$index" || break
		# shellcheck disable=SC2053
		[[ $gid == $pattern ]] && echo "$index" && return
	done
	return 1
}

# address_of DEVICE [FAMILY]
address_of() {
	local index gid

	index=$(gid_index "$@")
	gid=$(<"/sys/class/infiniband/$1/ports/1/gids/$index")
	if [[ ${2:-4} == 4 ]]; then
		printf '%d.%d.%d.%d\n' "0x${gid:30:2}" "0x${gid:32:2}" "0x${gid:35:2}" "0x${gid:37:2}"
	else
		echo "$gid"
	fi
}

# is_listening DEVICE PORT: on TCP, or on rdma_cm.
is_listening() {
	local hex

	printf -v hex %04X "$2"
	on "$1" grep -qE ":$hex [0:]+ 0A " /proc/net/tcp /proc/net/tcp6 ||
		[[ $(on "$1" rdma resource show cm_id) =~ LISTEN[^$'\n']*:$2\  ]]
}

# client_server PORT SERVER-DEVICE COMMAND... -- CLIENT-DEVICE COMMAND...
# Starts the client once the server listens on PORT. Both must succeed. Their
# output is left in $WORK/server.log and $WORK/client.log.
client_server() {
	local port=$1 serve=() pid status=0
	shift
	while [[ $1 != -- ]]; do
		serve+=("$1")
		shift
	done
	shift

	on "${serve[0]}" timeout "${PAIR_TIMEOUT:-120}" "${serve[@]:1}" >"$WORK/server.log" 2>&1 &
	pid=$!
	wait_until 30 is_ready_or_gone "$pid" "${serve[0]}" "$port"
	on "$1" timeout "${PAIR_TIMEOUT:-120}" "${@:2}" >"$WORK/client.log" 2>&1 || status=$?
	((status == 0)) || pkill -P "$pid" || true
	wait "$pid" || status=$?
	((status == 0)) || fail "${serve[*]} -- $*"$'\n'"$(tail -n 30 "$WORK"/{server,client}.log)"
}

is_ready_or_gone() {
	[[ ! -d /proc/$1 ]] || is_listening "$2" "$3"
}

# run_pair SERVER-DEVICE CLIENT-DEVICE FAMILY PROGRAM [ARG...]: client_server
# for ibv_*_pingpong and perftest. FAMILY picks the GIDs; the programs exchange
# them over IPv4.
run_pair() {
	local server=$1 client=$2 family=$3 gid_option=-g server_gid client_gid
	shift 3

	if [[ $1 == ib_* ]]; then
		gid_option=-x
		set -- "$@" -F
	fi
	server_gid=$(gid_index "$server" "$family")
	client_gid=$(gid_index "$client" "$family")
	client_server 18515 "$server" "$@" -d "$server" "$gid_option" "$server_gid" -- \
		"$client" "$@" -d "$client" "$gid_option" "$client_gid" "$(address_of "$server")"
}

remove_rdma_links() {
	local path

	for path in /sys/class/infiniband/*; do
		[[ ! -e $path ]] || rdma link del "${path##*/}" || [[ ! -e $path ]]
	done
	rm -f "$WORK"/.netns-* "$WORK/.local"
}

remove_netdevs() {
	local path

	# Netdevs first: a namespace takes its half of a veth away only later.
	for path in /sys/devices/virtual/net/*; do
		[[ ! -d $path || $path == */lo ]] || ip link del "${path##*/}" || [[ ! -e $path ]]
	done
	! compgen -G '/run/netns/*' >/dev/null || ip -all netns delete
}
