#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SRP over rdma_cm, ib_srp to ib_srpt, carries fio's verified I/O through a failed QP at each end.
# tags: heavy stack
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/stacks.sh
. "$TOP/tests/guest/lib/stacks.sh"
# shellcheck source=tests/guest/lib/scsi.sh
. "$TOP/tests/guest/lib/scsi.sh"

readonly PORT=5555

# With use_srq, ib_srpt itself warns in srpt_cache_put() whenever a channel closes.
start_target() {
	local gid group acl

	start_target_core
	use_modules ib_srpt
	gid=$(</sys/class/infiniband/dca0/ports/1/gids/0)
	group=$TARGET/srpt/${gid:20}/tpgt_1
	acl=$group/acls/$(address_of dca0)
	make_dirs "$TARGET/srpt" "${group%/*}" "$group"
	echo "$PORT" >"$TARGET/srpt/discovery_auth/rdma_cm_port"
	export_disk "$group"
	make_dirs "$acl" "$acl/lun_0"
	ln -s "$group/lun/lun_0" "$acl/lun_0/disk"
	defer rm "$acl/lun_0/disk"
	echo 1 >"$group/enable"
}

log_in() {
	local guid

	use_modules ib_srp
	echo 1 >/sys/module/ib_srp/parameters/reconnect_delay
	guid=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
	guid=${guid#0x}
	echo "id_ext=$guid,ioc_guid=$guid,dest=$(address_of dca0):$PORT,ch_count=1,queue_size=32" \
		>/sys/class/infiniband_srp/srp-dca0-1/add_target
	wait_until 30 disk_is_ready
}

topology_local
start_target
log_in
check "fio, through two reconnects" survives 'break_client break_server' fio_until_stopped /dev/sd?
