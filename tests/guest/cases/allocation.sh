#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each allocation of creating, modifying, attaching and packing fails in turn.
# kernels: debug
# tags: core
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

topology_local
verbs_suites dca0 dca0 4 "$ALLOCATION_SUITES"
