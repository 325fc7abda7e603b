#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "rdma-dca-stat capture" shows the packets that a wire would carry, each once.
# kernels: 6.12 debug newest
# shellcheck disable=SC2016 # the dollars are awk's
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/capture.sh
. "$TOP/tests/guest/lib/capture.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

# Messages of 0 to 65,541 bytes, which is two trains, and scatter lists that split packets.
readonly TRANSFERS='Rc/Transfer.*/SendImm:Rc/Transfer.*/WriteImm:RcPull/*'
readonly DATA='$11 > 0 && $6 < 17'

mac_of() {
	on "$1" ip -brief link show "$2" | awk '{ gsub(":", "", $3); print $3 }'
}

writes() {
	rdma-dca-stat load --quiet --no-memory --device dca0 --qps 1 "$@" >/dev/null
}

local_traffic() {
	local before mac

	before=$(sent dca0) mac=$(mac_of dca0 dummy-dca0)
	start_capture same
	verbs_workload dca0 dca0 6 "$TRANSFERS:RcAtomics.Fetch*:Datagrams.CarryUp*"
	stop_capture same

	assert_eq "$(packets same)" $(($(sent dca0) - before)) packets
	assert_match "$(<"$WORK/same.log")" ": $(packets same) packets captured, 0 missed"
	assert_eq "$(values same '$1, $2, $3, $4, $5')" "dca0 out 6 $mac $mac"
	assert_eq "$(values same '$6' '$6 < 100')" 0,1,3,5,6,7,9,11,12,13,14,15,16,17,18,20 opcodes
	assert_num "$(packets same '$6 >= 100')" -gt 0 datagrams
	assert_eq "$(values same '$11' '$6 ~ /^(0|1|6|7|13|14)$/')" 1024 'payload before the last'
	# Whatever continues a message has the PSN after that of its QP's previous data.
	assert_eq "$(awk '$6 ~ /^(1|3|7|9|14|15)$/ && $8 != (psn[$7] + 1) % 2 ^ 24
		'"$DATA"' { psn[$7] = $8 }' "$WORK/same")" '' 'what is out of order'
	assert_eq "$(stat -c %a "$WORK/same.pcapng")" 600 mode
}

# The same messages again, which now are real packets.
wire_traffic() {
	local before near far fields

	before=$(sent near far) near=$(mac_of near veth0) far=$(mac_of far veth1)
	on near ip neighbour replace 10.1.0.2 lladdr "$(sed 's/../&:/g; s/:$//' <<<"$far")" dev veth0
	start_capture wire -d near,far
	verbs_workload near far 4 "$TRANSFERS"
	stop_capture wire

	assert_eq "$(packets wire '$2 == "out"')" $(($(sent near far) - before)) 'packets sent'
	assert_eq "$(values wire '$4, $5' '$1 $2 ~ /nearout|farin/')" "$near $far" addresses
	assert_eq "$(values wire '$6, $7, $8, $12' '$2 == "in"')" \
		"$(values wire '$6, $7, $8, $12' '$2 == "out"')" 'what arrived'
	# On the wire a READ is asked for in pieces, each with a first and a last response.
	fields='($6 >= 13 && $6 <= 16 ? "response" : $6), $11, $12'
	assert_eq "$(values same "$fields" "$DATA")" \
		"$(values wire "$fields" "$DATA"' && $2 == "in"')" 'what local trains stood for'
}

multicast_once() {
	local before

	before=$(sent dca0)
	start_capture all -d dca0
	start_capture received -d dca0 --direction in
	verbs_workload dca0 dca0 4 'Multicast.ReachesEach*'
	stop_capture all received
	assert_num "$(packets received '$7 == 16777215')" -gt 0 'multicast packets received'
	assert_eq "$(packets all)" $(($(sent dca0) - before)) packets
}

# The reader stands still, so that the buffer fills.
counts_what_it_missed() {
	local before

	before=$(sent dca0)
	start_capture full --buffer-size 64k
	kill -STOP "${CAPTURES[full]}"
	writes --size 64k --messages 4
	kill -CONT "${CAPTURES[full]}"
	stop_capture full
	assert_num "$MISSED" -gt 100 missed
	assert_eq $(($(packets full) + MISSED)) $(($(sent dca0) - before)) 'captured and missed'
	assert_match "$(<"$WORK/full.log")" " captured, $MISSED missed"
}

conceals_kernel_addresses() {
	start_capture kernel -p kernel
	load_test_module kernel_user device=dca0 gid_index="$(gid_index dca0)" test=long_mr
	rmmod kernel_user
	stop_capture kernel
	assert_match "$(values kernel '$11, $12, $13' '$6 == 10')" '^100 - 0{8}[0-9a-f]{8}$'
}

only_for_root() {
	assert_status 1 as_nobody rdma-dca-stat capture -w "$WORK/nobody.pcapng"
	assert_match "$OUTPUT" 'only root can capture packets'
	assert_status 1 setpriv --bounding-set -sys_admin rdma-dca-stat capture -w "$WORK/nobody.pcapng"
	assert_match "$OUTPUT" CAP_SYS_ADMIN
	[[ ! -e $WORK/nobody.pcapng ]] || fail 'a refused capture left a file'
}

outlives_its_device() {
	start_capture removal -d dca0
	writes --messages 1
	assert_eq "$(wc -c <"${DEBUGFS}_test/capture")" 0 'what another reader gets'
	remove_rdma_links
	assert_fails 'in use' rmmod rdma_dca
	stop_capture removal
	assert_eq "$(values removal '$6')" 10,17 opcodes
	unload_module
}

topology_local dca0
topology_veth near far
check "local trains appear as packets with good headers and ICRCs" local_traffic
check "the wire carries the same packets" wire_traffic
check "multicast that loops back appears once" multicast_once
check "every packet is captured or counted as missed" counts_what_it_missed
check "a kernel user's addresses are concealed" conceals_kernel_addresses
check "only root may capture" only_for_root
check "a capture outlives its device, and holds the module" outlives_its_device
