# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Asking Wireshark's dissector about packets. Source it after lib.sh.

# Tests of verbs-test that between them send every opcode.
EVERY_OPCODE_SUITES='Rc/Inline*:Rc/*.Gathers*:RcPull/*.Gathers*:Uc/Inline*:Uc/*.Gathers*'
EVERY_OPCODE_SUITES+=':RcAtomics.Compare*:RcAtomics.Fetch*:Windows.*SendWithInvalidate'
EVERY_OPCODE_SUITES+=':Datagrams.Carry*:ResponderErrors.AnAccess*'

# dissect FILE [OPTION...]: leaves each packet's opcode and complaints in $WORK/fields.
dissect() {
	# The payloads are noise, which must not be taken for some upper protocol.
	tshark -n -r "$@" -o ip.check_checksum:TRUE -T fields -E separator=, -E occurrence=f \
		--disable-heuristic={eth_over_ib,mellanox_eoib} \
		--disable-protocol={fcoib,infiniband_sdp,iser,lnet,nvme-rdma,rpcordma,smb_direct,smc} \
		-e infiniband.bth.opcode -e _ws.expert.message -e _ws.malformed >"$WORK/fields"
}

nothing_was_wrong() {
	assert_eq "$(sed -E '/^[0-9]+,,$/d' "$WORK/fields")" ''
}

every_opcode_was_seen() {
	local opcode

	for opcode in {0..20} 22 {32..43} 100 101; do
		grep -q "^$opcode," "$WORK/fields" || fail "no packet with opcode $opcode"
	done
}
