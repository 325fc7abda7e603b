#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The run command, and mem --include-exited.
# kernels: 6.12
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/guest/lib/load.sh"
. "$TOP/tests/guest/lib/run.sh"

readonly LOAD=(rdma-dca-stat load --quiet --no-memory --qps 2 --messages 10)

children_and_orphans_are_followed_and_strangers_are_not() {
	mkfifo "$WORK/go" "$WORK/done"
	{ cat "$WORK/go" && leaker exit && : >"$WORK/done"; } &
	run 0 -- sh -c ': >"$0/go"; cat "$0/done"; leaker tidy; (sleep 0.3; setsid leaker exit) &' "$WORK"
	assert_json "$REPORT" '[.processes[].leaked] == [0, 7] and (.children_left_running | not)'
	assert_match "$OUTPUT" '^note leak: '
}

the_commands_own_failure_comes_first() {
	run 9 --fail-on leak -- sh -c 'leaker exit; exit 9'
	run 137 -- sh -c 'kill -KILL $$'
	run 127 -- no-such-program
	run 143 -- sh -c 'kill -TERM $PPID; exec sleep 60'
	run 0 --wait 10ms -- sh -c 'sleep 60 >/dev/null 2>&1 &'
	assert_json "$REPORT" .children_left_running
}

streams_stay_apart() {
	assert_eq "$(echo in | rdma-dca-stat run -- sh -c 'cat; echo "$1"' - '[a,b] --json' 2>/dev/null)" \
		$'in\n[a,b] --json'
	assert_json "$(rdma-dca-stat run --json -- echo noise 2>/dev/null)" '.command == ["echo", "noise"]'
	assert_status 3 bash -c 'exec 3> >(:); wait $!; rdma-dca-stat run -j --fail-on leak -- leaker exit >&3'
}

mistakes_are_refused_before_the_command_runs() {
	assert_status 2 rdma-dca-stat run --fail-on leaks -- touch "$WORK/ran"
	assert_status 1 rdma-dca-stat run --junit "$WORK/none/report.xml" -- touch "$WORK/ran"
	assert_fails 'only root' as_nobody rdma-dca-stat run -- touch "$WORK/ran"
	[[ ! -e $WORK/ran ]] || fail "the command ran"
}

qp_failures_come_with_reasons() {
	run 0 --fail-on qp-error -- "${LOAD[@]}" --flush 1
	assert_json "$REPORT" '.processes[0].peak_bytes >= 4096'

	rdma-dca-stat inject remote-access
	run 3 --fail-on qp-error,unfired-rule --junit "$WORK/report.xml" -- sh -c '"$@" --op write || true' - "${LOAD[@]}"
	assert_json "$REPORT" '.rules[0].fired == 1 and .processes[0].qp_errors == 2
		and [.qp_failures[].rule] == [.rules[0].id, .rules[0].id]'
	assert_match "$OUTPUT" '^FAIL qp-error: dca0 QP [0-9]+, rdma-dca-stat .*RDMA WRITE'
	assert_match "$(<"$WORK/report.xml")" '<testsuite .* tests="3" failures="1"'
}

a_rule_that_never_fires_is_a_finding() {
	rdma-dca-stat inject drop --comm somebody-else
	run 3 --fail-on unfired-rule -- leaker tidy
	assert_json "$REPORT" '[.findings[].kind] == ["unfired-rule"]'
	rdma-dca-stat inject clear
}

a_user_meets_the_memlock_limit() {
	ulimit -l 64
	run 0 -- leaker tidy
	run 1 --user nobody -- "${LOAD[@]}" --size 1M
	assert_match "$OUTPUT" memlock
	assert_eq "$(rdma-dca-stat run --user 65534 -- sh -c 'echo $USER; id -G; grep -E "^(Uid|CapPrm)" /proc/$$/status' 2>/dev/null | xargs)" \
		'nobody 65534 Uid: 65534 65534 65534 65534 CapPrm: 0000000000000000'
	assert_fails "there is no user 'no one'" rdma-dca-stat run --user 'no one' -- true
}

