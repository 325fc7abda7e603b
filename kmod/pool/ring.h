/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A send, receive or shared receive ring in rxe's format, whose pages come and
 * go. Each page is attached, packed into a record, or neither and all zeros.
 * No reader or writer can tell which: not the program, and not the engine.
 *
 * Unless noted, these functions never sleep and may be called with interrupts
 * off. Offsets and lengths within a slot are multiples of 8.
 */
#ifndef DCA_RING_H
#define DCA_RING_H

#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "pool/mapping.h"

enum dca_ring_kind { DCA_RING_SQ, DCA_RING_RQ, DCA_RING_SRQ };

/* Posting a receive makes no system call. A fault is the only notice that a client gets. */
struct dca_ring_client {
	void (*attached)(struct dca_ring_client *client);
};

/**
 * struct dca_ring - see above
 * @region: its mapping, its pool and its lifetime
 * @map_lock: orders putting a page into page tables against taking it out
 * @lock: guards the fields from @frames to @reserved, and the pages' contents
 * @frames: what stands behind each page; absent while that is nothing for all
 * @client: who hears of attachments, under @lock
 * @producer: the truth while the header's page is detached
 * @consumer: always the truth; the header only shows it
 * @held: pages attached
 * @stable: those of them that do not age
 * @packed: pages with a record
 * @reserved: no page may detach
 * @slot_shift: log2 of a slot's size
 * @kind: enum dca_ring_kind
 * @mask: slots, less one; also how many requests it holds
 * @id: the number of its QP or SRQ
 */
struct dca_ring {
	struct dca_region region;
	struct mutex map_lock; /* only try-locked by reclaim */
	spinlock_t lock; /* irq-safe; nests inside map_lock */
	u32 producer;
	void **frames;
	struct dca_ring_client *client;
	u32 consumer;
	u16 held;
	u16 stable;
	u16 packed;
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

/* A moment's view. While @writable is false, no request can come without a fault. */
struct dca_ring_state {
	u32 producer;
	u32 consumer;
	u32 pending;
	bool writable;
};

/* A request's slot, and how many are pending from it on: none, if there is no such request. */
struct dca_ring_place {
	u32 index;
	u32 left;
};

struct dca_ring_state dca_ring_state(struct dca_ring *ring);
struct dca_ring_place dca_ring_peek(struct dca_ring *ring, u32 nth, void *buf, u32 len);
void dca_ring_read(struct dca_ring *ring, u32 index, u32 offset, void *buf, u32 len);
void dca_ring_consume(struct dca_ring *ring);
int dca_ring_pop(struct dca_ring *ring, void *buf, u32 len);
void dca_ring_discard(struct dca_ring *ring);
int dca_ring_push(struct dca_ring *ring, const void *buf, u32 len);

static inline u32 dca_ring_slot_size(const struct dca_ring *ring)
{
	return 1U << ring->slot_shift;
}

/* These two take NULL for the receive ring of a QP that has an SRQ. */
static inline size_t dca_ring_size(const struct dca_ring *ring)
{
	return ring ? dca_region_size(&ring->region) : 0;
}

static inline unsigned int dca_ring_held(const struct dca_ring *ring)
{
	return ring ? READ_ONCE(ring->held) : 0;
}

#endif /* DCA_RING_H */
