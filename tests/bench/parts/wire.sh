#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Speed between two guests over virtio-net. Both run this; the second is the
# client, and reports.

# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/../lib.sh"

# A netdev carries one RDMA device at a time.
use_device() {
	[[ ! -e /sys/class/infiniband/$1 ]] || return 0
	remove_rdma_links
	add_device "$1" eth0
	wait_for_devices "$1"
}

# perftest DEVICE FIGURE PROGRAM [ARG...]
perftest() {
	local command server meeting

	use_device "$1"
	command=(timeout 120 "${@:3}" -F -d "$1" -x "$(gid_index "$1")")
	echo >>"$WORK/meetings"
	meeting=$(wc -l <"$WORK/meetings")
	if ((GUEST_HOST == 1)); then
		"${command[@]}" >/dev/null &
		server=$!
		wait_until 30 is_listening "$1" 18515
		barrier "$meeting"
		wait "$server"
		echo null
	else
		barrier "$meeting"
		"${command[@]}" 10.2.0.1 | perftest_figure "$2"
	fi
}

((GUEST_HOST == 2)) || exec >/dev/null
ROUNDS=${ROUNDS:-7}
topology_link

bandwidth=(dca0 rxe0 perftest bandwidth ib_write_bw --size 65536 --tx-depth 16 --iters 200 --noPeak)
alternate "64 kB RDMA WRITE" B/s ">= 1.5" "${bandwidth[@]}"
# Not with --events, where perftest 4.5 mixes up its two CQs and hangs on either driver.
alternate "64 B SEND latency" s "<= 1" dca0 rxe0 perftest latency ib_send_lat --size 64 --iters 300
tc qdisc replace dev eth0 root netem limit 10000 loss 1%
alternate "64 kB RDMA WRITE at 1% loss" B/s "" "${bandwidth[@]}"
barrier end
