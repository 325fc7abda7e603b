#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Open MPI's collectives over UCX, which is given no transport between ranks but dca0.
# tags: heavy stack
# kernels: 6.12 debug
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/stacks.sh
. "$TOP/tests/guest/lib/stacks.sh"

# Components that are not named are not loaded, which saves most of the time.
collectives() {
	assert_status 0 env UCX_TLS=rc_verbs,ud_verbs,self UCX_NET_DEVICES=dca0:1 HWLOC_PLUGINS_PATH="$WORK" \
		mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -n 3 \
		--mca plm isolated --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any \
		--mca btl self --mca osc ucx --mca coll basic,libnbc,self,tuned --mca mpi_yield_when_idle 1 \
		"$BIN/mpi-collectives"
	assert_eq "$(grep -c '^rank [0-2] of 3: verified$' <<<"$OUTPUT")" 3 "ranks that finished"
}

topology_local
check "broadcast, reductions, gather and all-to-all on three ranks" carries 3000000 collectives
