#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

. "$(dirname "$0")/../../guest/lib.sh"

topology_link dca0
pingpong=(ibv_rc_pingpong -d dca0 -g "$(gid_index dca0)" --chk --events -n 100)
if ((GUEST_HOST == 1)); then
	"${pingpong[@]}" &
	wait_until 30 is_listening dca0 18515
	barrier listening
	wait $!
else
	barrier listening
	"${pingpong[@]}" 10.2.0.1
fi
barrier finished
assert_num "$(cat /sys/class/net/eth0/statistics/rx_bytes)" -gt $((100 * 4096)) 'bytes on the wire'
