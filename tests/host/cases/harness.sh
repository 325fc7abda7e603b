#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The harness tells the truth: whatever goes wrong in a guest fails the run.
# timeout: 600
# tags: heavy

. "$(dirname "$0")/../lib.sh"

refuses_bad_options() {
	assert_status 125 "$VM/guest" --timeout soon -- true
	assert_match "$OUTPUT" "positive whole number, not 'soon'"
	assert_status 125 "$VM/guest" --kernel 2.6 -- true
	assert_match "$OUTPUT" "unknown kernel '2.6'"
	assert_status 125 "$VM/guest" --env nonsense -- true
	assert_match "$OUTPUT" NAME=VALUE
	assert_status 125 "$VM/guest" --share missing -- true
	assert_match "$OUTPUT" 'not a directory'
}

guest_library_refuses_the_host() {
	assert_status 2 bash "$TOP/tests/guest/lib.sh"
	assert_match "$OUTPUT" 'only in a guest'
}

warning_outranks_success() {
	assert_status 123 "$VM/guest" --out warned -- \
		sh -c 'touch left-behind; echo "<4>WARNING: CPU: 0 PID: 1 at a test" >/dev/kmsg'
	assert_match "$OUTPUT" 'WARNING: CPU: 0 PID: 1 at a test'
	assert_match "$(<warned/kernel.log)" 'Linux version 6\.12'
	assert_no_match "$(<warned/kernel.log)" 'Switched to clocksource .*jiffies'
	[[ ! -e left-behind ]] || fail "the guest wrote to the host"
}

# BogoMIPS follow from the TSC's rate as the kernel believes it to be.
guest_keeps_time() {
	local ours theirs

	ours=$(grep -m 1 -oP '^bogomips\s*: \K\d+' /proc/cpuinfo)
	assert_status 0 "$VM/guest" --kernel 6.1 --out timed -- grep -m 1 -oP '^bogomips\s*: \K\d+' /proc/cpuinfo
	theirs=$OUTPUT
	assert_num $((100 * (theirs - ours) / ours)) -eq 0 "the guest's clock error, in percent"
	assert_no_match "$(<timed/kernel.log)" 'Switched to clocksource .*jiffies'
}

# write_case NAME BODY
write_case() {
	printf '. %q\n%b\n' "$TOP/tests/guest/lib.sh" "$2" >"cases/$1.sh"
}

runner_counts_and_carries_on() {
	mkdir cases
	write_case 1-passes 'topology_local rxe0; sleep 1000 &'
	write_case 2-starts-clean '! pgrep -x sleep && ! is_loaded rdma_rxe && ! ip link show dummy-rxe0'
	write_case 3-mixed 'stops() { false; true; }; check first stops; check second true'
	write_case 4-panics 'echo c >/proc/sysrq-trigger'
	write_case 5-hangs '# timeout: 2\nsleep 1000'
	write_case 6-slow '# tags: slow\nfalse'

	assert_status 1 env -u TIMEOUT_FACTOR JOBS=1 TEST_CASES="$WORK/cases" TEST_LOGS="$WORK/logs" "$TOP/tests/run" 6.12
	assert_eq "$(tail -n 1 <<<"$OUTPUT")" '3 passed, 3 failed'
	assert_eq "$(grep ^FAIL logs/results | paste -sd ,)" \
		'FAIL 6.12/3-mixed first,FAIL 6.12/4-panics,FAIL 6.12/5-hangs'
	assert_match "$(cat logs/6.12/*/4-panics.log)" 'Kernel panic'
	assert_match "$(cat logs/6.12/*/5-hangs.log)" 'timed out after 2 s'
}

# Each of the first two cases waits for the other to be claimed, so one guest cannot run both.
two_guests_share_the_cases() {
	mkdir -p shared/cases
	cd shared
	write_case 1-left "wait_until 100 test -L ${PWD@Q}/logs/6.12/claims/2-right.sh"
	write_case 2-right "wait_until 100 test -L ${PWD@Q}/logs/6.12/claims/1-left.sh"
	write_case 3-fails false
	# shellcheck disable=SC2016
	write_case 4-seeded 'assert_eq "$SEED $DCA_TEST_SEED" "7 7"'
	write_case 5-heavy '# tags: heavy core\nfalse'

	assert_status 1 env JOBS=2 SEED=7 TEST_CASES="$PWD/cases" TEST_LOGS="$PWD/logs" "$TOP/tests/run" 6.12:-heavy
	assert_eq "$(sort -k 2 logs/results | paste -sd ,)" \
		'ok 6.12/1-left,ok 6.12/2-right,FAIL 6.12/3-fails,ok 6.12/4-seeded'
}

