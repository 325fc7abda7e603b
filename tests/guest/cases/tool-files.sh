#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What rdma-dca-stat saves is for the user who asked alone.
# kernels: 6.12

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"

readonly CALLER=1234 STRANGER=1235
readonly SAVERS=('run -o FILE -- true' 'run --junit FILE -- true' 'trace --duration 0.1 --perfetto FILE'
	'dump qp -o FILE' 'snapshots -o FILE' 'bundle FILE')

# save STATUS FILE SAVER: as under sudo.
save() {
	# shellcheck disable=SC2086
	assert_status "$1" env SUDO_UID=$CALLER SUDO_GID=77 timeout 30 rdma-dca-stat ${3/FILE/$2}
}

files_are_the_callers() {
	local saver

	for saver in "${SAVERS[@]}"; do
		install -m 666 -o "$STRANGER" /dev/null "$WORK/out"
		save 0 "$WORK/out" "$saver"
		assert_eq "$(stat -c '%a %u %g' "$WORK/out")" "600 $CALLER 77" "the file of '$saver'"
	done
	assert_eq "$(tar -tvf "$WORK/out" | cut -c 1-10 | uniq)" -rw------- "the modes of the bundle's members"

	save 0 "$WORK/out" 'metrics -o FILE'
	assert_eq "$(stat -c '%a %u' "$WORK/out")" '644 0' 'what node_exporter reads'
}

only_the_callers_fifo_is_written() {
	local saver

	mkfifo -m 666 "$WORK/fifo"
	chown "$STRANGER" "$WORK/fifo"
	for saver in "${SAVERS[@]}"; do
		save 1 "$WORK/fifo" "$saver"
		assert_match "$OUTPUT" "is a FIFO of another user \(uid $STRANGER\)"
	done

	chown "$CALLER" "$WORK/fifo"
	cat "$WORK/fifo" >"$WORK/read" &
	save 0 "$WORK/fifo" "${SAVERS[0]}"
	wait $!
	assert_match "$(<"$WORK/read")" '"command":\["true"\]'
}

umask 022
topology_local
check "files are the caller's alone" files_are_the_callers
check "only the caller's FIFO is written" only_the_callers_fifo_is_written
