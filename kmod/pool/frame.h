/* SPDX-License-Identifier: GPL-2.0 */
/* The state of one page of a ring. Private to this folder. */
#ifndef DCA_POOL_FRAME_H
#define DCA_POOL_FRAME_H

#include "pool/pool.h"
#include "pool/packed.h"
#include "pool/ring.h"

/* A frame is NULL, a struct dca_page, or a struct dca_packed with this bit set. */
#define DCA_FRAME_PACKED 1UL

static inline unsigned long dca_frame(const struct dca_ring *ring, u32 index)
{
	lockdep_assert_held(&ring->lock);

	return ring->frames ? (unsigned long)ring->frames[index] : 0;
}

static inline struct dca_page *dca_frame_page(const struct dca_ring *ring, u32 index)
{
	unsigned long frame = dca_frame(ring, index);

	return frame & DCA_FRAME_PACKED ? NULL : (struct dca_page *)frame;
}

static inline struct dca_packed *dca_frame_packed(const struct dca_ring *ring, u32 index)
{
	unsigned long frame = dca_frame(ring, index);

	return frame & DCA_FRAME_PACKED ? (struct dca_packed *)(frame - DCA_FRAME_PACKED) : NULL;
}

/* The header as the program sees it, if its page is attached. */
static inline struct rxe_queue_buf *dca_frame_header(const struct dca_ring *ring)
{
	struct dca_page *page = dca_frame_page(ring, 0);

	return page ? page->data : NULL;
}

/* These need the ring's lock. */
struct dca_page *dca_frame_attach_atomic(struct dca_ring *ring, u32 index);
void dca_frame_zero_polled(struct dca_ring *ring, struct dca_page *page);
void dca_frame_set_stable(struct dca_ring *ring, struct dca_page *page, bool stable);
void dca_frame_drop_packed(struct dca_ring *ring, u32 index);

/* Notes a use of the page. One that did not pack may now, so it ages again. */
static inline void dca_frame_touch(struct dca_ring *ring, struct dca_page *page)
{
	lockdep_assert_held(&ring->lock);

	WRITE_ONCE(page->used, jiffies);
	WRITE_ONCE(page->watched, false);
	if (unlikely(page->stable) && !ring->reserved)
		dca_frame_set_stable(ring, page, false);
}

/* Polling an empty CQ only reads its header, which stamps nothing while that is mapped. */
static inline bool dca_frame_may_be_polled(const struct dca_page *page)
{
	return page->ring->kind == DCA_RING_CQ && !page->index && !READ_ONCE(page->watched);
}

bool dca_frame_detach(struct dca_ring *ring, u32 index, bool patient);

#endif /* DCA_POOL_FRAME_H */
