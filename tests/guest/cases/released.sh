#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The commands, flags, statuses, JSON keys, parameters, events, files and symbols of a release.
# timeout: 240
# kernels: 6.12
# tags: heavy
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/released/lib.sh
. "$TOP/tests/released/lib.sh"

readonly RELEASE=$TOP/tests/released/1.0.0

# still_has KIND: every such line of names.txt.
still_has() {
	grep "^$1 " "$RELEASE/names.txt" >"$WORK/promised"
	assert_eq "$(LC_ALL=C comm -23 "$WORK/promised" "$WORK/names")" '' 'what has gone'
}

set_scene
run_commands
survey >"$WORK/names"
for kind in counter event file key metric parameter stats symbol; do
	check "no $kind has gone" still_has "$kind"
done
