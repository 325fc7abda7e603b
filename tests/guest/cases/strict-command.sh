#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What run --strict reports and where, suppressions, --like, and the module's parameter.
# kernels: 6.12
# timeout: 240
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/guest/lib/load.sh"
. "$TOP/tests/guest/lib/run.sh"

topology_local
readonly BUG=(gallery-O2 dca0 "$(gid_index dca0)" bug) GATE=(--strict --fail-on misuse)

findings_reach_junit_why_and_bundles() {
	local named='posted in reused_send \(buffers.c:[0-9]+\)'

	cp "$BIN/gallery-O2" "$WORK/app"
	run 3 "${GATE[@]}" --user nobody --junit "$WORK/junit.xml" -- "$WORK/app" "${BUG[@]:1}" reused_send
	assert_match "$OUTPUT" "^rdma-dca-stat: strict mode, seed $(jq .seed <<<"$REPORT")\$"
	assert_match "$OUTPUT" '^FAIL misuse: buffer-modified: dca0 QP [0-9]+, reused_send .* RDMA WRITE wr_id 1 '
	assert_match "$(<"$WORK/junit.xml")" "$named"
	assert_match "$(rdma-dca-stat why --comm reused_send)" "$named"

	rdma-dca-stat bundle "$WORK/bundle.tar.gz"
	touch -d yesterday "$WORK/app"
	assert_match "$(rdma-dca-stat why --comm reused_send)" 'posted in app\+0x'
	assert_match "$(rdma-dca-stat why --from "$WORK/bundle.tar.gz")" "$named"
}

leaks_and_failed_requests_have_their_lines() {
	run 3 --fail-on leak -- env -u LD_PRELOAD "${BUG[@]}" polls_late
	assert_match "$OUTPUT" '^  QP [0-9]+$'

	rdma-dca-stat inject remote-access --opcode write --wr-id 5
	run 1 --strict -- "${BUG[@]}" small_cq
	rdma-dca-stat inject clear
	assert_match "$OUTPUT" '^  MR 0x[0-9a-f]+, created in create_end \(rig.c:[0-9]+\)'
	assert_json "$REPORT" '.qp_failures | any(.function == "small_cq" and (.explanation | test("WRITE wr_id 5 ")))'
}

a_stripped_program_gets_its_finding() {
	strip -o "$WORK/stripped" "$BIN/gallery-O2"
	run 3 "${GATE[@]}" -- "$WORK/stripped" "${BUG[@]:1}" cleared_receive
	assert_json "$REPORT" '[.misuse[] | [.kind, .line]] == [["buffer-modified", null]]'
}

suppressions_go_by_kind_and_function() {
	printf '\xef\xbb\xbf# known\r\nsq-overflow  polls_*  # until it is mended\r\ncq-overflow other\r\n' >"$WORK/known"
	run 0 "${GATE[@]}" --suppress "$WORK/known" -- "${BUG[@]}" polls_late
	assert_json "$REPORT" '.misuse == [] and [.suppressed[].kind] == ["sq-overflow"]'
	run 3 "${GATE[@]}" --suppress "$WORK/known" -- "${BUG[@]}" small_cq
	echo 'overflow main' >"$WORK/known"
	assert_fails "known:1: 'overflow' is no kind" rdma-dca-stat run --strict --suppress "$WORK/known" -- true
}

what_was_not_checked_does_not_pass() {
	run 3 "${GATE[@]}" -- true
	run 3 "${GATE[@]}" -- env -u LD_PRELOAD "${BUG[@]}" reused_send
	assert_json "$REPORT" '[.misuse[].kind] == ["buffer-modified"] and (.unchecked | length) == 1'
	run 3 "${GATE[@]}" -- mishaps dca0 "$(gid_index dca0)" hoard
	assert_match "$OUTPUT" '^FAIL misuse: unchecked: .* lost track of some requests'
}

