// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "base/observe.h"
#include "pool/pool.h"
#include "pool/resident.h"

static vm_fault_t resident_fault(struct dca_mapping *mapping, struct vm_fault *vmf, u32 index)
{
	struct dca_resident *ring = container_of(mapping, struct dca_resident, mapping);
	void *data = (void *)ring->shared + ((size_t)index << PAGE_SHIFT);

	return vmf_insert_pfn(vmf->vma, vmf->address, vmalloc_to_pfn(data));
}

static void resident_release(struct dca_mapping *mapping)
{
	struct dca_resident *ring = container_of(mapping, struct dca_resident, mapping);

	atomic_long_sub(dca_mapping_size(mapping), &mapping->pool->resident_bytes);
	dca_usage_sub(mapping->pool->account, DCA_RES_CQMEM, dca_mapping_size(mapping));
	vfree(ring->shared);
	kfree(ring);
}

static const struct dca_mapping_ops resident_ops = {
	.fault = resident_fault,
	.release = resident_release,
};

/* Makes a ring for at least @depth entries. dca_mapping_close() ends it. */
struct dca_resident *dca_resident_create(struct dca_pool *pool, u32 depth, size_t entry_size)
{
	const u32 mask = dca_index_mask(depth);
	const u8 slot_shift = order_base_2(entry_size);
	const size_t size = PAGE_ALIGN(dca_slot_offset(mask + 1, slot_shift));
	struct dca_resident *ring;

	if (dca_usage_charge(pool->account, DCA_RES_CQMEM, size))
		return NULL;

	ring = kzalloc(sizeof(*ring), GFP_KERNEL | pool->gfp);
	if (!ring)
		goto err_uncharge;
	ring->shared = __vmalloc(size, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN | pool->gfp);
	if (!ring->shared)
		goto err_free;

	ring->mask = mask;
	ring->slot_shift = slot_shift;
	ring->shared->index_mask = mask;
	ring->shared->log2_elem_size = slot_shift;
	dca_mapping_init(&ring->mapping, pool, &resident_ops, size);
	atomic_long_add(size, &pool->resident_bytes);
	dca_observe_pool_memory(pool);
	return ring;

err_free:
	kfree(ring);
err_uncharge:
	dca_usage_sub(pool->account, DCA_RES_CQMEM, size);
	dca_usage_refuse(pool->account, DCA_RES_CQMEM);
	return NULL;
}
