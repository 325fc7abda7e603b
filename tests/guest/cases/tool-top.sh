#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma-dca-stat top in a real terminal, under tmux.
# timeout: 240
# kernels: 6.12

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/load.sh
. "$TOP/tests/guest/lib/load.sh"

term() {
	tmux -u -S "$WORK/tmux" -f /dev/null "$@"
}

screen_has() {
	term capture-pane -p >"$WORK/screen"
	grep -qE -- "$1" "$WORK/screen"
}

# shows REGEX...: each comes to be on the screen.
shows() {
	local regex

	for regex; do
		(wait_until 20 screen_has "$regex") || fail "the screen is:"$'\n'"$(<"$WORK/screen")"
	done
}

# start [VARIABLE=VALUE]: runs top from the shell, which then says how it left the terminal.
start() {
	term send-keys "clear; was=\$(stty -g); $* rdma-dca-stat top -i 0.3; echo \"status \$?\"" \
		"; [[ \$(stty -g) == \"\$was\" ]] && echo 'modes' 'restored'" Enter
	shows '^rdma-dca-stat top +dca0 .*[0-9]{2}:[0-9]{2}:[0-9]{2}$'
}

has_ended() {
	shows 'status 0$' '^modes restored$'
	assert_eq "$(term display -p '#{alternate_on} #{cursor_flag}')" '0 1' 'other screen, and cursor'
}

has_colour() {
	term capture-pane -p -e | grep -E $'\e\\[([0-9]+;)*3[0-7]m' >/dev/null
}

fits_80x24() {
	shows '^17 QPs: ' '^Tx/s +[0-9.]+ kB .*█.* max ' ' Saved +-?[0-9.]+ [kM]?B' \
		"^ *$BUSY +rdma-dca-stat +16 .* kB .*█"
	assert_match "$(sed -n 24p "$WORK/screen")" '^1-4 page .* q quit$'
	has_colour
}

sort_filter_and_open() {
	term send-keys 2
	shows 'PID +Command +Total +Loading'
	term send-keys 3 s
	shows '\[3 QPs\].* 1/17 by Tx/s'
	# The cursor follows its QP, so count rows in an order that stands still.
	term send-keys s s Down Down
	shows ' 3/17 by QPN'
	term send-keys Home /gsi Enter
	shows ' 1/1 .*/gsi'
	term send-keys 3 Down Enter
	shows "^dca0 QP [0-9]+, rdma-dca-stat \(pid $BUSY\)" 'tx_pkts +[1-9]' '^Context'
	term send-keys Escape
	shows '\[3 QPs\]'
}

errors_and_why() {
	rdma-dca-stat inject remote-access --comm victim >/dev/null
	ln -s "$BIN/rdma-dca-stat" "$WORK/victim"
	assert_status 1 "$WORK/victim" load -q -d dca0 --no-memory --qps 2 --messages 1
	shows '^Recent errors' 'dca0 QP [0-9]+, victim: RDMA WRITE .* was refused'
	term send-keys 4 /victim Enter Enter
	shows '^dca0 QP [0-9]+, which has gone' '^Why' injected '^Context when it failed'
	term send-keys 3
}

a_hung_program_shows() {
	ln -s "$BIN/rdma-dca-stat" "$WORK/waiter"
	rdma-dca-stat inject rnr --comm waiter --count 0 >/dev/null
	"$WORK/waiter" load -q -d dca0 --no-memory --qps 1 --op send -t 1h --timeout 1h &
	term send-keys 1
	shows 'QPs +Stuck' "^ *$! +waiter +1 +1 " '^Stuck: ' "waiter \(pid $!\): SEND .* has waited" 'for ever$'
	kill -KILL $!
	term send-keys '?'
	shows 'Reverse the order'
	term send-keys '?' 3
}

resize() {
	term resize-window -x 130 -y 40
	shows 'Posts/s' '^rdma-dca-stat top.{105}[0-9:]{8}$'
	assert_match "$(sed -n 40p "$WORK/screen")" 'q quit$'
	term resize-window -x 30 -y 6
	shows '^1-4 page  Enter open  Esc back$'
	term resize-window -x 80 -y 24
	shows '^rdma-dca-stat top.{55}[0-9:]{8}$'
}

quit() {
	term send-keys q
	has_ended
}

no_color_and_ctrl_c() {
	start NO_COLOR=1 LANG=C
	shows '^Tx/s .*#'
	! has_colour || fail 'there is colour'
	term send-keys C-c
	has_ended
}

json_stream() {
	assert_json "$(rdma-dca-stat top --json -n 2 -i 0.5 | jq -s .)" "length == 2 and
		.[0].tx_bytes_per_second == null and (.[1].processes[] | select(.pid == $BUSY) | .requests_per_second > 0)"
}

top_has_gone() {
	! pgrep -f '^rdma-dca-stat top' >/dev/null
}

device_and_terminal_go() {
	start
	rdma link del dca0
	shows 'dca0: the device has gone' 'there is no dca device'
	term kill-server
	wait_until 10 top_has_gone
}

topology_local
rdma-dca-stat load -q -d dca0 --no-memory --qps 16 --busy 25 --rate 200 -t 10m >/dev/null 2>&1 &
BUSY=$!
term new-session -d -x 80 -y 24 'bash --norc' \; set status off \; set escape-time 0
start
check 'fits 80x24' fits_80x24
check 'sort, filter and open' sort_filter_and_open
check 'errors, and why' errors_and_why
check 'a hung program shows' a_hung_program_shows
check resize resize
check quit quit
check 'NO_COLOR, ASCII and Ctrl-C' no_color_and_ctrl_c
check 'a stream of JSON' json_stream
check 'the device and the terminal go' device_and_terminal_go