a_timeout_says_what_was_waiting() {
	rdma-dca-stat inject rnr --count 0 >/dev/null
	run 124 --timeout 8s --wait 100ms --markdown "$WORK/report.md" -- \
		sh -c 'trap "" TERM; setsid rping -s & "$@" --op send' - "${LOAD[@]}"
	rdma-dca-stat inject clear
	assert_json "$REPORT" '.timed_out and (.children_left_running | not)'
	assert_match "$OUTPUT" '^rping \(pid [0-9]+\) waits for an rdma_cm event$'
	assert_match "$OUTPUT" '^dca0 QP [0-9]+, rdma-dca-stat .*: SEND wr_id [0-9]+ has waited'
	assert_match "$(<"$WORK/report.md")" '^    rdma-dca-stat: sh timed out after '
	assert_status 1 pgrep rping
	run 0 --timeout 1m -- true
	assert_status 2 rdma-dca-stat run --timeout 0 -- true
}

# says TEXT COMMAND...: the command works, and besides the report it prints only that.
says() {
	assert_status 0 "${@:2}"
	assert_eq "$(sed '/^rdma-dca-stat: .* exited /,$d' <<<"$OUTPUT")" "$1"
}

the_library_upsets_no_program() {
	says preloaded rdma-dca-stat run -- bystander-asan
	assert_match "$OUTPUT" '^  comp_vector is 999'
	says preloaded rdma-dca-stat run -- env ASAN_OPTIONS=detect_leaks=0 bystander-asan
	says static rdma-dca-stat run -- busybox echo static

	install -m 4755 "$(command -v id)" "$WORK/id"
	says 0 rdma-dca-stat run --user nobody -- "$WORK/id" -u

	cp "$(ldd /bin/sh | grep -o '/[^ ]*/ld-[^ ]*')" /run/foreign-loader
	says alone rdma-dca-stat run -- bystander-foreign
	rm /run/foreign-loader
}

a_library_out_of_reach_is_done_without() {
	local tool=$WORK/private/bin/rdma-dca-stat

	install -D "$BIN/rdma-dca-stat" "$tool"
	says none "$tool" run -- sh -c 'echo ${LD_PRELOAD-none}'
	assert_fails 'there is no .*/librdma-dca-preload.so' "$tool" run --strict -- true

	install -D -t "$WORK/private/lib" "$BIN/../lib/librdma-dca-preload.so"
	chmod 700 "$WORK/private"
	says none "$tool" run --user nobody -- sh -c 'echo ${LD_PRELOAD-none}'
	says "$WORK/private/lib/librdma-dca-preload.so" "$tool" run -- sh -c 'echo $LD_PRELOAD'
}

mem_remembers() {
	local listed running

	hold_load dca0 --no-memory --qps 2 --messages 1
	listed=$(rdma-dca-stat mem --include-exited --json)
	running=$(rdma-dca-stat mem)
	release_load
	assert_json "$listed" ".processes[] | select(.pid == $HOLDER)
		| .state == \"running\" and .held_bytes > 0 and .peak_pinned_bytes > 0"
	assert_json "$listed" '[.processes[] | select(.command == "leaker")][0]
		| .state == "exited" and .held_bytes == null and .peak_pinned_bytes == 1048576'
	assert_match "$running" "^dca0 +$HOLDER "
	assert_no_match "$running" leaker
}

topology_local
check "children and orphans are followed" children_and_orphans_are_followed_and_strangers_are_not
check "the command's own failure comes first" the_commands_own_failure_comes_first
check "streams stay apart" streams_stay_apart
check "mistakes are refused before the command runs" mistakes_are_refused_before_the_command_runs
check "QP failures come with reasons" qp_failures_come_with_reasons
check "a rule that never fires is a finding" a_rule_that_never_fires_is_a_finding
check "a user meets the memlock limit" a_user_meets_the_memlock_limit
check "a time-out says what was waiting" a_timeout_says_what_was_waiting
check "the preloaded library upsets no program" the_library_upsets_no_program
check "a library that is missing or unreadable is done without" a_library_out_of_reach_is_done_without
check "mem remembers" mem_remembers
