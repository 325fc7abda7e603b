#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "make run" and "make shell", as a user runs them from a directory of their own.
# timeout: 900
# tags: heavy
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib.sh"

mkdir 'my, project'
cd 'my, project'

words_and_streams_arrive_intact() {
	cat >probe <<-'SCRIPT'
		#!/bin/sh
		printf '[%s]' "$@" "$GREETING" "$PRICE" "$PWD"
		ls -A "$HOME"
		echo complaint >/dev/stderr
		ibv_devinfo -d dca0 >written
		sleep 1000 &
	SCRIPT
	chmod +x probe
	make -sC "$TOP" run ENV='GREETING="hello, world" PRICE=$5' \
		CMD='./probe "a  b" '\''$HOME'\'' "" "$(echo "#1")"' >stdout 2>stderr
	assert_eq "$(<stdout)" "[a  b][\$HOME][][#1][hello, world][\$5][$(pwd -P)]"
	assert_eq "$(<stderr)" complaint
	assert_match "$(<written)" PORT_ACTIVE
}

failure_leaves_evidence() {
	assert_status 7 "$VM/run" --kernel 6.1 --out failed -- \
		sh -c 'rdma-dca-stat inject qp-error && rdma-dca-stat load --no-memory --qps 2 --messages 10; exit 7'
	assert_match "$(<failed/kernel.log)" 'Linux version 6\.1\.'
	assert_match "$(<failed/why.txt)" 'dca0 QP [0-9]+'
	assert_match "$(rdma-dca-stat --from failed/bundle.tar.gz)" dca0
}

timeout_examines_the_live_program() {
	assert_fails 'Error 124' make -f "$TOP/Makefile" run TIMEOUT=5 OUT=overran CMD='ibv_rc_pingpong -d dca0'
	[[ -s overran/stuck.txt ]] || fail "no report from 'stuck'"
	assert_match "$(rdma-dca-stat --from overran/bundle.tar.gz qp)" ibv_rc_pingpong
}

a_user_has_a_memlock_limit() {
	assert_status 0 make -sC "$TOP" run USER=nobody CMD='id -un; ulimit -l; ibv_devinfo -l'
	assert_match "$(xargs <<<"$OUTPUT")" '^nobody 8192 1 HCA found: dca0$'
}

bad_input_is_refused() {
	assert_fails 'usage: make run' make -sC "$TOP" run
	assert_fails "not 'soon'" make -sC "$TOP" run CMD=true TIMEOUT=soon
	assert_fails "'oops' is not of the form" make -sC "$TOP" run CMD=true ENV=oops
	assert_fails 'cannot split' make -sC "$TOP" run CMD=true ENV='A="open'
	assert_fails "unknown kernel" make -sC "$TOP" run CMD=true KERNEL=2.6
}

terminal() {
	tmux -S "$WORK/tmux" "$@"
}

shows() {
	grep -qE "$1" <(terminal capture-pane -p -J)
}

shell_is_interactive() {
	trap 'terminal capture-pane -p; terminal kill-server' EXIT
	terminal -f /dev/null new-session -d -x 100 -y 30 "make -sC ${TOP@Q} shell; echo \"left: \$?\"; sleep 300"
	wait_until 180 shows '^guest:'
	terminal send-keys 'sh -c "echo asleep; exec sleep 1000"' Enter
	wait_until 30 shows '^asleep'
	terminal send-keys C-c
	wait_until 30 shows '\^C'
	terminal send-keys 'stty size; rdma link; exit' Enter
	wait_until 60 shows '^left: 0'
	shows '^30 100'
	shows 'link dca0/1 state ACTIVE'
}

strict_mode_names_a_misuse() {
	assert_fails 'Error 3$' make -sC "$TOP" run STRICT=1 SEED=5 USER=nobody \
		CMD='gallery-O2 dca0 $DCA_GID_INDEX bug polls_late'
	assert_match "$OUTPUT" '^strict mode, seed 5: 1 misuse'
	assert_match "$OUTPUT" '^  posted in polls_late \(queues.c:'
}

PATH=$TOP/build/bin:$PATH
make -sC "$TOP" module KERNEL=6.12
check 'arguments, environment, streams and files arrive intact' words_and_streams_arrive_intact
check 'a failure keeps its status and leaves evidence' failure_leaves_evidence
check 'a time-out gives 124 and examines the live program' timeout_examines_the_live_program
check 'USER= drops root, and its freedom from memlock' a_user_has_a_memlock_limit
check 'STRICT=1 names a misuse' strict_mode_names_a_misuse
check 'bad input is refused' bad_input_is_refused
check 'make shell is interactive' shell_is_interactive
