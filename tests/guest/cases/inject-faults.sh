#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a program observes of each injected fault, between two QPs of one device.
# kernels: 6.12 debug newest
# tags: core

. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/guest/lib/verbs.sh"

topology_local
verbs_suites dca0 dca0 4 'Injected.*:InjectedAlone.*'
verbs_suites dca0 dca0 4 'InjectedRemoval.*'
