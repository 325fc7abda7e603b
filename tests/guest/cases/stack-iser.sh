#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# iSER, open-iscsi to ib_isert, carries fio's verified I/O through a failed QP at each end.
# tags: heavy stack
# kernels: 6.1 6.12 debug
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/stacks.sh
. "$TOP/tests/guest/lib/stacks.sh"
# shellcheck source=tests/guest/lib/scsi.sh
. "$TOP/tests/guest/lib/scsi.sh"

start_target() {
	local group=$TARGET/iscsi/$IQN/tpgt_1 portal

	portal=$group/np/$(address_of dca0):3260
	start_target_core
	use_modules ib_isert
	make_dirs "$TARGET/iscsi" "${group%/*}" "$group"
	export_disk "$group"
	make_dirs "$portal"
	echo 1 >"$portal/iser"
	echo 0 >"$group/attrib/authentication"
	echo 0 >"$group/attrib/demo_mode_write_protect"
	echo 1 >"$group/attrib/generate_node_acls"
	echo 0 >"$group/param/DefaultTime2Wait"
	echo 1 >"$group/enable"
}

use_unpacked_programs
topology_local
start_target
log_in_over_iser
check "fio, through two reconnects" survives 'break_client break_server' fio_until_stopped /dev/sd?
