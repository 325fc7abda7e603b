#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NVMe over RDMA, host and target, carries fio's verified I/O through controller resets.
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"

readonly NQN=nqn.2014-08.org.nvmexpress:rdma-dca-test NVMET=/sys/kernel/config/nvmet
readonly SUBSYSTEM=$NVMET/subsystems/$NQN PORT=$NVMET/ports/1

start_target() {
	local disk

	modprobe -a loop nvmet-rdma nvme-rdma
	mountpoint -q /sys/kernel/config || mount -t configfs config /sys/kernel/config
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

# fio_job NAME ARG...: the options of one verified job.
fio_job() {
	printf '%s\n' "--name=$1" --stonewall --filename="$(echo /dev/nvme*n1)" --rw=randwrite --direct=1 \
		--ioengine=libaio --iodepth=8 --verify=crc32c --verify_fatal=1 --verify_state_save=0 "${@:2}"
}

run_fio() {
	local options

	mapfile -t options
	assert_status 0 fio --thread "${options[@]}"
}

every_size() {
	{
		fio_job small --bsrange=512-8k --size=512k
		fio_job medium --bsrange=8k-128k --size=2m
		fio_job large --bs=1m --size=4m
	} | run_fio
}

has_moved() {
	(($(counter dca0 rx_bytes) > $1 + 2000000))
}

# fio verifies as it goes, and runs until the trigger file appears.
through_resets() {
	local job

	cd "$WORK"
	{
		echo --trigger-file=stop
		fio_job resets --bsrange=4k-256k --size=6m --verify_backlog=8 --time_based --runtime=1000
	} | run_fio &
	job=$!
	for _ in 1 2; do
		wait_until 30 has_moved "$(counter dca0 rx_bytes)"
		control reset_controller
		wait_until 30 is_live
	done
	wait_until 30 has_moved "$(counter dca0 rx_bytes)"
	touch stop
	wait "$job"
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
	check "512 bytes to 1 MB, dca_kernel_detach=$detach" every_size
	check "controller resets, dca_kernel_detach=$detach" through_resets
	if ((detach)); then
		check "idle kernel QPs give their pages back" wait_until 20 some_detach
	else
		check "kernel QPs keep their rings" rings_are_stable
	fi
	check "the QPs go with the controller, dca_kernel_detach=$detach" disconnects
done
check "the link can be removed under a controller" link_goes_under_a_controller
