#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The libibverbs examples and perftest, unchanged: on one device, against rxe, and with loss.
# timeout: 240
# tags: heavy
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"

# On the checking kernel, rxe can take longer over one window than perftest's seven time-outs last.
patience=()
[[ $GUEST_KERNEL != debug ]] || patience=(--qp-timeout 17)

# pingpong SERVER CLIENT FAMILY TRANSPORT [ARG...]
pingpong() {
	run_pair "$1" "$2" "$3" "ibv_$4_pingpong" -c -n 20 "${@:5}"
	assert_match "$(<"$WORK/client.log")" '^20 iters in'
	assert_no_match "$(<"$WORK/server.log")" 'invalid data'
}

# perftest SERVER CLIENT FAMILY PROGRAM [ARG...]
perftest() {
	run_pair "$@" -n 20 -s 8192 "${patience[@]}"
	assert_match "$(<"$WORK/client.log")" '^ 8192 +20 '
}

perftest_atomics() {
	run_pair "$1" "$2" 4 ib_atomic_bw -n 20
	assert_match "$(<"$WORK/client.log")" '^ 8 +20 '
}

# bandwidths SERVER CLIENT FAMILY WHERE
bandwidths() {
	local program

	for program in ib_{send,write,read}_bw; do
		check "$program $4" perftest "$1" "$2" "$3" "$program"
	done
}

# basics SERVER CLIENT FAMILY WHERE
basics() {
	check "ibv_rc_pingpong $4" pingpong "$1" "$2" "$3" rc
	bandwidths "$@"
}

# Drops one in 50 of the RoCE packets that reach either end, other than ACKs. A
# pingpong exits without waiting for its peer, which on any device would then
# retry in vain if the last ACK were lost.
lose_requests() {
	local netns ack=0x11

	for netns in '' far; do
		in_netns "$netns" nft -f - <<-RULES
			add table inet lossy
			add chain inet lossy input { type filter hook input priority 0; }
			add rule inet lossy input udp dport 4791 @th,64,8 != $ack numgen inc mod 50 == 25 drop
		RULES
	done
	defer nft delete table inet lossy
}

# lossy_pingpong SERVER CLIENT
lossy_pingpong() {
	local before

	before=$(counter dca0 retransmits)
	pingpong "$1" "$2" 4 rc
	assert_num "$(counter dca0 retransmits)" -gt "$before" retransmits
}

topology_veth
basics dca0 dca0 4 "on one device"
check "ibv_rc_pingpong with events and ibv_wr_*" pingpong dca0 dca0 6 rc -e -N
check "ibv_uc_pingpong" pingpong dca0 rxe0 4 uc
check "ibv_ud_pingpong" pingpong rxe0 dca0 6 ud -s 512
check "ibv_srq_pingpong" pingpong dca0 rxe0 4 srq -q 4
check "ib_send_lat" perftest dca0 dca0 4 ib_send_lat
check "ib_atomic_bw" perftest_atomics rxe0 dca0
check "ib_write_bw through rdma_cm" perftest dca0 rxe0 4 ib_write_bw -R
check "ib_send_bw through rdma_cm" perftest rxe0 dca0 4 ib_send_bw -R
basics rxe0 dca0 4 "to rxe"
basics dca0 rxe0 6 "from rxe"

lose_requests
check "ibv_rc_pingpong to rxe at 2% loss" lossy_pingpong rxe0 dca0
check "ibv_rc_pingpong from rxe at 2% loss" lossy_pingpong dca0 rxe0
nft flush table inet lossy
in_netns far nft flush table inet lossy

netem loss 2%
bandwidths rxe0 dca0 4 "to rxe at 2% loss"
bandwidths dca0 rxe0 4 "from rxe at 2% loss"
