/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring in rxe's format, whose pages come and go. Each page is attached, packed, or
 * empty (all zeros). No reader or writer can tell which: not the program, and not the
 * engine. What is particular to a CQ's ring is in completions.h.
 *
 * Unless noted, these functions never sleep and may be called with interrupts
 * off. Offsets and lengths within a slot are multiples of 8.
 */
#ifndef DCA_POOL_RING_H
#define DCA_POOL_RING_H

#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "pool/mapping.h"

enum dca_ring_kind { DCA_RING_SQ, DCA_RING_RQ, DCA_RING_SRQ, DCA_RING_CQ };

/* Posting a receive makes no system call, so a page fault is the only sign of one. */
struct dca_ring_client {
	void (*attached)(struct dca_ring_client *client);
};

/**
 * struct dca_ring - a queue whose pages attach and detach
 * @mapping: its range of user address space, its pool and its reference count
 * @map_lock: orders putting a page into page tables against taking it out
 * @lock: guards the fields from @frames to @reserved, and the pages' contents
 * @frames: the state of each page (see frame.h); may be NULL while all are empty
 * @client: is told when a page attaches, under @lock
 * @producer: the producer index, while the header's page is detached; a CQ's, always
 * @consumer: the consumer index, always; a CQ's, while the header's page is detached
 * @held: pages attached
 * @stable: those of them that do not age
 * @packed: pages that are packed
 * @reserved: no page may detach
 * @slot_shift: log2 of a slot's size
 * @kind: enum dca_ring_kind
 * @mask: slots, less one; also how many requests it holds
 * @id: the number of its QP, SRQ or CQ
 */
struct dca_ring {
	struct dca_mapping mapping;
	struct mutex map_lock; /* only try-locked by reclaim */
	spinlock_t lock; /* irq-safe; nests inside map_lock */
	u32 producer;
	void **frames;
	struct dca_ring_client *client;
	u32 consumer;
	u32 held;
	u32 stable;
	u32 packed;
	bool reserved;

	u8 slot_shift;
	u8 kind;
	u32 mask;
	u32 id;
};

int dca_ring_module_init(void);
void dca_ring_module_exit(void);

/* These sleep. */
struct dca_ring *dca_ring_create(struct dca_pool *pool, enum dca_ring_kind kind, u32 id, u32 depth,
				 size_t entry_size, struct dca_ring_client *client);
void dca_ring_mute(struct dca_ring *ring);
void dca_ring_close(struct dca_ring *ring);
int dca_ring_reserve(struct dca_ring *ring, u32 slots);
void dca_ring_unreserve(struct dca_ring *ring);

/* A ring's indices at one moment. If not @writable, the next post causes a page fault. */
struct dca_ring_state {
	u32 producer;
	u32 consumer;
	u32 pending;
	bool writable;
};

/* A WQE's slot, and how many WQEs are pending from it on; 0 if there is no such WQE. */
struct dca_ring_slot {
	u32 index;
	u32 left;
};

struct dca_ring_state dca_ring_state(struct dca_ring *ring);
struct dca_ring_slot dca_ring_peek(struct dca_ring *ring, u32 nth, void *buf, u32 len);
void dca_ring_read(struct dca_ring *ring, u32 index, u32 offset, void *buf, u32 len);
void dca_ring_consume(struct dca_ring *ring);
int dca_ring_pop(struct dca_ring *ring, void *buf, u32 len);
int dca_ring_push(struct dca_ring *ring, const void *buf, u32 len);
int dca_ring_push_locked(struct dca_ring *ring, const void *buf, u32 len);

static inline u32 dca_ring_slot_size(const struct dca_ring *ring)
{
	return 1U << ring->slot_shift;
}

/* These two take NULL for the receive ring of a QP that has an SRQ. */
static inline size_t dca_ring_size(const struct dca_ring *ring)
{
	return ring ? dca_mapping_size(&ring->mapping) : 0;
}

static inline unsigned int dca_ring_held(const struct dca_ring *ring)
{
	return ring ? READ_ONCE(ring->held) : 0;
}

#endif /* DCA_POOL_RING_H */
