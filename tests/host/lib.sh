# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the cases that run on the host and start guests of their own. They
# have the guest cases' assertions, and start in an empty directory, $WORK.

# shellcheck source=tests/vm/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/common.sh"
# shellcheck source=tests/guest/lib/assert.sh
. "$TOP/tests/guest/lib/assert.sh"

finish() {
	local status=$?

	((status != 0)) || ! has_failed || status=1
	rm -rf "$WORK"
	exit "$status"
}

unset MAKEFLAGS KERNEL T
WORK=$(mktemp -d)
cd "$WORK" || exit
set -E
trap finish EXIT
trap 'note_error $?' ERR
