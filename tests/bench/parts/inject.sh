#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the hooks for injected faults cost the data path.

# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/../lib.sh"

# write_rate bare|cleared|armed: on a module that is loaded afresh. A bare one has
# no hooks. In the others a rule has been armed that selects nothing.
write_rate() {
	{
		[[ $1 != bare ]] || local MODULES=$MODULES-bare
		topology_local
		[[ $1 == bare ]] || rdma-dca-stat inject qp-error --comm nobody >/dev/null
		[[ $1 != cleared ]] || rdma-dca-stat inject clear >/dev/null
		run_pair dca0 dca0 4 ib_write_bw --size 64 "${TIMED[@]}"
		teardown
	} >&2
	perftest_figure rate <"$WORK/client.log"
}

alternate "64 B WRITE rate: no rule, against a build without hooks" /s ">= 0.97" cleared bare write_rate
alternate "64 B WRITE rate: a rule armed, against none" /s "" armed cleared write_rate
