#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No RC QP dies on a seeded choice of rate, delay, queue depth, loss, reordering,
# duplication and fan-in. The faults are on a bridge, where no sender sees them.
# kernels: 6.12 debug newest
# tags: heavy
# timeout: 300
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

# Each column is taken in turn, from a seeded start, so that every value is met.
readonly RATES=(10mbit 100mbit 1gbit) DELAYS=(0ms 2ms 20ms 1ms) DEPTHS=(12 100 10000)
readonly LOSSES=(0% 1% 0% 5% 1%) REORDERINGS=(0% 0% 10%) DUPLICATIONS=(0% 5%) QPS=(1 4 16 2)
readonly ROWS=${MATRIX_ROWS:-12}

# add_host DEVICE NUMBER: behind the bridge's port-DEVICE.
add_host() {
	ip -batch - <<-BATCH
		netns add $1
		link add port-$1 type veth peer name eth0 netns $1
		link set port-$1 master switch up
	BATCH
	configure_netdev eth0 1 "$2" "$1"
	add_device "$1" eth0 "$1"
}

# pick VALUE...: sets $picked for this row. The steps keep columns of one length apart.
pick() {
	local values=("$@")

	column=$((column + 1))
	picked+=("${values[(starts[column] + row + row / $# * column) % $#]}")
}

# survives NETEM-ARGUMENTS RESPONDER REQUESTER...
survives() {
	local device requesters=()

	for device in "${@:2}"; do
		# shellcheck disable=SC2086
		tc qdisc replace dev "port-$device" root netem $1
	done
	for device in "${@:3}"; do
		verbs_workload "$device" "$2" 4 'Paths.CarryMixed*' &
		requesters+=($!)
	done
	for device in "${requesters[@]}"; do
		wait "$device"
	done
}

modprobe bridge
# Or it would answer for rxe0's address, which is in its namespace.
ip link add switch arp off up type bridge
# Before 7.1, rxe works only in the first namespace.
ip link add veth0 type veth peer name port-rxe0
ip link set port-rxe0 master switch up
configure_netdev veth0 1 9
add_device rxe0 veth0
for host in 0 1 2 3; do
	add_host "dca$host" $((host + 1))
done
wait_for_devices rxe0 dca{0..3}

# If responses are reordered, rxe's requester may warn and complete a READ with part of its data.
# So its rows reorder nothing, and nor may the veths from dca0, as they do between two CPUs.
echo 1 | tee /sys/class/net/{port-dca0,veth0}/queues/rx-0/rps_cpus >/dev/null

RANDOM=${SEED:-1}
for column in {0..7}; do
	starts[column]=$RANDOM
done
for ((row = 0; row < ROWS; row++)); do
	picked=() column=-1
	pick "${RATES[@]}"
	pick "${DELAYS[@]}"
	pick "${DEPTHS[@]}"
	pick "${LOSSES[@]}"
	pick "${REORDERINGS[@]}"
	pick "${DUPLICATIONS[@]}"
	pick "${QPS[@]}"
	pick 'dca0 dca1' 'dca0 dca1 dca2 dca3' 'rxe0 dca1' 'dca0 rxe0' 'dca0 dca1 dca2 dca3'
	[[ ${picked[7]} != *rxe0 ]] || picked[4]=0%
	faults="rate ${picked[0]} delay ${picked[1]} limit ${picked[2]} loss ${picked[3]} duplicate ${picked[5]}"
	[[ ${picked[1]} == 0ms ]] || faults+=" reorder ${picked[4]}"
	# shellcheck disable=SC2086
	DCA_TEST_QPS=${picked[6]} DCA_TEST_PACKETS=192 DCA_TEST_SEED=$RANDOM \
		check "$faults, ${picked[6]} QPs each: ${picked[7]/ / from }" survives "$faults" ${picked[7]}
done
