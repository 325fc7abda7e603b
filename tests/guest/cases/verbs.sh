#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every transport, verb, state and error, with both ends on one device.
# tags: core
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

topology_local
verbs_suites dca0 dca0 4 "-$OTHER_SUITES"
verbs_suites dca0 dca0 6 'Datagrams.*:Multicast*:RcStream.Mixed*'
