#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The layout of the debugfs files, column for column, beside a stock program.
# kernels: 6.12 debug newest
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"

files=$DEBUGFS/dca0

# laid_out FILE FORMAT: printing each line's words with FORMAT gives it back.
laid_out() {
	local line words

	while IFS= read -r line; do
		read -ra words <<<"$line"
		# shellcheck disable=SC2059
		assert_eq "${line%"${line##*[! ]}"}" "$(printf "$2" "${words[@]}")" "a line of $1"
	done <"$files/$1"
}

# table FILE FORMAT HEADINGS ROW-REGEX...
table() {
	local text regex

	laid_out "$1" "$2"
	text=$(awk '{ $1 = $1; print }' "$files/$1")
	assert_eq "${text%%$'\n'*}" "$3" "the heading of $1"
	for regex in "${@:4}"; do
		assert_match "$text" "^$regex\$"
	done
}

mstats() {
	local name value

	assert_eq "$(head -n 10 "$files/dca/$1/mstats" | cut -d: -f1 | xargs)" \
		'Loading Total Free Active Locked Dirty Clean Unit Max Min'
	for name in Loading:'[0-9]+\.[0-9]{2}' {Total,Free,Active,Locked}:'[0-9]+ kB' \
		{Dirty,Clean}:'[0-9]+ Blocks' Unit:65536 Max:0 Min:262144; do
		value=${name#*:}
		assert_match "$(<"$files/dca/$1/mstats")" "^$(printf '%-22s' "${name%%:*}:") $value\$"
	done
}

stats() {
	table stats '%10s %10s %10s %10s %10s' 'Object: Total Current Max Fail' 'PDID: [0-9]+ 2 [0-9]+ 0'
	assert_eq "$(sed -n '2,8p' "$files/stats" | cut -d: -f1 | xargs)" \
		'PDID QID SRQS TPTMEM PBLMEM RQTMEM OCQPMEM'
}

# Kernel lockdown lets only read-only files be opened.
reports_are_read_only() {
	local modes

	modes=$(find "$files"/{dca,stats,qp_states,qp_counters} -type f -printf '%M %p\n')
	assert_match "$modes" "/dca/$pid/mstats\$"
	assert_no_match "$modes" '^[^ ]*w'
}

no_kernel_address() {
	local text

	text=$(find "$files"/{dca,stats,qp_states,qp_counters} -type f -exec cat {} +)
	assert_match "$text" '^1 .* kernel '
	assert_no_match "$text" 'ffff[0-9a-f]{12}'
}

directory_goes_with_the_process() {
	test -d "$files/dca/$pid"
	kill "$pid"
	wait_until 10 test ! -e "$files/dca/$pid"
}

# An empty pool's loading is not a division by zero.
empty_pool() {
	set_param dca_min_size 0
	set_param dca_idle_ms 0
	wait_until 10 grep -qE "^$pid +0 +0 +0 +0\.00 *\$" "$files/dca/pool"
}

load_module dca_idle_ms=3600000
topology_local
# It posts its receives and waits for a client.
ibv_rc_pingpong -d dca0 -g 0 >/dev/null &
pid=$!
wait_until 30 is_listening dca0 18515

check "dca/pool" table dca/pool '%-10s %-16s %-16s %-16s %s' 'PID Total(kB) Free(kB) Clean(BLK) Loading' \
	{kernel,"$pid"}'( [0-9]+){3} [0-9]+\.[0-9]{2}'
check "dca/qp" table dca/qp '%-10s %-10s %-10s %s' 'QPN Size(kB) PID State' \
	'1 [0-9]+ kernel stable' "[0-9]+ [0-9]+ $pid attached-1"
check "dca/PID/qp" table "dca/$pid/qp" '%-10s %-10s %-10s %-10s %s' 'QPN Total(kB) SQ(kB) SGE(kB) RQ(kB)' \
	'[0-9]+ 32 0 0 32'
check "dca/kernel/qp" table dca/kernel/qp '%-10s %-10s %-10s %-10s %s' 'QPN Total(kB) SQ(kB) SGE(kB) RQ(kB)' \
	'1 [0-9]+ [0-9]+ 0 [0-9]+'
check "qp_states" table qp_states '%-10s %-10s %-5s %-6s %-10s %s' 'QPN PID Type State Peer MTU' \
	'1 kernel GSI RTS 0 0' "[0-9]+ $pid RC INIT 0 0"
check "dca/PID/mstats" mstats "$pid"
check "dca/kernel/mstats" mstats kernel
check "stats" stats
check "files that only report are read-only" reports_are_read_only
check "no file shows a kernel address" no_kernel_address
check "an empty pool" empty_pool
check "a process's directory goes with it" directory_goes_with_the_process
