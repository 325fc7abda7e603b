#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NVMe over RDMA carries fio's verified I/O through a reset, and a failed QP at each end.
# tags: heavy stack
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/stacks.sh
. "$TOP/tests/guest/lib/stacks.sh"
# shellcheck source=tests/guest/lib/nvme.sh
. "$TOP/tests/guest/lib/nvme.sh"

has_an_srq() {
	assert_match "$(rdma-dca-stat dump srq)" 'comm +kernel'
}

! is_loaded nvmet_rdma || rmmod nvmet_rdma
modprobe nvmet_rdma use_srq=1
defer rmmod nvmet_rdma
topology_local
start_target
connect_host
defer control delete_controller
check "the target has a shared receive queue" has_an_srq
check "fio, through a reset and two reconnects" \
	survives 'reset_controller break_client break_server' fio_until_stopped /dev/nvme*n1
