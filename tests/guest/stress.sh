#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage, in a guest: tests/guest/stress.sh [SECONDS [SEED]]
#
# Verified traffic under everything that can happen to it, in rounds. A round
# loads the modules and sets the actors below to work side by side. For a while
# every run on dca1 has to succeed. Then one disaster strikes, after which a run
# may fail, though never with wrong data. Last, all must end and the modules
# unload. The seed fixes every choice, but not the timing.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

duration=${1:-60} seed=${2:-1}
[[ $duration =~ ^[0-9]+$ && $seed =~ ^[0-9]+$ ]] || fail "usage: stress.sh [SECONDS [SEED]]"

readonly ACTORS=(traffic traffic victim meddler wire flapper reader tuner squeezer)
readonly DISASTERS=(remove_links unload_rxe unload_dca remove_netdev take_netdev_down)
readonly ALL_OPS=send,write,read,fetch-add,compare-swap

# pick NAME CHOICE...: a subshell would not move the random sequence on.
pick() {
	local choices=("${@:2}")

	printf -v "$1" %s "${choices[RANDOM % ${#choices[@]}]}"
}

pause() {
	sleep "$((RANDOM % $1)).$((RANDOM % 10))"
}

struck() {
	[[ -e $WORK/struck ]]
}

# Sets $options to a random workload.
choose_load() {
	local kind qps depth size pattern processes

	pick kind "--op $ALL_OPS" "--op $ALL_OPS" "--op send --random-receives" "--op send,write --srq" \
		"--op send --flush 2" "--transport ud --size 1k"
	pick qps 2 9 40 150
	pick depth 2 16 128 500
	pick size 64 3000 40k
	pick pattern steady bursts churn
	pick processes 1 1 2
	[[ $kind == *ud* ]] && depth=16 || kind+=" --size $size"
	read -ra options <<<"$kind"
	options+=(--no-memory --quiet --json --seed "$RANDOM" --qps "$qps" --depth "$depth" --min-size 0
		--pattern "$pattern" --period 50ms --busy $((10 + RANDOM % 91)) --window 16 -t $((1 + RANDOM % 3))
		--processes "$processes" --ack-timeout 18 --timeout 60)
}

