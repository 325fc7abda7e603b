# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What a release promised, as seen in a guest. Source it after tests/guest/lib.sh.

# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

# has_sent PID
has_sent() {
	[[ $(rdma-dca-stat stuck --for 1ms -p "$1") == *SEND* ]]
}

# Gives dca0 some of everything. Sets PID and QPN to a process and one of its QPs.
set_scene() {
	local quick=(--no-memory --depth 4 --size 100 --messages 3)

	load_module dca_idle_ms=3600000
	topology_veth dca0 dca1
	# Real failures: a WRITE past its region's end, and one from the wire for no QP.
	verbs_workload dca0 dca0 4 Why.PastTheEnd
	verbs_workload dca1 dca0 4 Why.NoSuchQpn

	hold_load dca0 "${quick[@]}" --qps 2 --srq
	hold_load dca0 "${quick[@]}" --qps 2 --op send,read,fetch-add
	PID=$HOLDER
	QPN=$(awk -v pid="$PID" '$3 == pid { print $1; exit }' "$DEBUGFS/dca0/dca/qp")

	# A send that waits for ever.
	ln -s "$BIN/rdma-dca-stat" "$WORK/waiter"
	rdma-dca-stat inject rnr --comm waiter --count 0 >/dev/null
	"$WORK/waiter" load -q -d dca0 "${quick[@]}" --qps 1 --op send -t 1h --timeout 1h &
	wait_until 30 has_sent $!

	# Their polling would slow all that follows.
	pkill -STOP -P $$ -x 'rdma-dca-stat|waiter'
}

# Each line of $RELEASE/commands.txt is a check.
run_commands() {
	local status command

	mkdir "$WORK/commands"
	cd "$WORK/commands" || return
	while read -r status command <&3; do
		[[ -z $status || $status == '#'* ]] || check "$command" assert_status "$status" eval "$command"
	done 3<"$RELEASE/commands.txt"
}

# One line for each name that the module and the tool offer. It follows run_commands.
survey() {
	{
		cd "$PARAMS" || return
		find . -type f -printf 'parameter %P\n' -perm -200 -printf 'parameter %P writable\n'
		cd /sys/kernel/tracing/events/rdma_dca || return
		awk -F ';' '/field:/ && !/ common_/ { sub(/\[[^]]*\]$/, "", $1); sub(/.* /, "", $1)
			split(FILENAME, path, "/"); print "event", path[2], $1 }' ./*/format
		cd "$DEBUGFS/.." || return
		find rdma_dca/dca0 rdma_dca_test -type f -printf 'file %p\n' | sed -E 's|/[0-9]+/|/PID/|'
		awk -F '[ :]+' 'NR > 1 { sub(/^ +/, ""); print "stats", $1 }' rdma_dca/dca0/stats
		find /sys/class/infiniband/dca0/ports/1/hw_counters -type f -printf 'counter %P\n'
		awk '{ print "symbol", $2, $4 }' "$MODULES/Module.symvers"
		cd "$WORK/commands" || return
		awk '$2 == "TYPE" { print "metric", $3, $4 }' metrics.prom
		jq -r 'input_filename as $file | [paths(type | . != "object" and . != "array") |
			map(if type == "number" then "[]" else ".\(.)" end) | add] | unique[] | "key \($file) \(.)"' -- *.json
	} | LC_ALL=C sort -u
}
