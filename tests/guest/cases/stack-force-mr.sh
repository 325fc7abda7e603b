#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An NVMe target under ib_core.force_mr=1, which registers memory for each READ and WRITE.
# tags: heavy stack
# kernels: 6.1 6.12 newest
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/stacks.sh
. "$TOP/tests/guest/lib/stacks.sh"
# shellcheck source=tests/guest/lib/nvme.sh
. "$TOP/tests/guest/lib/nvme.sh"

# unload_with_holders MODULE
unload_with_holders() {
	local holder

	for holder in "/sys/module/$1/holders"/*; do
		[[ ! -e $holder ]] || unload_with_holders "${holder##*/}"
	done
	! is_loaded "$1" || wait_until 30 rmmod "$1"
}

# The parameter has no file in sysfs, but without it the target has no MRs.
target_has_mrs() {
	assert_match "$(rdma resource show mr)" 'comm \[nvmet_rdma\]'
}

# Where ib_core is built in, only the kernel's command line can set it.
if ! grep -qw ib_core.force_mr=1 /proc/cmdline; then
	unload_with_holders ib_core
	modprobe ib_core force_mr=1
	defer unload_with_holders ib_core
	defer remove_rdma_links
fi
topology_local
start_target
connect_host
defer control delete_controller
check "the target has a pool of MRs" target_has_mrs
check "fio, through a reset" survives reset_controller fio_until_stopped /dev/nvme*n1
