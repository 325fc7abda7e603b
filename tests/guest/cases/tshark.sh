#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wireshark's dissector finds nothing wrong with any kind of packet that we send.
# kernels: 6.12
# tags: heavy
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/tshark.sh
. "$TOP/tests/guest/lib/tshark.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

captured() {
	grep -q "Packets: $1\b" "$WORK/dumpcap.log"
}

topology_veth dca0 dca1
dumpcap -i veth0 -f 'udp port 4791' -w "$WORK/capture" 2>"$WORK/dumpcap.log" &
capture=$!
wait_until 60 grep -q '^File:' "$WORK/dumpcap.log"
verbs_workload dca0 dca1 4 "$EVERY_OPCODE_SUITES"
verbs_workload dca1 dca0 6 "$EVERY_OPCODE_SUITES"
client_server 7174 dca0 rping -s -C 1 -- dca1 rping -c -C 1 -a "$(address_of dca0)"
packets=$(($(counter dca0 tx_pkts) + $(counter dca1 tx_pkts)))
wait_until 30 captured "$packets"
kill "$capture"
wait "$capture"

dissect "$WORK/capture"

check "every packet decodes with no complaint" nothing_was_wrong
check "the capture holds every opcode" every_opcode_was_seen
