#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Slow links and short queues: no RC QP dies on them, and UC and UD lose nothing.
# tags: core
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

readonly TBF=(tbf rate 20mbit burst 32kb latency 400ms)

# through FILTER QDISC...: with that on the requester's way out.
through() {
	tc qdisc replace dev veth0 root "${@:2}"
	verbs_workload dca0 dca1 4 "$1"
	tc qdisc del dev veth0 root
}

# reading_through QDISC...: with that on the responder's way out.
reading_through() {
	tc qdisc replace dev veth0 root "$@"
	DCA_TEST_QPS=4 DCA_TEST_PACKETS=1024 verbs_workload dca1 dca0 4 'Paths.*OneRead*'
	tc qdisc del dev veth0 root
}

a_short_queue() {
	local before

	before=$(counter dca0 netdev_refusals)
	DCA_TEST_PACKETS=64 through 'Paths.*OneWrite*' netem delay 20ms limit 12
	assert_num "$(counter dca0 netdev_refusals)" -gt "$before" refusals
}

sixteen_qps() {
	DCA_TEST_QPS=16 DCA_TEST_PACKETS=2048 through 'Paths.*OneWrite*' netem rate 10mbit limit 10000
}

# The queue never fills, since the device waits for it.
unreliable_behind_tbf() {
	local before

	before=$(counter dca0 netdev_refusals)
	through 'Paths.Lose*' "${TBF[@]}"
	assert_eq "$(counter dca0 netdev_refusals)" "$before" refusals
}

stuck_names_a_busy_path() {
	local sender

	tc qdisc replace dev veth0 root tbf rate 1mbit burst 32kb limit 1mb
	verbs_env dca0 dca1 4
	"$BIN/verbs-test" --gtest_filter='Paths.*UcSend' >/dev/null &
	sender=$!
	wait_until 30 waits_for_its_path
	kill "$sender"
	wait "$sender" || true
	tc qdisc del dev veth0 root
}

waits_for_its_path() {
	[[ $(rdma-dca-stat stuck --for 1ms --json || true) == *'"path_busy"'*"the netdev's queue is full"* ]]
}

# The device and the module go while the queue still has their packets.
packets_outlive_the_module() {
	tc qdisc replace dev veth0 root tbf rate 8kbit burst 32kb limit 1mb
	verbs_env dca0 dca1 4
	assert_status 124 timeout 3 "$BIN/verbs-test" --gtest_filter='Paths.*UcSend'
	remove_rdma_links
	rmmod rdma_dca
	assert_match "$(tc -s qdisc show dev veth0)" 'backlog [1-9]'
	tc qdisc del dev veth0 root
}

topology_veth dca0 dca1
keep_order
check 'a 64 kB WRITE through a queue of 12 packets' a_short_queue
check 'sixteen QPs into a slow link with a deep queue' sixteen_qps
check 'READs behind a short queue' reading_through netem rate 50mbit limit 12
check 'UC and UD behind tbf' unreliable_behind_tbf
check 'UC behind netem, which only refuses' through 'Paths.*UcSend' netem rate 100mbit limit 100
check 'QPs that are gone, or whose peers are' through 'Paths.AreNot*:Paths.Outlive*' "${TBF[@]}"
check 'stuck says that a request waits for its path' stuck_names_a_busy_path
check 'packets may outlive the module' packets_outlive_the_module
