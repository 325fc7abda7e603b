#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# mpirun over four nodes, as docs/cluster.md shows it. UCX has no transport between ranks but RDMA.
# tags: heavy stack
# kernels: 6.12
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/cluster.sh
. "$TOP/tests/guest/lib/cluster.sh"

collectives() {
	local node

	assert_status 0 on_node 1 env UCX_TLS=rc_verbs,ud_verbs,self HWLOC_PLUGINS_PATH="$WORK" \
		mpirun.openmpi --allow-run-as-root --bind-to none --host node1,node2,node3,node4 \
		--mca plm_rsh_agent "$TOP/docs/example/node-shell.sh" -x UCX_TLS \
		--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any \
		--mca btl self --mca osc ucx --mca coll basic,libnbc,self,tuned --mca mpi_yield_when_idle 1 \
		"$BIN/mpi-collectives"
	assert_eq "$(grep -c '^rank [0-3] of 4: verified$' <<<"$OUTPUT")" 4 "ranks that finished"
	for node in 1 2 3 4; do
		assert_num "$(counter "dca-node$node" rx_bytes)" -ge 2400000 "bytes received by node $node"
	done
}

start_cluster 4
check "all-reduce and other collectives on four nodes" collectives
