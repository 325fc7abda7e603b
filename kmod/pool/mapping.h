/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory that a process maps. A region is held by the object that made it and
 * by each VMA, so a program's rings outlive its QPs, its context and the
 * device, and never turn into a SIGBUS.
 */
#ifndef DCA_MAPPING_H
#define DCA_MAPPING_H

#include <linux/kref.h>
#include <linux/mm.h>
#include <rdma/rdma_user_rxe.h>

struct dca_pool;
struct dca_region;

struct dca_region_ops {
	vm_fault_t (*fault)(struct dca_region *region, struct vm_fault *vmf, u32 index);
	void (*release)(struct dca_region *region);
};

/**
 * struct dca_region - a range of a pool's file
 * @ref: see above; the region in turn holds @pool
 * @npages: its size
 * @pgoff: its start, never used again
 * @pool: whose it is
 * @ops: what stands behind it
 * @offer: on the pool's list until it is mapped, under the pool's lock
 * @context: the only context that may map it
 */
struct dca_region {
	struct kref ref;
	u32 npages;
	pgoff_t pgoff;
	struct dca_pool *pool;
	const struct dca_region_ops *ops;
	struct list_head offer;
	const void *context;
};

int dca_mapping_open(struct dca_pool *pool);
int dca_mapping_mmap(struct dca_pool *pool, const void *context, struct vm_area_struct *vma);

void dca_region_init(struct dca_region *region, struct dca_pool *pool,
		     const struct dca_region_ops *ops, size_t bytes);
struct mminfo dca_region_offer(struct dca_region *region, const void *context);
void dca_region_unmap(struct dca_region *region, u32 index);
void dca_region_close(struct dca_region *region);
void dca_region_put(struct dca_region *region);

static inline size_t dca_region_size(const struct dca_region *region)
{
	return (size_t)region->npages << PAGE_SHIFT;
}

/* Of a ring in rxe's format that holds @depth entries: one slot always stays empty. */
static inline u32 dca_index_mask(u32 depth)
{
	return roundup_pow_of_two(max(depth, 1U) + 1) - 1;
}

/* Where a slot of such a ring starts; for the slot past the last, the ring's size. */
static inline size_t dca_slot_offset(u32 index, u8 slot_shift)
{
	return sizeof(struct rxe_queue_buf) + ((size_t)index << slot_shift);
}

#endif /* DCA_MAPPING_H */
