#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An unprivileged user against their own rings, memlock and the cgroups.
# tags: core
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

# Linux 5.10 lets no module charge a cgroup while bottom halves are off: see docs/platforms.md.
suites=$TRUST_SUITES
[[ $GUEST_KERNEL != 5.10 ]] || suites+='-Confinement.TheMemoryCgroupPaysForCompletions'

topology_local
verbs_suites dca0 dca0 4 "$suites"
