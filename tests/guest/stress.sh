#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage, in a guest: tests/guest/stress.sh [SECONDS [SEED [MESSAGES]]]
#
# Verified traffic under everything that can happen to it, in rounds. A round
# loads the modules and sets the actors below to work side by side. For a while
# every run has to succeed, unless it is killed or its wire is cut on purpose. Then
# one disaster strikes, after which a run may fail, though never with wrong data
# or a crash. Last, all must end and the modules unload. The seed fixes every
# choice, but not the timing.
#
# With MESSAGES, rounds go on past SECONDS until so many are verified, and some of
# the runs must have been strict, and have lost pages to invalidation.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

duration=${1:-60} seed=${2:-1} goal=${3:-0}
[[ "$duration $seed $goal" =~ ^[0-9]+\ [0-9]+\ [0-9]+$ ]] || fail "usage: stress.sh [SECONDS [SEED [MESSAGES]]]"

readonly ACTORS=(traffic traffic streamer victim meddler wire reader tuner squeezer invalidator)
readonly DISASTERS=(remove_links unload_rxe unload_dca remove_netdev take_netdev_down)
readonly ALL_OPS=send,write,read,fetch-add,compare-swap
# The checking kernel is so much slower that actors at the usual pace would starve the traffic.
SLOWNESS=1
[[ $GUEST_KERNEL != debug ]] || SLOWNESS=10
# The messages that complete runs must verify in each round, before its disaster.
declare -rA FLOORS=([traffic]=$((5000 / SLOWNESS)) [wire]=$((500 / SLOWNESS)))

# pick NAME CHOICE...: a subshell would not move the random sequence on.
pick() {
	local choices=("${@:2}")

	printf -v "$1" %s "${choices[RANDOM % ${#choices[@]}]}"
}

pause() {
	local tenths=$((RANDOM % ($1 * 10) * SLOWNESS))

	sleep "$((tenths / 10)).$((tenths % 10))"
}

struck() {
	[[ -e $WORK/struck ]]
}

# choose_load MESSAGES: sets $options to a random workload of at least that many
# messages, or a fifth of that if they are large.
choose_load() {
	local messages=$(($1 / SLOWNESS)) kind qps depth size pattern processes busy=$((10 + RANDOM % 91))

	pick kind "--op $ALL_OPS" "--op $ALL_OPS" "--op send --random-receives" "--op send,write --srq" \
		"--op send --flush 2" "--transport ud --size 1k"
	pick qps 2 9 40 150
	pick depth 2 16 128 500
	pick size 64 3000 40k
	pick pattern steady bursts churn
	pick processes 1 1 2
	[[ $kind == *ud* ]] && depth=16 size=1k || kind+=" --size $size"
	[[ $size != 40k ]] || messages=$((messages / 5))
	read -ra options <<<"$kind"
	options+=(--no-memory --quiet --json --seed "$RANDOM" --qps "$qps" --depth "$depth" --min-size 0
		--pattern "$pattern" --period 50ms --busy "$busy" --window 16 --processes "$processes"
		--messages $((messages / ((qps * busy + 99) / 100) + 1)) -t 20 --ack-timeout 18 --timeout 60)
}

# attempt EXCUSE COMMAND...: it may fail only if the function EXCUSE, which can read
# $status and $output, succeeds, or if it is refused memory during a squeeze. Nothing
# excuses wrong data or a crash.
attempt() {
	local output status=0 squeezes

	squeezes=$(<"$WORK/squeezes")
	output=$("${@:2}" 2>&1) || status=$?
	if ((status == 0)); then
		count_verified
		[[ $2 != strictly ]] || : >"$WORK/some-were-strict"
	elif [[ $output == *"verification failed"* ]] || crashed || ! { "$1" || was_squeezed; }; then
		tail -n 10 "$WORK/excused"
		fail "status $status at $SECONDS s from: ${*:2}"$'\n'"$output"
	else
		echo "excused at $SECONDS s: $role, status $status: ${output%%$'\n'*}" >>"$WORK/excused"
	fi
}

