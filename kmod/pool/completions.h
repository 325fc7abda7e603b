/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CQ's ring, in which the parts are the other way round: the engine produces, in any
 * context, and the program consumes. Indices are taken modulo the ring's size.
 */
#ifndef DCA_POOL_COMPLETIONS_H
#define DCA_POOL_COMPLETIONS_H

#include "pool/ring.h"

/* Interrupts are off. A work queue's lock may be taken inside this one. */
static inline void dca_completions_lock(struct dca_ring *ring)
{
	spin_lock_nested(&ring->lock, SINGLE_DEPTH_NESTING);
}

static inline void dca_completions_unlock(struct dca_ring *ring)
{
	spin_unlock(&ring->lock);
}

/* These need the ring's lock. */
u32 dca_completions_consumer(struct dca_ring *ring);
void dca_completions_set_consumer(struct dca_ring *ring, u32 index);
void dca_completions_set_producer(struct dca_ring *ring, u32 index);
void *dca_completions_slot(struct dca_ring *ring, u32 index);

#endif /* DCA_POOL_COMPLETIONS_H */
