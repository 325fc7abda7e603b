#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SMC-R version 2 across a veth, with no fallback on TCP, before and after the link has been down.
# tags: heavy stack
# kernels: 6.1 6.12 debug newest
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/stacks.sh
. "$TOP/tests/guest/lib/stacks.sh"

readonly BYTES=3000000

# stream PORT: smc-stream fails if TCP carried its data.
stream() {
	local address

	address=$(address_of dca0)
	client_server "$1" dca0 smc-stream serve "$address" "$1" "$BYTES" -- \
		dca1 smc-stream connect "$address" "$1" "$BYTES"
}

has_no_link_group() {
	[[ $(rdma resource show qp) != *' type RC '* ]]
}

after_an_outage() {
	ip link set veth0 down
	wait_until 30 has_no_link_group
	ip link set veth0 up
	wait_until 10 grep -q ACTIVE /sys/class/infiniband/dca0/ports/1/state
	wait_until 10 grep -q ACTIVE /sys/class/infiniband/dca1/ports/1/state
	wait_until 10 gid_index dca0 >/dev/null
	# Buffers of scattered pages, each page an entry in the MR.
	echo 1 >/proc/sys/net/smc/smcr_buf_type
	carries "$BYTES" stream 7001
}

with_a_long_mr() {
	echo $((4 << 20)) >/proc/sys/net/smc/rmem
	carries "$BYTES" stream 7002
	assert_match "$(rdma resource show mr dev dca0)" " mrlen $((4 << 20)) "
}

topology_veth dca0 dca1
use_modules smc
smc-enable-v2
check "a stream each way" carries "$BYTES" stream 7000
check "a new link group after an outage" after_an_outage
# SMC's buffers stop at 512 kB in Linux 6.1.
[[ $GUEST_KERNEL == 6.1 ]] || check "a receive buffer of 1,024 pages" with_a_long_mr
