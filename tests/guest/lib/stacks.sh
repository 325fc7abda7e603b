# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Other people's storage and socket stacks over dca0. Source it after lib.sh.

# use_unpacked_programs: those of the group stacks-unpack in tests/vm/packages.txt.
use_unpacked_programs() {
	local root=$TOP/build/stacks

	[[ -e $root/.complete ]] || fail "no programs in $root: run 'tests/vm/packages stacks'"
	export PATH=$root/usr/sbin:$root/sbin:$PATH LD_LIBRARY_PATH=$root/usr/lib/x86_64-linux-gnu
}

# use_modules MODULE...: loads them until teardown. Left loaded, they would
# make objects of their own on the devices of later cases.
use_modules() {
	local module

	modprobe -a "$@"
	for module; do
		defer wait_until 30 rmmod "$module"
	done
}

mount_configfs() {
	mountpoint -q /sys/kernel/config || mount -t configfs config /sys/kernel/config
}

# make_dirs DIRECTORY...: in configfs, until teardown.
make_dirs() {
	local directory

	for directory; do
		mkdir "$directory"
		defer rmdir "$directory"
	done
}

# start_daemon COMMAND...: in the background, until teardown.
start_daemon() {
	"$@" &
	disown
	defer stop_daemon $!
}

stop_daemon() {
	kill -KILL "$1"
	wait_until 30 test ! -e "/proc/$1"
}

# has_received BYTES: dca0's counter has come that far.
has_received() {
	(($(counter dca0 rx_bytes) >= $1))
}

# wait_for_traffic: until two more megabytes have crossed dca0.
wait_for_traffic() {
	wait_until 30 has_received $(($(counter dca0 rx_bytes) + 2000000))
}

# carries BYTES COMMAND...: at least so many cross dca0 while it runs.
carries() {
	local before

	before=$(counter dca0 rx_bytes)
	"${@:2}"
	assert_num $(($(counter dca0 rx_bytes) - before)) -ge "$1" "bytes received"
}

# The numbers of dca0's connected QPs, oldest first.
connected_qps() {
	rdma resource show qp link dca0/1 | awk '/ type RC state RTS / { print $4 }' | sort -n
}

# are_replaced QP COUNT: QP is not connected, and COUNT others are.
are_replaced() {
	local qps

	mapfile -t qps < <(connected_qps)
	[[ " ${qps[*]} " != *" $1 "* ]] && ((${#qps[@]} >= $2))
}

# break_qp INDEX: fails one of connected_qps, and waits for the stack to replace it.
break_qp() {
	local qps

	mapfile -t qps < <(connected_qps)
	assert_num "${#qps[@]}" -ge 2 "connected QPs"
	rdma-dca-stat inject qp-error --device dca0 --qp "${qps[$1]}"
	wait_until 30 are_replaced "${qps[$1]}" "${#qps[@]}"
	rdma-dca-stat inject clear
}

# The end that connects makes its QP before the end that accepts.
break_client() {
	break_qp 0
}

break_server() {
	break_qp -1
}

# survives 'UPSET...' COMMAND...: COMMAND moves data over dca0 before and after
# each of those functions, and succeeds once the file "stop" appears.
survives() {
	local upset job

	cd "$WORK" || return
	rm -f stop
	"${@:2}" &
	job=$!
	for upset in $1; do
		wait_for_traffic
		"$upset"
	done
	wait_for_traffic
	touch stop
	wait "$job"
}

# fio_job FILE NAME ARG...: the options of one verified job.
fio_job() {
	printf '%s\n' "--name=$2" --stonewall --filename="$1" --rw=randwrite --direct=1 \
		--ioengine=libaio --iodepth=8 --verify=crc32c --verify_fatal=1 --verify_state_save=0 "${@:3}"
}

# run_fio <OPTIONS
run_fio() {
	local options

	mapfile -t options
	assert_status 0 fio --thread "${options[@]}"
	assert_match "$OUTPUT" '^ +READ: bw='
}

# fio_until_stopped FILE: a COMMAND for "survives". It verifies as it goes.
fio_until_stopped() {
	{
		echo --trigger-file=stop
		fio_job "$1" upsets --bsrange=512-256k --size=6m --verify_backlog=8 --time_based --runtime=1000
	} | run_fio
}
