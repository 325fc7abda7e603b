// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "pool/codec.h"
#include "pool/packed.h"
#include "pool/pool.h"

/* The allocator would round anything larger up to the page that it was meant to save. */
#define PACKED_MAX (PAGE_SIZE / 2)

/**
 * dca_packed_create() - describe a page that nobody can write to; never sleeps
 * @pool: the pool to charge
 * @page: the contents
 * @stride: the ring's slot size
 *
 * Return: the packed page, NULL for a page of zeros, -E2BIG for one that does not
 * pack well, or -ENOMEM.
 */
struct dca_packed *dca_packed_create(struct dca_pool *pool, const void *page, u32 stride)
{
	const struct dca_shape shape = { PAGE_SIZE, stride };
	struct dca_packed *packed;
	struct mem_cgroup *memcg;
	size_t len, size;
	unsigned int i;

	if (!memchr_inv(page, 0, PAGE_SIZE))
		return NULL;

	len = dca_encode(shape, page, NULL, 0);
	size = offsetof(struct dca_packed, code) + len;
	if (size > PACKED_MAX)
		return ERR_PTR(-E2BIG);
	if (dca_usage_charge(pool->account, DCA_RES_PACKMEM, size))
		return ERR_PTR(-ENOMEM);

	memcg = set_active_memcg(pool->memcg);
	packed = kmalloc(max(size, sizeof(*packed)), GFP_NOWAIT | __GFP_NOWARN | pool->gfp);
	set_active_memcg(memcg);
	if (!packed) {
		dca_usage_sub(pool->account, DCA_RES_PACKMEM, size);
		dca_usage_refuse(pool->account, DCA_RES_PACKMEM);
		return ERR_PTR(-ENOMEM);
	}

	packed->len = dca_encode(shape, page, packed->code, len);
	for (i = 0; i < DCA_PAGE_GRANULES; i++)
		__assign_bit(i, packed->live, memchr_inv(page + i * DCA_GRANULE, 0, DCA_GRANULE));
	atomic_long_add(size, &pool->packed_bytes);
	return packed;
}

/* @offset and @len are multiples of 8. */
void dca_packed_read(const struct dca_packed *packed, u32 stride, u32 offset, void *out, u32 len)
{
	const struct dca_shape shape = { PAGE_SIZE, stride };

	dca_decode(shape, packed->code, packed->len, offset, out, len);

	while (len) {
		u32 part = min(len, DCA_GRANULE - offset % DCA_GRANULE);

		if (!test_bit(offset / DCA_GRANULE, packed->live))
			memset(out, 0, part);
		offset += part;
		out += part;
		len -= part;
	}
}

/* Zeroes whole granules. Returns whether the whole page is now zeros. */
bool dca_packed_clear(struct dca_packed *packed, u32 offset, u32 len)
{
	bitmap_clear(packed->live, offset / DCA_GRANULE, len / DCA_GRANULE);
	return bitmap_empty(packed->live, DCA_PAGE_GRANULES);
}

void dca_packed_free(struct dca_pool *pool, struct dca_packed *packed)
{
	size_t size = dca_packed_size(packed);

	atomic_long_sub(size, &pool->packed_bytes);
	dca_usage_sub(pool->account, DCA_RES_PACKMEM, size);
	kfree(packed);
}
