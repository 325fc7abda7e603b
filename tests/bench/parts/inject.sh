#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the hooks for injected faults cost the data path.

# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/../lib.sh"

# A few percent would drown in the host's drift from one load of the module to the next.
# So the writer shares its CPU with a plain loop of system calls, which drifts alike.
writes_per_1000_loops() {
	local loop writes loops

	taskset 1 dd if=/dev/zero of=/dev/null bs=1 2>/dev/null &
	loop=$!
	wait_until 30 is_writing "$loop"
	write_calls_per_second "$loop" 1 >"$WORK/loops" &
	writes=$(write_calls_per_second "$WRITER" 1)
	wait $!
	loops=$(<"$WORK/loops")
	echo $((writes * 1000 / loops))
}

# write_rate bare|cleared|armed: on a module that is loaded afresh. A bare one has
# no hooks. In the others a rule has been armed that selects nothing.
write_rate() {
	{
		[[ $1 != bare ]] || local MODULES=$MODULES-bare
		topology_local
		[[ $1 == bare ]] || rdma-dca-stat inject qp-error --comm nobody >/dev/null
		[[ $1 != cleared ]] || rdma-dca-stat inject clear >/dev/null
		start_endless_writer dca0
	} >&2
	writes_per_1000_loops
	teardown >&2
}

alternate "64 B WRITE rate: no rule, against a build without hooks" '' ">= 0.97" cleared bare write_rate
alternate "64 B WRITE rate: a rule armed, against none" '' "" armed cleared write_rate
