/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a detached page held. The ring's lock guards a record.
 *
 * The code never changes. When the engine consumes a slot, the slot's granules
 * are struck from @live and read as zeros from then on, so a packed receive is
 * used in place, with no allocation.
 */
#ifndef DCA_RECORD_H
#define DCA_RECORD_H

#include <linux/bitmap.h>

/* The ring's header and every slot are a whole number of these. */
#define DCA_GRANULE 64
#define DCA_PAGE_GRANULES (PAGE_SIZE / DCA_GRANULE)

struct dca_pool;

struct dca_record {
	DECLARE_BITMAP(live, DCA_PAGE_GRANULES);
	u16 len;
	u8 code[];
};

struct dca_record *dca_record_pack(struct dca_pool *pool, const void *page, u32 stride);
void dca_record_read(const struct dca_record *record, u32 stride, u32 offset, void *out, u32 len);
bool dca_record_clear(struct dca_record *record, u32 offset, u32 len);
void dca_record_free(struct dca_pool *pool, struct dca_record *record);

static inline size_t dca_record_size(const struct dca_record *record)
{
	return record ? offsetof(struct dca_record, code) + record->len : 0;
}

#endif /* DCA_RECORD_H */
