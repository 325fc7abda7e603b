#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# libfabric's verbs provider and UCX, unchanged.
# kernels: 6.12
# tags: heavy
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"

# fabric SERVER CLIENT PROVIDER ENDPOINT-TYPE
fabric() {
	local command=(fi_pingpong -p "$3" -e "$4" -c -I 10 -S 20000)

	client_server 47592 "$1" "${command[@]}" -d "$1" -- "$2" "${command[@]}" -d "$2" "$(address_of "$1")"
	assert_match "$(<"$WORK/client.log")" '^19k +10 +=10 '
}

# ucx SERVER CLIENT TRANSPORTS TEST
ucx() {
	client_server 13337 "$1" env "UCX_TLS=$3" "UCX_NET_DEVICES=$1:1" ucx_perftest -- \
		"$2" env "UCX_TLS=$3" "UCX_NET_DEVICES=$2:1" ucx_perftest "$(address_of "$1")" \
		-t "$4" -n 20 -w 2 -s 20000
	assert_match "$(<"$WORK/client.log")" '^Final: +20 '
}

# carried_by_us COMMAND...: neither library fell back on sockets.
carried_by_us() {
	local before

	before=$(counter dca0 rx_bytes)
	"$@"
	assert_num $(($(counter dca0 rx_bytes) - before)) -gt 200000 "bytes received"
}

topology_veth
check "fi_pingpong, connected, against rxe" carried_by_us fabric dca0 rxe0 verbs msg
check "fi_pingpong, reliable datagrams" carried_by_us fabric dca0 dca0 'verbs;ofi_rxm' rdm
check "ucx_perftest, UD" carried_by_us ucx dca0 dca0 ud_verbs tag_lat
# Not against rxe, on which UCX takes each IPv4 datagram for IPv6 and drops it.
rdma link del rxe0
add_device dca1 veth0
wait_for_devices dca1
check "ucx_perftest, RC, across a veth" carried_by_us ucx dca0 dca1 rc_verbs,ud_verbs tag_bw
