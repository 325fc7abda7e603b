#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same faults with stock rxe at the other end of a wire, each way round.
# kernels: 6.12 debug newest
# tags: heavy

. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/guest/lib/verbs.sh"

topology_veth
verbs_suites dca0 rxe0 4 'Injected.*'
verbs_suites rxe0 dca0 4 'Injected.*'
verbs_suites rxe0 dca0 4 'InjectedRemoval.*'
