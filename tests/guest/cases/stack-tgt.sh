#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tgtd, a server on libibverbs and librdmacm, carries fio's verified I/O over iSER through a failed QP.
# tags: heavy stack
# kernels: 6.1 6.12 debug
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/stacks.sh
. "$TOP/tests/guest/lib/stacks.sh"
# shellcheck source=tests/guest/lib/scsi.sh
. "$TOP/tests/guest/lib/scsi.sh"

tgt() {
	tgtadm --lld iser --tid 1 "$@"
}

start_target() {
	truncate -s 8M "$WORK/disk"
	start_daemon tgtd --foreground --iser pool_sz_mb=128
	wait_until 30 tgt --mode target --op new --targetname "$IQN"
	tgt --mode logicalunit --op new --lun 1 --backing-store "$WORK/disk"
	tgt --mode target --op bind --initiator-address ALL
	tgt --mode target --op bind --initiator-name "$INITIATOR"
}

use_unpacked_programs
topology_local
start_target
log_in_over_iser
check "fio, through a reconnect" survives break_client fio_until_stopped /dev/sd?
