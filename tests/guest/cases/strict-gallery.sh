#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Strict mode names the bug of each program in the gallery with its line, and passes its twin.
# tags: core

. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/guest/lib/gallery.sh"

other_styles_are_named() {
	names_each_line gallery-styles "${SEED:-1}"
	assert_match "$OUTPUT" 'long_batch .* ends with RDMA WRITE wr_id 39 makes 40 outstanding in a send queue of 8:'
	assert_match "$OUTPUT" 'wide_in_batch .* RDMA WRITE wr_id 1 needs a max_send_sge of 8, .* is 4:'
	assert_match "$OUTPUT" 'inline_in_batch .* RDMA WRITE wr_id 1 has 200 bytes inline, and max_inline_data is 64:'
}

topology_local
check 'every bug is named' names_every_bug gallery-O0 "${SEED:-1}"
check 'every twin is clean' passes_every_twin gallery-O2 "${SEED:-1}"
check 'so are bugs in programs of other styles' other_styles_are_named
check 'and their twins are clean' passes_every_twin gallery-styles "${SEED:-1}"
