#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# docs/reference.md lists exactly what the running module has.
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

readonly EVENTS=/sys/kernel/tracing/events/rdma_dca

# rows HEADING COLUMNS: the first COLUMNS cells of the tables in that section, without quotes.
rows() {
	awk -F ' *[|] *' -v heading="$1" -v columns="$2" '
		/^#/ { sub(/^#+ /, ""); inside = $0 == heading }
		inside && /^[|] `/ {
			line = $2
			for (i = 3; i <= columns + 1; i++) line = line " " $i
			gsub(/[`,]/, "", line)
			print line
		}' "$TOP/docs/reference.md"
}

# documents HEADING COLUMNS COMMAND...: COMMAND prints the rows that the section must have.
documents() {
	local actual

	actual=$("${@:3}" | sort)
	[[ -n $actual ]] || fail "the module shows nothing for '$1'"
	diff --label docs/reference.md --label 'the module' -u <(rows "$1" "$2" | sort) - <<<"$actual"
}

parameters() {
	local path

	for path in "$PARAMS"/*; do
		echo "${path##*/} $(<"$path") $(stat -c %A "$path" | sed 's/.*w.*/yes/; t; s/.*/no/')"
	done
}

tracepoints() {
	local path

	for path in "$EVENTS"/*/; do
		echo "$(basename "$path") $(grep -v common_ "$path/format" |
			sed -nE 's/^\s*field:[^;]* (\w+)(\[\w*\])?;.*/\1/p' | xargs)"
	done
}

debugfs_files() {
	(cd /sys/kernel/debug && find rdma_dca rdma_dca_test -type f -printf '%p 0%m\n') |
		sed -E 's|^rdma_dca/dca0/||; s|^dca/[0-9]+/|dca/<pid>/|'
}

qp_counters() {
	head -n 1 "$DEBUGFS/dca0/qp_counters" | xargs -n 1 | tail -n +3
}

stats_rows() {
	awk -F '[ :]+' 'NR > 1 { sub(/^ +/, ""); print $1 }' "$DEBUGFS/dca0/stats"
}

mstats_lines() {
	cut -d : -f 1 "$DEBUGFS/dca0/dca/kernel/mstats"
}

topology_local
hold_load dca0 --no-memory --qps 2 --messages 1
check "module parameters" documents 'Module parameters' 3 parameters
check "tracepoints and their fields" documents Tracepoints 2 tracepoints
check "debugfs files and their modes" documents 'debugfs files' 2 debugfs_files
check "rows of stats" documents 'Rows of stats' 1 stats_rows
check "lines of mstats" documents 'Lines of mstats' 1 mstats_lines
check "port counters" documents 'Port counters' 1 ls /sys/class/infiniband/dca0/ports/1/hw_counters
check "standard counters" documents 'Standard counters' 1 ls /sys/class/infiniband/dca0/ports/1/counters
check "QP counters" documents 'QP counters' 1 qp_counters
release_load
