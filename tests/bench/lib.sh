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

	for ((round = 0; round < ${ROUNDS:-7}; round++)); do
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

# Many short runs side by side stand drift better than a few long ones.
# shellcheck disable=SC2034
readonly TIMED=(--duration 1 --margin 0)

# Each QP takes two mappings.
sysctl -q vm.max_map_count=300000
