#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Threads on separate QPs take no lock in common.
# kernels: debug
# tags: core
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

topology_local
verbs_suites dca0 dca0 4 "$LOCK_SUITES"
