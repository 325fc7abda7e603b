# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running "rdma-dca-stat load" from scripts. Source it after lib.sh.

# load DEVICE [OPTION...]: one run on DEVICE; prints the report as JSON.
load() {
	on "$1" rdma-dca-stat load --json --quiet --device "$@"
}

# assert_json DOCUMENT FILTER: jq finds FILTER true.
assert_json() {
	[[ $(jq "$2" <<<"$1") == true ]] || fail "not true: $2"$'\n'"of: $1"
}

# hold_load DEVICE [OPTION...]: a run in the background that keeps its QPs until
# release_load. Returns once it has reported, with the report in $REPORT and its
# process in $HOLDER.
hold_load() {
	rm -f "$WORK/report"
	mkfifo "$WORK/report"
	rdma-dca-stat load --json --quiet --hold 3600 --device "$@" >"$WORK/report" &
	HOLDER=$!
	# shellcheck disable=SC2034
	read -r REPORT <"$WORK/report"
}

release_load() {
	kill "$HOLDER"
	wait "$HOLDER"
}

# pool_figure DEVICE PID NAME: a line of that process's mstats, without its unit.
pool_figure() {
	local name value

	while read -r name value _; do
		[[ $name != "$3:" ]] || echo "$value"
	done <"$DEBUGFS/$1/dca/$2/mstats"
}

# is_drained DEVICE PID: no ring of that process holds a page.
is_drained() {
	[[ $(pool_figure "$1" "$2" Active) == 0 ]]
}
