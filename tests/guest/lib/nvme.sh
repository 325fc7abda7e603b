# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An NVMe target on dca0, and a host that connects to it. Source it after stacks.sh.

readonly NQN=nqn.2014-08.org.nvmexpress:rdma-dca-test NVMET=/sys/kernel/config/nvmet
readonly SUBSYSTEM=$NVMET/subsystems/$NQN PORT=$NVMET/ports/1

start_target() {
	local disk

	modprobe -a loop nvmet-rdma nvme-rdma
	mount_configfs
	truncate -s 32M "$WORK/disk"
	disk=$(losetup --find --show "$WORK/disk")
	defer losetup --detach "$disk"
	mkdir "$SUBSYSTEM" "$SUBSYSTEM/namespaces/1" "$PORT"
	defer rmdir "$PORT" "$SUBSYSTEM/namespaces/1" "$SUBSYSTEM"
	echo 1 >"$SUBSYSTEM/attr_allow_any_host"
	echo -n "$disk" >"$SUBSYSTEM/namespaces/1/device_path"
	echo 1 >"$SUBSYSTEM/namespaces/1/enable"
	echo rdma >"$PORT/addr_trtype"
	echo ipv4 >"$PORT/addr_adrfam"
	address_of dca0 >"$PORT/addr_traddr"
	echo 4420 >"$PORT/addr_trsvcid"
	ln -s "$SUBSYSTEM" "$PORT/subsystems/$NQN"
	defer rm "$PORT/subsystems/$NQN"
}

connect_host() {
	echo "transport=rdma,traddr=$(address_of dca0),trsvcid=4420,nqn=$NQN,queue_size=32,keep_alive_tmo=60,reconnect_delay=1" \
		>/dev/nvme-fabrics
	wait_until 30 compgen -G '/dev/nvme*n1' >/dev/null
}

# control FILE: of the one controller.
control() {
	echo 1 | tee /sys/class/nvme/nvme*/"$1" >/dev/null
}

is_live() {
	[[ $(cat /sys/class/nvme/nvme*/state) == live ]]
}

reset_controller() {
	control reset_controller
	wait_until 30 is_live
}
