#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# RDS on its IB transport: datagrams through a failed QP at each end, then its READ and WRITE.
# tags: heavy stack
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/stacks.sh
. "$TOP/tests/guest/lib/stacks.sh"

topology_local
use_modules rds rds_rdma
ip address add 10.101.0.2/24 dev dummy-dca0
addresses=("$(address_of dca0)" 10.101.0.2)
wait_until 10 grep -qs ffff:0a65:0002 /sys/class/infiniband/dca0/ports/1/gids/{0..7}

check "datagrams arrive once and in order, through two reconnects" \
	survives 'break_client break_server' rds-pair datagrams "${addresses[@]}"
check "READ and WRITE of the peer's memory" carries 2000000 rds-pair rdma "${addresses[@]}"
