#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wireshark's dissector finds nothing wrong with any kind of packet that we send.
# kernels: 6.12
# tags: heavy
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

suites='Rc/Inline*:Rc/*.Gathers*:RcPull/*.Gathers*:Uc/Inline*:Uc/*.Gathers*:RcAtomics.Compare*'
suites+=':RcAtomics.Fetch*:Windows.*SendWithInvalidate:Datagrams.Carry*:ResponderErrors.AnAccess*'

captured() {
	grep -q "Packets: $1\b" "$WORK/dumpcap.log"
}

topology_veth dca0 dca1
dumpcap -i veth0 -f 'udp port 4791' -w "$WORK/capture" 2>"$WORK/dumpcap.log" &
capture=$!
wait_until 60 grep -q '^File:' "$WORK/dumpcap.log"
verbs_workload dca0 dca1 4 "$suites"
verbs_workload dca1 dca0 6 "$suites"
client_server 7174 dca0 rping -s -C 1 -- dca1 rping -c -C 1 -a "$(address_of dca0)"
packets=$(($(counter dca0 tx_pkts) + $(counter dca1 tx_pkts)))
wait_until 30 captured "$packets"
kill "$capture"
wait "$capture"

# The payloads are noise, which must not be taken for some upper protocol.
tshark -n -r "$WORK/capture" -o ip.check_checksum:TRUE -T fields -E separator=, -E occurrence=f \
	--disable-heuristic={eth_over_ib,mellanox_eoib} \
	--disable-protocol={fcoib,infiniband_sdp,iser,lnet,nvme-rdma,rpcordma,smb_direct,smc} \
	-e infiniband.bth.opcode -e _ws.expert.message -e _ws.malformed >"$WORK/fields"

every_opcode_was_seen() {
	local opcode

	for opcode in {0..20} 22 {32..43} 100 101; do
		grep -q "^$opcode," "$WORK/fields" || fail "no packet with opcode $opcode"
	done
}

check "every packet decodes with no complaint" assert_eq "$(sed -E '/^[0-9]+,,$/d' "$WORK/fields")" ''
check "the capture holds every opcode" every_opcode_was_seen