# attempt EXCUSE COMMAND...: it may fail only if the command EXCUSE succeeds, or
# for want of memory, and never in its verification.
attempt() {
	local output

	if output=$("${@:2}" 2>&1); then
		[[ ! $output =~ \"messages\":([0-9]+) ]] || echo "${BASH_REMATCH[1]}" >>"$WORK/verified"
	elif [[ $output == *"verification failed"* ]] || ! { "$1" || [[ $output == *"more memory than"* ]]; }; then
		fail "${*:2}"$'\n'"$output"
	fi
}

# The actors. Each is called again and again until the disaster.

traffic() {
	choose_load
	attempt struck rdma-dca-stat load -d dca1 "${options[@]}"
}

victim() {
	choose_load
	attempt true timeout --foreground -s KILL "$((RANDOM % 4)).$((1 + RANDOM % 9))" \
		rdma-dca-stat load -d dca1 "${options[@]}" --hold 60
}

meddler() {
	attempt struck ring-meddler dca1 "$RANDOM" 1000
}

wire() {
	local server client address port=$((20000 + RANDOM % 10000)) pid

	pick server dca0 rxe0
	[[ $server == dca0 ]] && client=rxe0 address=10.1.0.2 || client=dca0 address=10.1.0.1
	choose_load
	attempt true on "$server" timeout -s KILL 12 \
		rdma-dca-stat load -q --listen "$address" --port "$port" --timeout 60 &
	pid=$!
	wait_until 30 is_ready_or_gone "$pid" "$server" "$port"
	attempt true on "$client" timeout -s KILL 10 \
		rdma-dca-stat load --connect "$address" --port "$port" "${options[@]}"
	wait "$pid"
}

flapper() {
	pause 8
	attempt struck ip link set veth0 down
	pause 1
	attempt struck ip link set veth0 up
}

# Files and objects vanish under a reader all the time.
reader() {
	local command

	pick command "cat $DEBUGFS/*/dca/pool $DEBUGFS/*/dca/qp $DEBUGFS/*/dca/*/*" \
		"cat $DEBUGFS/*/stats $DEBUGFS/*/qp_counters $DEBUGFS/*/snapshots" \
		"rdma -dd resource show qp" "rdma -r resource show qp" "rdma-dca-stat qp" "rdma-dca-stat why" \
		"dump_a_qp FULL_QPC" "dump_a_qp SND_BUFF" "dump_a_qp RCV_BUFF"
	# shellcheck disable=SC2086
	$command >/dev/null 2>&1 || true
	pause 1
}

dump_a_qp() {
	local rows

	mapfile -t -s 1 rows <"$DEBUGFS/dca1/dca/qp"
	((${#rows[@]} > 0)) && rdma-dca-stat -d dca1 dump "$1" "${rows[RANDOM % ${#rows[@]}]%% *}"
}

tuner() {
	local setting

	pick setting "dca_idle_ms "{0,0,1,20,500} "dca_max_size "{0,65536,65536,262144} "dca_min_size "{0,262144}
	# shellcheck disable=SC2086
	attempt struck set_param $setting
	pause 1
}

# Raising the watermarks to what is free sets reclaim and the shrinkers to work at once.
squeezer() {
	local free

	pause 8
	free=$(awk '$1 == "MemFree:" { print $2 }' /proc/meminfo)
	echo $((free * 3 / 4)) >/proc/sys/vm/min_free_kbytes
	echo 2 >/proc/sys/vm/drop_caches
	pause 1
	echo "$min_free" >/proc/sys/vm/min_free_kbytes
}

# The disasters.

remove_links() {
	rdma link del dca1
	rdma link del dca0
}

unload_rxe() {
	rmmod rdma_rxe
}

# It is refused for as long as a ring is mapped, and must succeed once none is.
unload_dca() {
	wait_until 120 rmmod rdma_dca 2>/dev/null
}

remove_netdev() {
	ip link del dummy-dca1
	ip link del veth0
}

take_netdev_down() {
	ip link set dummy-dca1 down
}

act() {
	local options

	RANDOM=$2
	until struck; do
		"$1"
	done
}

has_verified_more_than() {
	(($(wc -l <"$WORK/verified") > $1))
}

# round NUMBER SECONDS
round() {
	local actor actor_seed before actors=() disaster=${DISASTERS[(seed + $1) % ${#DISASTERS[@]}]} status=0

	before=$(wc -l <"$WORK/verified")
	RANDOM=$((seed * 100003 + $1))
	echo "round $1 at $SECONDS s: $disaster after $2 s or more"
	rm -f "$WORK/struck"
	defer sysctl -q "vm.min_free_kbytes=$min_free"
	topology_veth
	topology_local dca1
	for actor in "${ACTORS[@]}"; do
		actor_seed=$RANDOM
		act "$actor" "$actor_seed" &
		actors+=($!)
	done
	sleep "$2"
	# However slow the guest is, no round is without verified traffic.
	wait_until 120 has_verified_more_than "$before"
	: >"$WORK/struck"
	"$disaster"
	for actor in "${actors[@]}"; do
		wait "$actor" || status=1
	done
	((status == 0)) || fail "round $1 of seed $seed"
	teardown
}

min_free=$(</proc/sys/vm/min_free_kbytes)
calm=15
[[ $GUEST_KERNEL != debug ]] || calm=60

: >"$WORK/verified"
SECONDS=0
for ((number = 1; number == 1 || SECONDS < duration; number++)); do
	round "$number" $((duration < calm ? duration : calm))
done
read -r runs messages < <(awk '{ sum += $1 } END { print NR, sum + 0 }' "$WORK/verified")
echo "seed $seed: $((number - 1)) rounds in $SECONDS s; $runs complete runs verified $messages messages"
assert_num "$messages" -gt 0 "the number of verified messages"
