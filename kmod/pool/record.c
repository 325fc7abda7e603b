// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "pool/codec.h"
#include "pool/pool.h"
#include "pool/record.h"

/* The allocator would round anything larger up to the page that it was meant to save. */
#define RECORD_MAX (PAGE_SIZE / 2)

/**
 * dca_record_pack() - describe a page that nobody can write to; never sleeps
 * @pool: who pays for the record
 * @page: the contents
 * @stride: the ring's slot size
 *
 * Return: the record, NULL for a page of zeros, -E2BIG for one that does not
 * pack well, or -ENOMEM.
 */
struct dca_record *dca_record_pack(struct dca_pool *pool, const void *page, u32 stride)
{
	const struct dca_shape shape = { PAGE_SIZE, stride };
	struct dca_record *record;
	struct mem_cgroup *memcg;
	size_t len, size;
	unsigned int i;

	if (!memchr_inv(page, 0, PAGE_SIZE))
		return NULL;

	len = dca_encode(shape, page, NULL, 0);
	size = offsetof(struct dca_record, code) + len;
	if (size > RECORD_MAX)
		return ERR_PTR(-E2BIG);
	if (dca_usage_charge(pool->account, DCA_RES_PACKMEM, size))
		return ERR_PTR(-ENOMEM);

	memcg = set_active_memcg(pool->memcg);
	record = kmalloc(max(size, sizeof(*record)), GFP_NOWAIT | __GFP_NOWARN | pool->gfp);
	set_active_memcg(memcg);
	if (!record) {
		dca_usage_sub(pool->account, DCA_RES_PACKMEM, size);
		dca_usage_refuse(pool->account, DCA_RES_PACKMEM);
		return ERR_PTR(-ENOMEM);
	}

	record->len = dca_encode(shape, page, record->code, len);
	for (i = 0; i < DCA_PAGE_GRANULES; i++)
		__assign_bit(i, record->live, memchr_inv(page + i * DCA_GRANULE, 0, DCA_GRANULE));
	atomic_long_add(size, &pool->packed_bytes);
	return record;
}

/* @offset and @len are multiples of 8. */
void dca_record_read(const struct dca_record *record, u32 stride, u32 offset, void *out, u32 len)
{
	const struct dca_shape shape = { PAGE_SIZE, stride };

	dca_decode(shape, record->code, record->len, offset, out, len);

	while (len) {
		u32 part = min(len, DCA_GRANULE - offset % DCA_GRANULE);

		if (!test_bit(offset / DCA_GRANULE, record->live))
			memset(out, 0, part);
		offset += part;
		out += part;
		len -= part;
	}
}

/* Zeroes whole granules. Returns whether the record now describes a page of zeros. */
bool dca_record_clear(struct dca_record *record, u32 offset, u32 len)
{
	bitmap_clear(record->live, offset / DCA_GRANULE, len / DCA_GRANULE);
	return bitmap_empty(record->live, DCA_PAGE_GRANULES);
}

void dca_record_free(struct dca_pool *pool, struct dca_record *record)
{
	size_t size = dca_record_size(record);

	atomic_long_sub(size, &pool->packed_bytes);
	dca_usage_sub(pool->account, DCA_RES_PACKMEM, size);
	kfree(record);
}