# Only a client's report has "lost", so no message counts twice.
count_verified() {
	if [[ $output =~ \"messages\":([0-9]+).*\"lost\":([0-9]+) ]]; then
		echo "$role $((BASH_REMATCH[1] - BASH_REMATCH[2]))" >>"$WORK/verified"
	elif [[ $output =~ ^([0-9]+)\ messages\ verified ]]; then
		echo "$role ${BASH_REMATCH[1]}" >>"$WORK/verified"
	fi
}

# It could not be run, or a signal other than SIGKILL ended it or one of its processes.
crashed() {
	((status >= 126 && status <= 192 && status != 137)) || [[ $output =~ killed\ by\ signal\ ([^9]|9[0-9]) ]]
}

# The file gets a + as each squeeze begins, and a - as it ends.
was_squeezed() {
	[[ $output == *"more memory than"* && ($squeezes == *+ || $(<"$WORK/squeezes") != "$squeezes") ]]
}

# The excuses, beside "struck".

was_killed() {
	((status == 124 || status == 137)) || struck
}

was_cut() {
	[[ -e $WORK/cut || -e $WORK/rxe-is-deaf ]] || struck
}

# If rxe cannot send a CM message, as during a flap, its QP 1 fails and stays so. The round
# then has no more traffic on the wire.
look_at_rxe() {
	[[ ! -e $WORK/rxe-is-deaf && $(rdma resource show qp link rxe0/1 lqpn 1 2>&1) == *'state ERR'* ]] || return 0
	echo "rxe0's QP 1 has failed at $SECONDS s"
	: >"$WORK/rxe-is-deaf"
}

# A client that is refused memory may never have connected, so its server is ended too.
was_cut_or_starved() {
	! was_squeezed || : >"$WORK/cut"
	was_cut
}

# Whether that was excusable is for the client's run to show.
lost_its_client() {
	[[ $output == *"the peer has gone"* || $output == *"connection to the peer is broken"* ]] || was_cut
}

# Files and objects vanish under a reader all the time.
has_vanished() {
	[[ $output == *'no such qpn'* ]] || struck ||
		! grep -qvE 'No such (file or directory|device)$|Input/output error$' <<<"$output"
}

# The actors. Each is called again and again until the disaster.

# choose_local_load: the same, with what rxe lacks or would pay dearly for.
choose_local_load() {
	local memory cqs

	choose_load 2500
	pick memory '' '' --on-demand
	pick cqs '' '' '--own-cq 512'
	read -ra options <<<"${options[*]} $memory $cqs"
}

# strictly COMMAND...: load's receives share their buffers, and it clears one that others wait on.
strictly() {
	rdma-dca-stat run --strict --seed $((seed * 1000 + turn)) --fail-on misuse \
		--suppress <(echo 'buffer-modified *Responder::post*') -- "$@"
}

traffic() {
	local mode

	choose_local_load
	pick mode command command command strictly
	attempt struck "$mode" rdma-dca-stat load -d dca1 "${options[@]}"
}

# Most of a short run is its start and its end. This one keeps the engine busy, ahead of the
# other actors, until the round waits only for them.
streamer() {
	local left=$((calm_until - SECONDS)) extra mode=command

	((left > 0)) || { sleep 1 && return; }
	pick extra '' '' --own-cq=512 --own-cq=512 --on-demand strictly
	[[ $extra != strictly ]] || mode=strictly extra=''
	attempt struck "$mode" nice -n -10 rdma-dca-stat load -d dca1 --no-memory --quiet --json --seed "$RANDOM" \
		--op "$ALL_OPS" --qps 9 --size 256 --min-size 0 --ack-timeout 18 --timeout 60 \
		-t $((left < 4 * SLOWNESS ? left : 4 * SLOWNESS)) ${extra:+"$extra"}
}

victim() {
	choose_local_load
	attempt was_killed timeout --foreground -s KILL "$((RANDOM % 4)).$((1 + RANDOM % 9))" \
		rdma-dca-stat load -d dca1 "${options[@]}" --hold 60
}

meddler() {
	attempt struck ring-meddler dca1 "$RANDOM" 1000
}

# In the round's last minute, the link flaps during every second run.
wire() {
	local server client address port=$((20000 + RANDOM % 10000)) server_job client_job

	look_at_rxe
	[[ ! -e $WORK/rxe-is-deaf ]] || { sleep 1 && return; }
	pick server dca0 rxe0
	[[ $server == dca0 ]] && client=rxe0 address=10.1.0.2 || client=dca0 address=10.1.0.1
	choose_load 500
	rm -f "$WORK"/{cut,pid.*}
	attempt lost_its_client load_on "$server" -q --listen "$address" --port "$port" --timeout 60 &
	server_job=$!
	wait_until 60 is_ready_or_gone "$server_job" "$server" "$port"
	attempt was_cut_or_starved load_on "$client" --connect "$address" --port "$port" "${options[@]}" &
	client_job=$!
	((turn % 2 == 1 || SECONDS < calm_until - 60)) || flap
	await "$client_job" "$client" 5
	await "$server_job" "$server" 1
}

# load_on DEVICE OPTION...: in its namespace, and leaving its PID in a file.
load_on() {
	# shellcheck disable=SC2016
	on "$1" sh -c 'echo $$ >"$0"; exec rdma-dca-stat load "$@"' "$WORK/pid.$1" "${@:2}"
}

# await JOB DEVICE SECONDS: once the wire is cut, that load has so long to end. rdma_cm
# would take minutes to give up, and a server with no client would wait for ever.
await() {
	local deadline='' looks=0

	while [[ -d /proc/$1 ]]; do
		((++looks % 20)) || look_at_rxe
		[[ -n $deadline ]] || ! was_cut || deadline=$((SECONDS + $3))
		if [[ -n $deadline && -s $WORK/pid.$2 ]] && ((SECONDS > deadline)); then
			kill -KILL "$(<"$WORK/pid.$2")" 2>/dev/null || true
		fi
		sleep 0.5
	done
	wait "$1"
}

flap() {
	sleep "$((RANDOM % 4)).$((RANDOM % 10))"
	: >"$WORK/cut"
	attempt struck ip link set veth0 down
	pause 1
	attempt struck ip link set veth0 up
	wait_until 60 is_mended
}

is_mended() {
	struck || busybox ping -c 1 -W 1 10.1.0.2 >/dev/null 2>&1
}

reader() {
	local command

	pick command "cat $DEBUGFS/*/dca/pool $DEBUGFS/*/dca/qp $DEBUGFS/*/dca/*/*" \
		"cat $DEBUGFS/*/stats $DEBUGFS/*/qp_* $DEBUGFS/*/snapshots" \
		"rdma -dd resource show qp" "rdma -r resource show qp link dca1" \
		"rdma-dca-stat qp" "rdma-dca-stat why" \
		"dump_a_qp FULL_QPC $RANDOM" "dump_a_qp SND_BUFF $RANDOM" "dump_a_qp RCV_BUFF $RANDOM"
	# shellcheck disable=SC2086
	case $command in
	*/dca/* | dump*) attempt has_vanished quietly $command ;;
	*) attempt struck quietly $command ;;
	esac
	pause 1
}

quietly() {
	"$@" >/dev/null
}

# dump_a_qp SEGMENT NUMBER
dump_a_qp() {
	local rows

	mapfile -t -s 1 rows <"$DEBUGFS/dca1/dca/qp"
	((${#rows[@]} > 0)) && rdma-dca-stat -d dca1 dump "$1" "${rows[$2 % ${#rows[@]}]%% *}"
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
	printf + >>"$WORK/squeezes"
	echo $((free * 3 / 4)) >/proc/sys/vm/min_free_kbytes
	echo 2 >/proc/sys/vm/drop_caches
	pause 1
	echo "$min_free" >/proc/sys/vm/min_free_kbytes
	printf - >>"$WORK/squeezes"
}

# Clearing a process's soft-dirty bits takes all its pages out of its on-demand MRs.
invalidator() {
	local pid

	for pid in $(pgrep -f '^rdma-dca-stat load .*--on-demand' || true); do
		for _ in {1..20}; do
			{ echo 4 >"/proc/$pid/clear_refs"; } 2>/dev/null || break
		done
	done
	pause 1
}

# The disasters.

remove_links() {
	rdma link del dca1
	rdma link del dca0
}

# It is refused for as long as a dca link exists.
unload_rxe() {
	assert_fails 'is in use' rmmod rdma_rxe
	remove_links
	wait_until 120 try_rmmod rdma_rxe
}

# It is refused for as long as a ring is mapped, and must succeed once none is.
unload_dca() {
	wait_until 120 try_rmmod rdma_dca
}

try_rmmod() {
	rmmod "$1" 2>/dev/null
}

remove_netdev() {
	ip link del dummy-dca1
	ip link del veth0
}

take_netdev_down() {
	ip link set dummy-dca1 down
}

# act ACTOR SEED
act() {
	local role=$1 options turn

	RANDOM=$2
	for ((turn = 1; ; turn++)); do
		! struck || return 0
		"$role"
	done
}

# verified ACTOR: its messages in this round.
verified() {
	awk -v role="$1" '$1 == role { sum += $2 } END { print sum + 0 }' "$WORK/verified"
}

# An actor that has failed ends the wait too.
floors_are_reached() {
	local role

	! has_failed || return 0
	sleep 0.5
	for role in "${!FLOORS[@]}"; do
		[[ $role != wire || ! -e $WORK/rxe-is-deaf ]] || continue
		(($(verified "$role") >= FLOORS[$role])) || return
	done
}

# round NUMBER SECONDS
round() {
	local actor actor_seed lost actors=() disaster=${DISASTERS[(seed + $1) % ${#DISASTERS[@]}]} status=0

	RANDOM=$((seed * 100003 + $1))
	echo "round $1 at $SECONDS s: $disaster after $2 s or more"
	rm -f "$WORK"/{struck,rxe-is-deaf}
	: >"$WORK/verified"
	: >"$WORK/squeezes"
	: >"$WORK/excused"
	defer sysctl -q "vm.min_free_kbytes=$min_free"
	topology_veth
	topology_local dca1
	calm_until=$((SECONDS + $2))
	for actor in "${ACTORS[@]}"; do
		actor_seed=$RANDOM
		act "$actor" "$actor_seed" &
		actors+=($!)
	done
	sleep "$2"
	(wait_until 150 floors_are_reached) || { status=1 && ps -C rdma-dca-stat -o pid,stat,wchan:24,args; }
	lost=$(counter dca1 odp_invalidations)
	invalidated=$((invalidated + lost))
	echo "verified by $SECONDS s: $(verified traffic) on one device, $(verified streamer) in streams," \
		"$(verified wire) on the wire; $lost pages invalidated"
	: >"$WORK/struck"
	"$disaster"
	for actor in "${actors[@]}"; do
		wait "$actor" || status=1
	done
	if ((status != 0)) || has_failed; then
		fail "round $1 of seed $seed"
	fi
	cat "$WORK/verified" >>"$WORK/all-verified"
	total=$(awk '{ sum += $2 } END { print sum + 0 }' "$WORK/all-verified")
	teardown
}

min_free=$(</proc/sys/vm/min_free_kbytes)
calm=15
[[ $GUEST_KERNEL != debug ]] || calm=240

SECONDS=0 total=0 invalidated=0
for ((number = 1; number == 1 || SECONDS < duration || total < goal; number++)); do
	round "$number" $((total >= goal && duration - SECONDS < calm ? duration - SECONDS : calm))
done
awk -v title="seed $seed: $((number - 1)) rounds in $SECONDS s" '{ sum[$1] += $2; all += $2 } END {
	printf "%s; %d complete runs verified %d messages, %d of them on the wire\n", title, NR, all, sum["wire"]
}' "$WORK/all-verified"
if ((goal > 0)); then
	assert_num "$invalidated" -gt 0 'pages invalidated'
	[[ -e $WORK/some-were-strict ]] || fail "no run in strict mode was complete"
fi
