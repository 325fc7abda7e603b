#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage: manual_test.sh DIRECTORY TOOL: checks the completion and man page that the build made.
set -euo pipefail

# shellcheck source=/dev/null
. "$1/rdma-dca-stat.bash"

# completes EXPECTED WORD...: the last word is the one being typed.
completes() {
	COMP_WORDS=(rdma-dca-stat "${@:2}")
	COMP_CWORD=$(($# - 1))
	_rdma_dca_stat || true
	[[ ${COMPREPLY[*]} == "$1" ]] || { echo "'${*:2}' gives '${COMPREPLY[*]}', not '$1'" && exit 1; }
}

cd "$(dirname "$0")"
completes pool po
completes pool -d qp po
completes --json --j
completes --perfetto trace --perf
completes --debugfs --json qp --deb
completes detached qp --state det
completes detached qp --state = det
completes shape cluster sh
completes --delay cluster shape 2 --del
completes '' qp --limit ''
completes samples --debugfs sam
completes samples/traces/hns.txt trace -f samples/traces/h
completes manual_test.sh bundle manu

for command in $("$2" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p'); do
	grep -qx ".SS $command" "$1/rdma-dca-stat.1"
	"$2" "$command" --help | grep '^Examples:' >/dev/null
	checked=$command
done
[[ -n ${checked-} ]]
