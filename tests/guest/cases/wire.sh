#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The rules that rxe does not keep, between two of our devices on a veth.
# kernels: 6.12 debug newest
# tags: heavy
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

topology_veth dca0 dca1
keep_order
verbs_suites dca0 dca1 4 '*Errors.*:Retries.*:States.*:AtomicWrite.*:*Rules.*:Multicast.*:Counters.*'
verbs_suites dca1 dca0 6 'Multicast.*:Uc/*'

survives_everything() {
	netem loss 2% duplicate 2% corrupt 1% delay 1ms reorder 90%
	verbs_workload dca0 dca1 4 "$RELIABLE_SUITES"
}
check "RC under loss, duplication, corruption and reordering at once" survives_everything
