#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma-dca-stat's reading commands, checked against the kernel's own files.
# timeout: 240
# kernels: 6.12

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

json() {
	rdma-dca-stat --json "$@"
}

# Under emulation jq takes a second to start, so a single value is matched as text.
json_has() {
	local output

	output=$(json "${@:2}")
	assert_match "$output" "$1"
}

no_module() {
	local command

	for command in summary trace metrics; do
		assert_status 1 rdma-dca-stat "$command"
		assert_match "$OUTPUT" 'the rdma_dca module is not loaded'
		assert_match "$OUTPUT" 'modprobe rdma_dca'
	done
}

no_device() {
	assert_status 1 rdma-dca-stat pool
	assert_match "$OUTPUT" 'rdma link add dca0 type dca'
}

no_debugfs() {
	assert_status 1 unshare --mount sh -c 'umount -l /sys/kernel/debug && rdma-dca-stat pool'
	assert_match "$OUTPUT" 'debugfs is not mounted'
	assert_status 0 unshare --mount sh -ec \
		"umount -l /sys/kernel/debug; mount -t debugfs none /mnt; rdma-dca-stat pool"
	assert_match "$OUTPUT" "^dca0 +$HOLDER "
}

no_root() {
	assert_status 1 as_nobody rdma-dca-stat mem
	assert_match "$OUTPUT" 'no permission to read debugfs'
	assert_status 1 as_nobody rdma-dca-stat trace
	assert_match "$OUTPUT" 'no permission to use tracefs'
	assert_status 0 as_nobody rdma-dca-stat qp -d dca0
	assert_match "$OUTPUT" "^dca0 +[0-9]+ +$HOLDER +rdma-dca-stat +RC +RTS$"
	assert_match "$OUTPUT" 'Run as root'
}

summary() {
	assert_status 0 rdma-dca-stat
	assert_match "$OUTPUT" '^dca0: rdma_dca, port 1 ACTIVE on dummy-dca0$'
	assert_match "$OUTPUT" '^rxe0: rdma_rxe, port 1 ACTIVE on dummy-rxe0$'
	assert_match "$OUTPUT" 'held for .* of rings, .* saved'
	json_has '"qps":16,"qps_by_state":\{"attached":0,"detached":16,"stable":0\}' -d dca0 -p "$HOLDER"
}

