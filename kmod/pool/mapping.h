/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A mapping is ring memory that a process may mmap(). The object that made it holds
 * it, and so does each VMA. A program's rings therefore outlive its QPs, its context
 * and the device, and an access to one never raises SIGBUS.
 */
#ifndef DCA_POOL_MAPPING_H
#define DCA_POOL_MAPPING_H

#include <linux/kref.h>
#include <linux/mm.h>
#include <linux/rbtree.h>
#include <rdma/rdma_user_rxe.h>

struct dca_pool;
struct dca_mapping;

struct dca_mapping_ops {
	vm_fault_t (*fault)(struct dca_mapping *mapping, struct vm_fault *vmf, u32 index);
	void (*release)(struct dca_mapping *mapping);
};

/**
 * struct dca_mapping - a range of a pool's file
 * @ref: held by the object that made it and by each VMA; it holds @pool in turn
 * @npages: its size
 * @pgoff: its offset in the pool's file; offsets are never reused
 * @pool: whose it is
 * @ops: handle its page faults and free it
 * @offer: in the pool's tree until it is mapped, under the pool's lock
 * @context: the only context that may map it
 */
struct dca_mapping {
	struct kref ref;
	u32 npages;
	pgoff_t pgoff;
	struct dca_pool *pool;
	const struct dca_mapping_ops *ops;
	struct rb_node offer;
	const void *context;
};

int dca_pool_file_open(struct dca_pool *pool);
int dca_mapping_mmap(struct dca_pool *pool, const void *context, struct vm_area_struct *vma);

void dca_mapping_init(struct dca_mapping *mapping, struct dca_pool *pool,
		      const struct dca_mapping_ops *ops, size_t bytes);
struct mminfo dca_mapping_offer(struct dca_mapping *mapping, const void *context);
void dca_mapping_unmap(struct dca_mapping *mapping, u32 index);
void dca_mapping_close(struct dca_mapping *mapping);
void dca_mapping_put(struct dca_mapping *mapping);

static inline size_t dca_mapping_size(const struct dca_mapping *mapping)
{
	return (size_t)mapping->npages << PAGE_SHIFT;
}

/* The index mask of a ring in rxe's format that holds @depth entries and one empty slot. */
static inline u32 dca_index_mask(u32 depth)
{
	return roundup_pow_of_two(max(depth, 1U) + 1) - 1;
}

/* Where a slot of such a ring starts; for the slot past the last, the ring's size. */
static inline size_t dca_slot_offset(u32 index, u8 slot_shift)
{
	return sizeof(struct rxe_queue_buf) + ((size_t)index << slot_shift);
}

#endif /* DCA_POOL_MAPPING_H */
