#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Rings of a million requests, and messages of 2 GB.
# kernels: 6.12 newest
# tags: heavy
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

export DCA_TEST_PATIENCE=60
topology_local
verbs_suites dca0 dca0 4 "$EXTREME_SUITES"
