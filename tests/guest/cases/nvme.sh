#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NVMe over RDMA, host and target, carries fio's verified I/O through controller resets.
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/stacks.sh
. "$TOP/tests/guest/lib/stacks.sh"
# shellcheck source=tests/guest/lib/nvme.sh
. "$TOP/tests/guest/lib/nvme.sh"

every_size() {
	{
		fio_job /dev/nvme*n1 small --bsrange=512-8k --size=512k
		fio_job /dev/nvme*n1 medium --bsrange=8k-128k --size=2m
		fio_job /dev/nvme*n1 large --bs=1m --size=4m
	} | run_fio
}

through_resets() {
	survives 'reset_controller reset_controller' fio_until_stopped /dev/nvme*n1
}

# kernel_qps STATE-REGEX: how many there are, beside the GSI QP.
kernel_qps() {
	awk -v state="$1" '$1 != 1 && $3 == "kernel" && $4 ~ state { n++ } END { print n + 0 }' \
		"$DEBUGFS/dca0/dca/qp"
}

no_kernel_qp_is() {
	(($(kernel_qps "$1") == 0))
}

rings_are_stable() {
	assert_num "$(kernel_qps stable)" -ge 4 "stable QPs"
	no_kernel_qp_is tached
}

some_detach() {
	(($(kernel_qps detached) > 0))
}

disconnects() {
	control delete_controller
	wait_until 30 no_kernel_qp_is .
}

link_goes_under_a_controller() {
	connect_host
	rdma link del dca0
	wait_until 30 test ! -e /sys/class/nvme/nvme0
}

topology_local
start_target
set_param dca_idle_ms 20
for detach in 0 1; do
	set_param dca_kernel_detach "$detach"
	connect_host
	check "512 bytes to 1 MB, dca_kernel_detach=$detach" carries 12000000 every_size
	check "controller resets, dca_kernel_detach=$detach" through_resets
	if ((detach)); then
		check "idle kernel QPs give their pages back" wait_until 20 some_detach
	else
		check "kernel QPs keep their rings" rings_are_stable
	fi
	check "the QPs go with the controller, dca_kernel_detach=$detach" disconnects
done
check "the link can be removed under a controller" link_goes_under_a_controller
