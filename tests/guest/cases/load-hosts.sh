#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma-dca-stat load between two hosts, one with dca0 and one with stock rxe.
# timeout: 180
# tags: heavy
# kernels: 6.12

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

readonly PORT=18600

# between SERVER CLIENT FAMILY FILTER OPTION...: FILTER is true of the client's
# report, and the server agrees with it.
between() {
	local address counts='[.qps, .messages]'

	address=$(address_of "$1" "$3")
	client_server "$PORT" "$1" rdma-dca-stat load -jq --listen "$address" -- \
		"$2" rdma-dca-stat load -jq --no-memory --connect "$address" "${@:5}"
	assert_json "$(<"$WORK/client.log")" "$4"
	assert_eq "$(jq -c "$counts" "$WORK/server.log")" "$(jq -c "$counts" "$WORK/client.log")" served
}

# The server is left in $server.
start_server() {
	{ in_netns far "$@" rdma-dca-stat load -q --listen 10.1.0.2 2>"$WORK/server.log" || exit; } &
	server=$!
	wait_until 30 is_listening dca0 "$PORT"
}

# server_fails_with REGEX
server_fails_with() {
	local status=0

	wait "$server" || status=$?
	assert_eq "$status" 1 "the server's status"
	assert_match "$(<"$WORK/server.log")" "$1"
}

failure_on_the_server() {
	start_server prlimit --memlock=262144 setpriv --reuid nobody
	assert_fails 'on the server: .*memlock' load rxe0 --connect 10.1.0.2 --size 64k
	server_fails_with memlock
}

# Even with nothing left, it must take the connection to say so.
server_out_of_memory() {
	sed -E 's/^(MemAvailable| *count):.*/\1: 0/' /proc/meminfo /proc/zoneinfo >"$WORK/figures"
	# shellcheck disable=SC2016
	start_server unshare --mount sh -c 'mount -B "$0" /proc/meminfo && mount -B "$0" /proc/zoneinfo && exec "$@"' \
		"$WORK/figures"
	assert_fails 'on the server: .*more memory than' load rxe0 --connect 10.1.0.2
	server_fails_with 'more memory than'
}

killed_client() {
	start_server
	hold_load rxe0 --no-memory --connect 10.1.0.2 --qps 2 --busy 0
	kill -KILL "$HOLDER"
	server_fails_with peer
}

topology_veth
everything=(--op "send,write,read,fetch-add,compare-swap" --min-size 0 --size 8k --messages 10)

check "dca0 to rxe0" between rxe0 dca0 4 '.messages == 700' --qps 70 "${everything[@]}"
check "rxe0 to dca0, IPv6, from three processes" between dca0 rxe0 6 '.messages == 200' \
	--qps 20 --processes 3 "${everything[@]}"
check SRQ between dca0 rxe0 4 '.messages == 200' --srq --qps 10 --messages 20
check UD between dca0 rxe0 4 '.messages == 80 and .lost == 0' --transport ud --qps 4 --messages 20
check "no server" assert_fails 'load --listen' load dca0 --connect 10.1.0.1
check "a failure on the server reaches the client" failure_on_the_server
check "so does its want of memory" server_out_of_memory
check "the server outlives no client" killed_client
netem loss 2%
check "2% loss" between rxe0 dca0 4 '.messages == 100' --qps 10 "${everything[@]}"
