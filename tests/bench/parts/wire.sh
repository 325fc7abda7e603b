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

# under_loss PERCENT FIGURE PROGRAM [ARG...]: on dca0, with that loss each way.
under_loss() {
	tc qdisc replace dev eth0 root netem limit 10000 loss "$1"
	perftest dca0 "${@:2}"
}

# fan_in qps|link: what 64 QPs carry, or what the link can. Its queue is deep, and holds nobody
# back. A QP that dies fails the run.
fan_in() {
	if [[ $1 == link ]]; then
		echo $((SLOW_LINK / 8))
	else
		perftest dca0 bandwidth ib_write_bw --qp 64 --size 32768 --tx-depth 2 --iters 5 --noPeak
	fi
}

readonly SLOW_LINK=20000000
((GUEST_HOST == 2)) || exec >/dev/null
ROUNDS=${ROUNDS:-7}
topology_link

bandwidth=(bandwidth ib_write_bw --size 65536 --tx-depth 16 --iters 200 --noPeak)
# 6.1's rxe runs in tasklets, and is the faster.
[[ $GUEST_KERNEL == 6.1 ]] && lead=2 || lead=3
alternate "64 kB RDMA WRITE" B/s ">= $lead" dca0 rxe0 perftest "${bandwidth[@]}"
# Not with --events, where perftest 4.5 mixes up its two CQs and hangs on either driver.
alternate "64 B SEND latency" s "<= 1" dca0 rxe0 perftest latency ib_send_lat --size 64 --iters 300
alternate "64 kB RDMA WRITE: 1% loss, against none" B/s ">= 0.5" 1% 0% under_loss "${bandwidth[@]}"
tc qdisc replace dev eth0 root netem limit 10000 loss 1%
ROUNDS=3
alternate "64 kB RDMA WRITE at 1% loss" B/s "" dca0 rxe0 perftest "${bandwidth[@]}"
tc qdisc replace dev eth0 root netem limit 10000 rate "${SLOW_LINK}bit"
alternate "64 QPs into a slow link, against its rate" B/s ">= 0.85" qps link fan_in
barrier end
