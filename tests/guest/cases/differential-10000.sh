#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Enough random programs to meet every difference that docs/differences.md lists, and no other.
# kernels: 6.12
# tags: slow
# timeout: 1800
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/differential/lib.sh
. "$TOP/tests/guest/differential/lib.sh"

topology_differential
check '10,000 programs show every listed difference, and no other' \
	differential --first "$FIRST_PROGRAM" --count 10000 --every-rule rxe0 dca0
