# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The kernel's SCSI target, and the iSER initiator. Source it after stacks.sh.

readonly TARGET=/sys/kernel/config/target IQN=iqn.2003-01.test.rdma-dca:disk
readonly INITIATOR=iqn.2003-01.test.rdma-dca:host

# start_target_core: with one disk, which is a file.
start_target_core() {
	modprobe -a target_core_file sd_mod
	mount_configfs
	make_dirs "$TARGET"/core/fileio_0{,/disk}
	echo "fd_dev_name=$WORK/disk,fd_dev_size=$((8 << 20))" >"$TARGET/core/fileio_0/disk/control"
	echo 1 >"$TARGET/core/fileio_0/disk/enable"
}

# export_disk PORTAL-GROUP
export_disk() {
	make_dirs "$1/lun/lun_0"
	ln -s "$TARGET/core/fileio_0/disk" "$1/lun/lun_0/disk"
	defer rm "$1/lun/lun_0/disk"
}

# The guest has no SCSI disk but the one that an initiator finds.
disk_is_ready() {
	dd if="$(echo /dev/sd?)" of=/dev/null count=1 iflag=direct 2>/dev/null
}

iscsi_node() {
	iscsiadm --mode node --targetname "$IQN" --portal "$(address_of dca0):3260" --interface iser "$@"
}

# log_in_over_iser: with open-iscsi, to $IQN at dca0's address.
log_in_over_iser() {
	modprobe sd_mod
	use_modules ib_iser
	mkdir -p /etc/iscsi /run/lock
	mount -t tmpfs iscsi /etc/iscsi
	defer umount /etc/iscsi
	echo "InitiatorName=$INITIATOR" >/etc/iscsi/initiatorname.iscsi
	# ib_iser learns that its own QP has failed only from a ping that gets no answer.
	cat >/etc/iscsi/iscsid.conf <<-CONFIG
		node.conn[0].timeo.noop_out_interval = 1
		node.conn[0].timeo.noop_out_timeout = 3
		node.session.iscsi.DefaultTime2Wait = 0
	CONFIG
	start_daemon iscsid --foreground
	wait_until 30 grep -q ISCSIADM /proc/net/unix
	iscsi_node --op new
	iscsi_node --login
	defer iscsi_node --logout
	wait_until 30 disk_is_ready
	assert_eq "$(cat /sys/class/scsi_host/host*/proc_name)" iscsi_iser "the disk's driver"
}
