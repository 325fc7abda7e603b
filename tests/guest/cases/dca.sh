#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Attaching, detaching, packing, pools and mappings.
# tags: core
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

topology_local
verbs_suites dca0 dca0 4 "$DCA_SUITES"

# With hardly a page to spare and none kept, ordinary work must not notice.
set_param dca_min_size 0
set_param dca_max_size "$(<"$PARAMS/dca_unit_size")"
set_param dca_idle_ms 0
check "traffic with the smallest pool and the fastest reclaimer" \
	verbs_workload dca0 dca0 4 "$RELIABLE_SUITES:Flushing.*:SharedReceive*:Datagrams.*"
