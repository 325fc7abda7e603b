#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Strict mode names the bug of each program in the gallery with its line, and passes its twin.
# tags: core

. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/guest/lib/gallery.sh"

topology_local
check 'every bug is named' names_every_bug gallery-O0 "${SEED:-1}"
check 'every twin is clean' passes_every_twin gallery-O2 "${SEED:-1}"
