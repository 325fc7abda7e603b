# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running "rdma-dca-stat capture" from scripts. Source it after lib.sh.
# tests/guest/capture/list_packets.cpp numbers the columns of a listing.

declare -gA CAPTURES

# start_capture NAME [OPTION...]: in the background, into $WORK/NAME.pcapng.
start_capture() {
	: >"$WORK/$1.log"
	rdma-dca-stat capture -w "$WORK/$1.pcapng" "${@:2}" 2>"$WORK/$1.log" &
	CAPTURES[$1]=$!
	wait_until 30 grep -q 'capturing on' "$WORK/$1.log"
}

# list_capture NAME: checks each packet and lists them in $WORK/NAME, with the
# number that the file calls missed in $MISSED.
list_capture() {
	list-packets <"$WORK/$1.pcapng" >"$WORK/$1"
	MISSED=$(sed -n '$s/^missed //p' "$WORK/$1")
	[[ -n $MISSED ]] || fail "the capture $1 has no end"
	sed -i '$d' "$WORK/$1"
}

# stop_capture NAME...: as Ctrl-C does, then list_capture.
stop_capture() {
	local name

	for name; do
		kill -INT "${CAPTURES[$name]}"
		wait "${CAPTURES[$name]}"
		list_capture "$name"
	done
}

# packets NAME [CONDITION]: how many lines of its listing awk finds to meet it.
packets() {
	awk "${2:-1} { n++ } END { print n + 0 }" "$WORK/$1"
}

# values NAME COLUMNS [CONDITION]: the distinct values of awk's COLUMNS, on one line.
values() {
	awk "${3:-1} { print $2 }" "$WORK/$1" | sort -uV | paste -sd ,
}

# sent DEVICE...: the packets that they have sent in all.
sent() {
	local device total=0

	for device; do
		total=$((total + $(counter "$device" tx_pkts)))
	done
	echo "$total"
}