# A container that has read its files stands at its limit.
a_full_cgroup_is_checked() {
	local group=/sys/fs/cgroup/full

	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$group"
	echo 20M >"$group/memory.max"
	modprobe brd rd_nr=1 rd_size=40000
	run 0 "${GATE[@]}" -- sh -c 'echo 0 >"$0/cgroup.procs"; cat >/dev/null; exec "$@"' "$group" \
		rdma-dca-stat load -q --no-memory --srq --depth 8192 --size 64 --messages 1 </dev/ram0
	assert_num "$(awk '$1 == "max" { print $2 }' "$group/memory.events")" -gt 0 'charges that met the limit'
	rmdir "$group"
	rmmod brd
}

only_the_command_is_strict() {
	mkfifo "$WORK/go" "$WORK/done"
	{ cat "$WORK/go" && "${BUG[@]}" early_look >"$WORK/done"; } &
	run 0 --strict -- sh -c ': >"$0/go"; cat "$0/done"' "$WORK"
	assert_match "$OUTPUT" '^early_look works$'
}

a_plain_run_changes_nothing() {
	run 0 -- "${BUG[@]}" many_receives
	assert_match "$OUTPUT" '^  QP [0-9]+, created in create_end \(rig.c:[0-9]+\)'
	run 3 "${GATE[@]}" -- rdma-dca-stat run -- "${BUG[@]}" many_receives
	assert_json "$REPORT" '[.misuse[].kind] == ["over-limit"]'
}

a_seed_fixes_the_order_of_completions() {
	local orders=() seed

	for seed in 1 1 2 3; do
		run 0 --strict --seed "$seed" -- completion-order dca0 "$(gid_index dca0)"
		orders+=("$(grep '^order' <<<"$OUTPUT")")
	done
	assert_eq "${orders[0]}" "${orders[1]}"
	assert_eq "$(printf '%s\n' "${orders[@]}" | sort -u | wc -l)" 3 'orders'
}

like_a_nic() {
	local actor=(cm-actor refusals "$(address_of dca0)" 7000) nic

	run 0 --like irdma -- "${actor[@]}"
	assert_match "$OUTPUT" '^max_sge 13 max_srq 0, and 14 SGEs are refused$'
	assert_match "$OUTPUT" '^  max_inline_data is 600, and the limit is 101$'
	printf 'max_send_sge = 20\nmax_recv_sge: 0x10\n' >"$WORK/mine"
	run 0 --like "$WORK/mine" -- "${actor[@]}"
	assert_match "$OUTPUT" '^max_sge 16 max_srq 1, and 14 SGEs are granted$'
	assert_fails 'has no on-demand paging' rdma-dca-stat run --like hns -- rdma-dca-stat load --on-demand
	assert_fails 'neither a known NIC nor a file' rdma-dca-stat run --like mlx9 -- true
	for nic in "$TOP"/userspace/sources/nics/*.conf; do
		run 0 --like "$(basename "$nic" .conf)" -- true
	done
}

the_parameter_makes_everybody_strict() {
	set_param strict 1
	assert_status 1 "${BUG[@]}" forwarded_read
	set_param strict 0
	assert_match "$(rdma-dca-stat why --comm forwarded_read)" '^missing-fence: dca0 QP '
	assert_status 0 "${BUG[@]}" forwarded_read
}

a_kernel_user_works() {
	set_param strict 1
	assert_status 0 load_test_module kernel_user device=dca0 gid_index="$(gid_index dca0)" test=storage_request
	rmmod kernel_user
	set_param strict 0
}

check 'findings reach JUnit, why and bundles' findings_reach_junit_why_and_bundles
check 'leaks and failed requests have their lines' leaks_and_failed_requests_have_their_lines
check 'a stripped program gets its finding' a_stripped_program_gets_its_finding
check 'suppressions go by kind and function' suppressions_go_by_kind_and_function
check 'what was not checked does not pass' what_was_not_checked_does_not_pass
check 'a cgroup that is full of file pages is checked' a_full_cgroup_is_checked
check 'only the command is strict' only_the_command_is_strict
check 'a plain run changes nothing, also inside a strict one' a_plain_run_changes_nothing
check 'a seed fixes the order of completions' a_seed_fixes_the_order_of_completions
check '--like applies the limits of a NIC, or of a file' like_a_nic
check 'the parameter makes everybody strict' the_parameter_makes_everybody_strict
check 'a kernel user works in strict mode' a_kernel_user_works
