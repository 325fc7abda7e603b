#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage: user-command.sh TIMEOUT COUNT [NAME=VALUE]... {COMMAND... | --shell 'ROWS COLUMNS'}
#
# The guest's half of tests/vm/run. COUNT says how many assignments follow.

. "$(dirname "$0")/lib.sh"

limit=$1
environment=("${@:3:$2}")
shift $((2 + $2))

save_evidence() {
	timeout 30 rdma-dca-stat why >"$GUEST_OUT/why.txt" 2>&1 || true
	timeout 30 rdma-dca-stat stuck >"$GUEST_OUT/stuck.txt" 2>&1 || true
	timeout 60 rdma-dca-stat bundle "$GUEST_OUT/bundle.tar.gz" >&2 || true
}

run_shell() {
	stty rows "${1% *}" columns "${1#* }"
	echo "dca0 is up at $DCA_ADDRESS, GID index $DCA_GID_INDEX. Try rdma-dca-stat; exit ends the guest."
	env -- "${environment[@]}" TMOUT="$limit" PS1='guest:\w# ' bash --norc -i || true
}

# A command that overruns is examined while it still runs; teardown then ends it.
run_command() {
	local command timer first status=0

	# With job control, a background command keeps SIGINT and SIGQUIT.
	set -m
	env -- "${environment[@]}" "$@" &
	command=$!
	set +m
	sleep "$limit" &
	timer=$!
	wait -n -p first "$command" "$timer" || status=$?
	[[ ${first-} != "$timer" ]] || status=124
	((status == 0)) || save_evidence
	exit "$status"
}

rm -f "$GUEST_OUT"/{why.txt,stuck.txt,bundle.tar.gz}
topology_local
DCA_ADDRESS=$(address_of dca0)
DCA_GID_INDEX=$(gid_index dca0)
export DCA_ADDRESS DCA_GID_INDEX

if [[ $1 == --shell ]]; then
	run_shell "$2"
else
	run_command "$@"
fi
