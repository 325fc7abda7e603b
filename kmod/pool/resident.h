/* SPDX-License-Identifier: GPL-2.0 */
/* A ring that never detaches, for completions: posting one must not need memory. */
#ifndef DCA_POOL_RESIDENT_H
#define DCA_POOL_RESIDENT_H

#include "pool/mapping.h"

/* User space can write all of @shared, so the geometry is kept here too. */
struct dca_resident {
	struct dca_mapping mapping;
	struct rxe_queue_buf *shared;
	u32 mask;
	u8 slot_shift;
};

struct dca_resident *dca_resident_create(struct dca_pool *pool, u32 depth, size_t entry_size);

static inline void *dca_resident_slot(const struct dca_resident *ring, u32 index)
{
	return (void *)ring->shared + dca_slot_offset(index & ring->mask, ring->slot_shift);
}

#endif /* DCA_POOL_RESIDENT_H */