# refuses_header LINE REGEX
refuses_header() {
	write_case misspelt "$1"
	assert_status 125 env TEST_CASES="$PWD/cases" TEST_LOGS="$PWD/logs" "$TOP/tests/run" 6.12
	assert_match "$OUTPUT" "$2"
}

no_case_is_silently_left_out() {
	mkdir -p headers/cases
	cd headers
	refuses_header '# tags: hevy' "unknown tag 'hevy'"
	refuses_header '# kernels: 6.21' "unknown kernel '6.21'"
	refuses_header '# kernels: debug' 'would not run it'
	refuses_header '# kernels: 6.12\n# tags: core' 'needs the kernel debug'
}

# oops BYTE: what the kernel says of a breakpoint at which it finds this byte.
oops() {
	printf '%s\n' 'Oops: int3: 0000 [#1] SMP NOPTI' "Code: 4c 89 64 24 08 $1 <90> 4c 8b 43 38"
}

only_a_stale_breakpoint_is_the_emulators() {
	oops 66 | sed 's/^/[ 1.0] /' >stale
	oops cc | sed 's/^/[ 1.0] /' >real
	echo '[ 0.5] WARNING: CPU: 0 PID: 1 at a test' | cat - stale >late
	assert_status 0 "$VM/emulator-tripped" stale
	assert_status 1 "$VM/emulator-tripped" real
	assert_status 1 "$VM/emulator-tripped" late
	assert_status 1 "$VM/emulator-tripped" /dev/null
}

runner_starts_again_once() {
	mkdir -p again/cases
	cd again
	write_case trips "$(oops 66 | sed "s|.*|echo '<0>&' >/dev/kmsg|")\necho c >/proc/sysrq-trigger"

	assert_status 1 env TEST_CASES="$PWD/cases" TEST_LOGS="$PWD/logs" "$TOP/tests/run" 6.12
	assert_eq "$(grep -c '^again 6.12/trips' <<<"$OUTPUT")" 1 'new starts'
	assert_eq "$(<logs/results)" 'FAIL 6.12/trips'
	assert_match "$(<logs/6.12/boot-2/trips.log)" 'QEMU ran code that the kernel had replaced'
}

two_first_builds_share_a_checkout() {
	local first

	mkdir -p checkout/tests
	find "$TOP" -mindepth 1 -maxdepth 1 ! -name build ! -name tests -exec ln -s -t checkout {} +
	cp -a "$VM" checkout/tests
	checkout/tests/vm/build-programs help >first.log &
	first=$!
	assert_status 0 checkout/tests/vm/build-programs help
	wait "$first"
	assert_eq "$(cat first.log - <<<"$OUTPUT" | grep -c 'Configuring done')" 1 'configurations'
}

unknown_name_fails() {
	assert_status 1 env TEST_LOGS="$WORK/logs" "$TOP/tests/run" --only no-such-test 6.12
	assert_match "$OUTPUT" "no test matches 'no-such-test'"
}

check 'bad options are refused' refuses_bad_options
check 'the guest library refuses to run on the host' guest_library_refuses_the_host
check 'a kernel warning outranks success' warning_outranks_success
check "a guest's clock runs at the host's rate" guest_keeps_time
check 'the runner counts failures, panics and hangs, and carries on' runner_counts_and_carries_on
check 'two guests run each case once, with the seed' two_guests_share_the_cases
check 'a header that would leave a case out is refused' no_case_is_silently_left_out
check "only a breakpoint that is no longer there is the emulator's fault" only_a_stale_breakpoint_is_the_emulators
check 'a case that the emulator cuts short starts again, once' runner_starts_again_once
check 'two first builds can share a checkout' two_first_builds_share_a_checkout
check 'a name that matches nothing fails' unknown_name_fails
