#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The librdmacm examples, unchanged, which stand on the GSI QP.
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"

# example SERVER CLIENT FAMILY PORT DONE-REGEX PROGRAM SERVER-ARGS CLIENT-ARGS
# "@" in the arguments stands for the server's address.
example() {
	local address server_args client_args

	address=$(address_of "$1" "$3")
	read -ra server_args <<<"${7//@/$address}"
	read -ra client_args <<<"${8//@/$address}"
	client_server "$4" "$1" "${6/|*/}" "${server_args[@]}" -- "$2" "${6/*|/}" "${client_args[@]}"
	assert_match "$(<"$WORK/client.log")" "$5"
}

rping_pair() {
	example "$@" 7174 'rdma-ping-9:' rping '-s -V -C 10 -S 3000 -a @' '-c -V -v -C 10 -S 3000 -a @'
}

rcopy_file() {
	head -c 300000 /dev/urandom >"$WORK/original"
	on dca0 rcopy >/dev/null &
	wait_until 30 is_listening dca0 7427
	rcopy "$WORK/original" "$(address_of dca0):$WORK/copy"
	cmp "$WORK/original" "$WORK/copy"
	pkill -P $!
}

is_member() {
	[[ $(on "$1" ip maddress) == *239.9.9.9* ]]
}

# Its receiver ends when every message has come.
mckey_group() {
	local receiver

	on dca0 timeout 60 mckey -m 239.9.9.9 -b "$(address_of dca0)" -C 5 >"$WORK/receiver.log" &
	receiver=$!
	wait_until 30 is_member dca0
	on dca0 mckey -m 239.9.9.9 -b "$(address_of dca0)" -C 5 -s
	wait "$receiver"
}

topology_veth
check "rping on one device" rping_pair dca0 dca0 4
check "rping to rxe" rping_pair rxe0 dca0 4
check "rping from rxe, over IPv6" rping_pair dca0 rxe0 6
check "rdma_server and rdma_client" example dca0 rxe0 4 7471 'end 0' 'rdma_server|rdma_client' '' '-s @'
check "ucmatose" example rxe0 dca0 4 7471 'return status 0' ucmatose '-c 4' '-c 4 -s @'
check "udaddy" example dca0 rxe0 4 7174 'return status 0' udaddy '-b @' '-s @'
check "rstream" example dca0 dca0 4 7471 '^custom ' rstream '-T v -C 10 -S 5000' '-T v -C 10 -S 5000 -s @'
check "rcopy" rcopy_file
check "mckey" mckey_group
