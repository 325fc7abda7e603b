/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The packing codec: an exact, short description of a ring page.
 *
 * A page is read as a table of 64-bit words with one row for each slot, column
 * by column, so that the same field of successive requests lies together. The
 * code is a list of runs, each led by a varint of (words << 1 | has_step):
 *
 *	without a step	that many zero words, across columns if need be
 *	with a step	that many words of one column, each the previous word
 *			of a run with a step (at first 0) plus a zigzag varint
 *
 * Zeros at the end are left out. Receives with steady strides cost two runs
 * for each field, however many there are.
 *
 * This is pure logic, and is also built and tested on the host.
 */
#ifndef DCA_POOL_CODEC_H
#define DCA_POOL_CODEC_H

#include <linux/types.h>

/* Both in bytes, both powers of two, with 8 <= stride <= size. */
struct dca_shape {
	u32 size;
	u32 stride;
};

size_t dca_encode(struct dca_shape shape, const u64 *page, u8 *code, size_t room);
void dca_decode(struct dca_shape shape, const u8 *code, size_t code_len, u32 offset, u64 *out,
		u32 len);

#endif /* DCA_POOL_CODEC_H */
