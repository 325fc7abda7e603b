/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The contents of a detached page, compressed by codec.c. The ring's lock guards it.
 *
 * The code never changes. When the engine consumes a slot, the slot's granules are
 * cleared in @live and read as zeros from then on. So a packed receive is consumed
 * with no allocation.
 */
#ifndef DCA_POOL_PACKED_H
#define DCA_POOL_PACKED_H

#include <linux/bitmap.h>

/* The ring's header and every slot are a whole number of these. */
#define DCA_GRANULE 64
#define DCA_PAGE_GRANULES (PAGE_SIZE / DCA_GRANULE)

struct dca_pool;

struct dca_packed {
	DECLARE_BITMAP(live, DCA_PAGE_GRANULES);
	u16 len;
	u8 code[];
};

struct dca_packed *dca_packed_create(struct dca_pool *pool, const void *page, u32 stride);
void dca_packed_read(const struct dca_packed *packed, u32 stride, u32 offset, void *out, u32 len);
bool dca_packed_clear(struct dca_packed *packed, u32 offset, u32 len);
void dca_packed_free(struct dca_pool *pool, struct dca_packed *packed);

static inline size_t dca_packed_size(const struct dca_packed *packed)
{
	return packed ? offsetof(struct dca_packed, code) + packed->len : 0;
}

#endif /* DCA_POOL_PACKED_H */
