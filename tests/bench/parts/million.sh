#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A million QPs in one process, beside ten thousand, on a clock that counts instructions.
# A soft lockup fails the guest.

# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/../lib.sh"

readonly STEPS=(Create Connect 'One message' List Summarise 'Find waits' 'Tear down')

# live QPS: prints the instructions that each step takes for one QP.
live() {
	local listing summing finding ending

	hold_load dca0 --no-memory --qps "$1" --size 64 --messages 1 --timeout 600
	assert_json "$REPORT" ".messages == $1"
	echo "  $1 QPs are connected and used" >&2
	listing=$(microseconds rdma-dca-stat qp)
	summing=$(microseconds rdma-dca-stat)
	finding=$(microseconds rdma-dca-stat stuck)
	rdma-dca-stat bundle "$WORK/bundle.tar.gz" >&2
	microseconds release_load >"$WORK/ending"
	ending=$(<"$WORK/ending")
	jq -c "[.create_seconds, .connect_seconds, .traffic_seconds, ($listing, $summing, $finding, $ending | . / 1e6)]
		| map(. * 1e9 / $1)" <<<"$REPORT"
}

topology_local dca0
# The kernel then reschedules only where it is asked to.
echo none >/sys/kernel/debug/sched/preempt
mend=$(rdma-dca-stat doctor --qps 1000000 | grep -o 'vm.max_map_count=[0-9]*' || true)
sysctl -q "$mend"

few=$(live 10000)
many=$(live 1000000)
for step in "${!STEPS[@]}"; do
	comparison "${STEPS[step]}" '' '<= 2' "[[$(jq ".[$step]" <<<"$many"),$(jq ".[$step]" <<<"$few")]]"
done