tables_agree_with_debugfs() {
	local size cqs

	size=$(awk -v pid="$HOLDER" '$3 == pid { sum += $2 } END { print sum }' "$DEBUGFS/dca0/dca/qp")
	json_has "\"total_bytes\":$(($(pool_figure dca0 "$HOLDER" Total) * 1024))," pool -p "$HOLDER"
	assert_json "$(json qp -p "$HOLDER")" ".qps | (map(.size_bytes) | add) == $size * 1024 and
		all(.type == \"RC\" and .verbs_state == \"RTS\" and .held_bytes == 0 and .peer_qpn > 1)"
	cqs=$(json mem --include-exited -p "$HOLDER" | jq '.processes[0].peak_cq_bytes')
	json_has "\"rings_bytes\":$((size * 1024 + cqs)),.*\"peak_bytes\":[1-9].*\"packed_bytes\":[1-9]" mem -p "$HOLDER"
}

counters() {
	local qpn

	json_has "\"name\":\"tx_bytes\",\"value\":$(counter dca0 tx_bytes)\}" counters -d dca0
	assert_json "$(json counters -p "$HOLDER")" '.qps | map(.send_wrs) | add == 64'
	qpn=$(awk -v pid="$HOLDER" '$3 == pid { print $1; exit }' "$DEBUGFS/dca0/dca/qp")
	json_has "^\{\"qps\":\[\{[^{]*\"qpn\":$qpn,[^{]*\"tx_pkts\":[1-9][^{]*$" counters -d dca0 --qp "$qpn"
}

stats_and_reset() {
	local current max

	load dca0 --no-memory --qps 8 --busy 0 -t 0.01 >/dev/null
	read -r _ _ _ current max _ < <(rdma-dca-stat stats -d dca0 --object QID | tail -n 1)
	assert_num "$max" -ge $((current + 8)) 'the most QIDs'
	json_has "\"object\":\"QID\",\"total\":[0-9]+,\"current\":$current,\"max\":$current," stats -d dca0 --reset
}

other_driver() {
	hold_load rxe0 --no-memory --qps 2 --messages 1
	assert_json "$(json qp -p "$HOLDER")" '.qps | length == 2 and
		all(.device == "rxe0" and .verbs_state == "RTS" and .size_bytes == null)'
	json_has '"object":"qp","total":null,"current":3,' stats -d rxe0
	json_has '"name":"sent_pkts","value":[1-9]' counters -d rxe0
	assert_fails 'no DCA pools for rxe0' rdma-dca-stat pool -d rxe0
	release_load
}

# owner_shown DEVICE main|thread REGEX: as nobody sees it; PID stands for the right one.
owner_shown() {
	local qpn maker

	mkfifo "$WORK/qpn"
	qp-by-thread "$1" "$2" >"$WORK/qpn" &
	maker=$!
	read -r qpn <"$WORK/qpn"
	rm "$WORK/qpn"
	assert_status 0 as_nobody rdma-dca-stat qp -j -d "$1" --qp "1,$qpn"
	assert_match "$OUTPUT" "\"qpn\":1,\"pid\":0,.*\"qpn\":$qpn,\"pid\":${3/PID/$maker},"
	kill "$maker"
}

drivers_under_other_descriptions() {
	echo -n 'host rxe0' >/sys/class/infiniband/rxe0/node_desc
	assert_status 0 as_nobody rdma-dca-stat
	assert_match "$OUTPUT" '^dca0: rdma_dca, '
	assert_match "$OUTPUT" '^rxe0: rdma_rxe, '
}

copied_folder() {
	mkdir "$WORK/copy"
	assert_status 0 cp -r "$DEBUGFS" "${DEBUGFS}_test" "$WORK/copy"
	assert_eq "$OUTPUT" '' 'what cp says'
	assert_eq "$(json pool --debugfs "$WORK/copy" -p "$HOLDER")" "$(json pool -p "$HOLDER")"
	assert_status 1 rdma-dca-stat stuck --debugfs "$WORK/copy"
	assert_match "$OUTPUT" 'A copy of debugfs has no contexts'
	assert_no_match "$OUTPUT" 'Nothing has waited'
}

dump_by_short_name() {
	assert_match "$(rdma-dca-stat dump qp 1 -d dca0)" 'type +GSI'
	assert_fails 'dump menu' rdma-dca-stat dump queue 1
}

odd_process_name() {
	local name=$'a "b"\\\e[2J\n\xff'

	ln -s "$BIN/rdma-dca-stat" "$WORK/$name"
	"$WORK/$name" load -q -d dca0 --no-memory --qps 2 --messages 1 --hold 600 >"$WORK/odd" &
	wait_until 30 test -s "$WORK/odd"
	assert_json "$(json pool -p $!)" '.pools[0].command == "a \"b\"\\\u001b[2J\n\ufffd"'
	assert_match "$(rdma-dca-stat qp -p $!)" 'a "b"\\\\x1b\[2J\\x0a\\xff'
	rdma-dca-stat metrics -o "$WORK/dca.prom"
	kill $!
	wait $!
}

metrics() {
	promtool check metrics <"$WORK/dca.prom"
	assert_match "$(<"$WORK/dca.prom")" '^rdma_dca_port_bytes_total\{device="dca0",port="1",direction="tx"\} [1-9]'
	assert_match "$(<"$WORK/dca.prom")" '^rdma_dca_qps\{device="rxe0",state="RTS"\} 1$'
}

bundle() {
	local command

	echo 'dca0: a line to keep' >/dev/kmsg
	echo 'a broadcast to each processor' >/dev/kmsg
	rdma-dca-stat bundle --trace 0.1 "$WORK/b.tar.gz"
	for command in qp pool mem stats counters 'counters --qp all'; do
		# shellcheck disable=SC2086
		assert_eq "$(json $command --from "$WORK/b.tar.gz")" "$(json $command)" "$command"
	done
	assert_match "$(json doctor --from "$WORK/b.tar.gz" || true)" '"check":"gid","device":"dca0","verdict":"ok"'
	json_has '"lost_events":0,' trace --summary --from "$WORK/b.tar.gz"
	assert_match "$(tar -xOf "$WORK/b.tar.gz" kernel.log)" 'dca0: a line to keep'
	assert_no_match "$(tar -xOf "$WORK/b.tar.gz" kernel.log)" broadcast
	assert_eq "$(tar -xOf "$WORK/b.tar.gz" parameters/dca_idle_ms)" 100
}

processes_come_and_go() {
	local watcher

	rdma-dca-stat top --json --interval 50ms >"$WORK/samples" 2>"$WORK/complaints" &
	watcher=$!
	wait_until 20 test -s "$WORK/samples"
	load dca0 --no-memory --qps 64 --processes 8 --messages 1 --hold 0.2 >/dev/null
	kill "$watcher"
	wait "$watcher"
	assert_eq "$(<"$WORK/complaints")" '' 'standard error'
	assert_match "$(tail -n 1 "$WORK/samples")" "\"processes\":.*\"pid\":$HOLDER,"
}

check 'no module' no_module
load_module dca_idle_ms=100
check 'no device' no_device
topology_local dca0 rxe0
hold_load dca0 --no-memory --qps 16 --op send --messages 4
wait_until 10 is_drained dca0 "$HOLDER"
check 'no debugfs' no_debugfs
check 'no root' no_root
check summary summary
check 'tables agree with debugfs' tables_agree_with_debugfs
check counters counters
check bundle bundle
check 'stats and their reset' stats_and_reset
check 'stock rxe' other_driver
check 'a QP whose thread has ended' owner_shown dca0 main PID
check 'the same on rxe' owner_shown rxe0 main PID
check 'a QP whose owner cannot be told' owner_shown rxe0 thread null
check 'a rewritten node_desc' drivers_under_other_descriptions
check 'a copied folder' copied_folder
check 'dump by a short name' dump_by_short_name
check 'an odd process name' odd_process_name
check metrics metrics
check 'processes come and go' processes_come_and_go
