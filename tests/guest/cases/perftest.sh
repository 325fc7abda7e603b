#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The libibverbs examples and perftest, unchanged: on one device, against rxe, and with loss.
# timeout: 240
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

# basics SERVER CLIENT FAMILY WHERE
basics() {
	local program

	check "ibv_rc_pingpong $4" pingpong "$1" "$2" "$3" rc
	for program in ib_{send,write,read}_bw; do
		check "$program $4" perftest "$1" "$2" "$3" "$program"
	done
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

netem loss 2%
basics rxe0 dca0 4 "to rxe at 2% loss"
basics dca0 rxe0 4 "from rxe at 2% loss"
