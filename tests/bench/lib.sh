# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by each part of the benchmark, in its guest. A part writes rows of
# JSON to standard output and nothing else.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../guest/lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

# comparison TITLE UNIT TARGET SAMPLES: each sample is [ours, the baseline's].
# TARGET bounds the ratio of the two, as in ">= 4" or "<= 1/20", or is empty.
comparison() {
	echo "  $1" >&2
	jq -nc --arg title "$1" --arg unit "$2" --arg target "$3" --argjson samples "$4" \
		'{kind: "comparison", $title, $unit, $target, $samples}'
}

# alternate TITLE UNIT TARGET OURS BASELINE COMMAND [ARG...]
# Runs "COMMAND SIDE ARG...", which prints a figure, for each side in turn. The
# side that goes first changes every round, so that drift favours neither.
alternate() {
	local sides=("$4" "$5") figures=() samples='' round side

	for ((round = 0; round < ${ROUNDS:-9}; round++)); do
		for side in $((round % 2)) $((1 - round % 2)); do
			figures[side]=$("$6" "${sides[side]}" "${@:7}")
		done
		samples+="${samples:+,}[${figures[0]},${figures[1]}]"
	done
	comparison "$1" "$2" "$3" "[$samples]"
}

# perftest_figure bandwidth|rate|latency: from a client's output, in bytes a
# second, messages a second, or the median in seconds.
perftest_figure() {
	awk -v figure="$1" '
		BEGIN { scale = figure == "bandwidth" ? 2 ^ 20 : figure == "rate" ? 1e6 : 1e-6 }
		$1 ~ /^[0-9]+$/ && NF >= 5 { value = $(figure == "bandwidth" ? 4 : 5) * scale }
		END { if (!value) exit 1; printf "%.9f\n", value }'
}

# microseconds COMMAND...: how long it takes.
microseconds() {
	local start=${EPOCHREALTIME/./}

	"$@" >/dev/null
	echo $((${EPOCHREALTIME/./} - start))
}

# start_endless_writer DEVICE: 64 B WRITEs from the process $WRITER on CPU 0, until teardown.
start_endless_writer() {
	local command=(ib_write_bw -F -d "$1" -x "$(gid_index "$1")" --size 64 --run_infinitely)

	"${command[@]}" >/dev/null 2>&1 &
	wait_until 30 is_listening "$1" 18515
	taskset 1 "${command[@]}" 127.0.0.1 >/dev/null 2>&1 &
	WRITER=$!
	wait_until 30 is_writing "$WRITER"
}

# count_write_calls NAME PID. A doorbell is one.
count_write_calls() {
	[[ $(<"/proc/$2/io") =~ syscw:\ ([0-9]+) ]]
	printf -v "$1" %s "${BASH_REMATCH[1]}"
}

is_writing() {
	local calls

	count_write_calls calls "$1"
	((calls > 10000))
}

# write_calls_per_second PID SECONDS
write_calls_per_second() {
	local before after start=${EPOCHREALTIME/./}

	count_write_calls before "$1"
	sleep "$2"
	count_write_calls after "$1"
	echo $(((after - before) * 1000000 / (${EPOCHREALTIME/./} - start)))
}

# Many short runs side by side stand drift better than a few long ones. They are counted
# and not timed: a timed run leaves out what is still in flight, which halves rxe's figure.
# shellcheck disable=SC2034
readonly LARGE=(--size 65536 --iters 500 --noPeak) SMALL=(--size 64 --iters 20000 --noPeak)

# Each QP takes two mappings.
sysctl -q vm.max_map_count=300000
