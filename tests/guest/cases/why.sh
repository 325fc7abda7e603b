#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# why and stuck name each cause, on one device and across a wire between two.
# kernels: 6.12 debug newest
# timeout: 240
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

bundle_gives_the_same_answer() {
	local causes='[.failures[] | [.device, .qpn, .cause, .summary, .details]]'

	rdma-dca-stat bundle "$WORK/bundle.tar.gz" >/dev/null
	rdma-dca-stat why -j -n 99 | jq "$causes" >"$WORK/live"
	teardown
	assert_eq "$(rdma-dca-stat --from "$WORK/bundle.tar.gz" why -j -n 99 | jq "$causes")" "$(<"$WORK/live")"
	assert_match "$(<"$WORK/live")" '"no_such_qp"'
	assert_match "$(rdma-dca-stat --from "$WORK/bundle.tar.gz" stuck)" '^Nothing has waited'
	assert_match "$(rdma-dca-stat --from "$WORK/bundle.tar.gz" dump FULL_QPC 1)" 'type +GSI'
}

requested_moves_take_one_line() {
	local summed='Programs asked for 12 moves to the error state, which is no failure'
	local load=(rdma-dca-stat load -q -d dca0 --no-memory --messages 1)

	"${load[@]}" --qps 12 --flush 12 >/dev/null
	assert_eq "$(rdma-dca-stat why | cut -d ';' -f 1)" "No failure is on record."$'\n'"$summed"

	rdma-dca-stat inject remote-access >/dev/null
	assert_status 1 "${load[@]}" --qps 2
	"${load[@]}" --qps 12 --flush 12 >/dev/null
	assert_status 0 rdma-dca-stat why
	assert_match "${OUTPUT%%$'\n'*}" 'RDMA WRITE wr_id [0-9]+ was refused'
	assert_eq "$(tail -n +5 <<<"$OUTPUT" | cut -d ';' -f 1)" "${summed/12/24}"
}

# Whether the provider has the fault depends on its release.
names_an_overpolled_cq() {
	verbs_workload dca0 dca0 4 '*.SurviveTheManualsPollingLoop'
	assert_eq "$(rdma-dca-stat why 2>&1 | awk '/ibv_next_poll/ { n++ } END { print n + 0 }')" \
		$(($(counter dca0 cq_overpolls) > 0))
}

# Contexts are read 4,096 at a time.
finds_a_wait_behind_many_qps() {
	hold_load dca0 --no-memory --qps 4200 --depth 2 --busy 0 -t 0.01
	verbs_workload dca0 dca0 4 Stuck.SendInADrainedQp
	release_load
}

topology_veth dca0 dca1
check "requested moves to ERR take one line" requested_moves_take_one_line
verbs_suites dca0 dca0 4 "$WHY_SUITES"
verbs_suites dca0 dca1 4 "$WHY_SUITES"
check "a CQ that was polled past its end is named" names_an_overpolled_cq
[[ $GUEST_KERNEL == debug ]] || check "stuck finds a wait behind many QPs" finds_a_wait_behind_many_qps
check "a bundle gives the same answer with no module" bundle_gives_the_same_answer
