#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On-demand pages that come from swap, which the checking kernel lacks.
# kernels: 6.12 newest
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

modprobe zram
echo 64M >/sys/block/zram0/disksize
mkswap /dev/zram0 >/dev/null
swapon /dev/zram0
defer sh -c 'swapoff /dev/zram0 && rmmod zram'

topology_veth dca0 dca1
keep_order
verbs_suites dca0 dca0 4 "$SWAP_SUITES"
verbs_suites dca0 dca1 4 "$SWAP_SUITES"
