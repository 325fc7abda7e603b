// SPDX-License-Identifier: GPL-2.0
/* The engine's side of a ring: reading, consuming and, for kernel users, posting. */
#include "pool/frame.h"

/* Visits the bytes [pos, end) of a ring one page at a time, with part bytes in each. */
#define for_each_part(pos, end, part)                                                  \
	for (; (pos) < (end) &&                                                        \
	       ((part) = min_t(size_t, (end) - (pos), PAGE_SIZE - offset_in_page(pos))); \
	     (pos) += (part))

static u32 producer(struct dca_ring *ring)
{
	struct rxe_queue_buf *header = dca_frame_header(ring);

	/* Pairs with the provider's release of the index, after it has filled the slot. */
	return (header ? smp_load_acquire(&header->producer_index) : ring->producer) & ring->mask;
}

static u32 pending(struct dca_ring *ring)
{
	return (producer(ring) - ring->consumer) & ring->mask;
}

/* The page that holds all @len bytes at @pos, if there is one and it is attached. */
static __always_inline struct dca_page *sole_page(struct dca_ring *ring, size_t pos, u32 len)
{
	return offset_in_page(pos) + len <= PAGE_SIZE ? dca_frame_page(ring, pos >> PAGE_SHIFT) : NULL;
}

static noinline void read_parts(struct dca_ring *ring, size_t pos, void *buf, u32 len)
{
	size_t end = pos + len, part;

	for_each_part(pos, end, part) {
		struct dca_page *page = dca_frame_page(ring, pos >> PAGE_SHIFT);
		struct dca_packed *packed = dca_frame_packed(ring, pos >> PAGE_SHIFT);

		if (page)
			memcpy(buf, page->data + offset_in_page(pos), part);
		else if (packed)
			dca_packed_read(packed, dca_ring_slot_size(ring), offset_in_page(pos), buf,
					part);
		else
			memset(buf, 0, part);
		buf += part;
	}
}

static __always_inline void read_slot(struct dca_ring *ring, u32 index, u32 offset, void *buf,
				      u32 len)
{
	const size_t pos = dca_slot_offset(index & ring->mask, ring->slot_shift) + offset;
	const struct dca_page *page = sole_page(ring, pos, len);

	if (likely(page))
		memcpy(buf, page->data + offset_in_page(pos), len);
	else
		read_parts(ring, pos, buf, len);
}

static __always_inline void zero_in_page(struct dca_ring *ring, struct dca_page *page, size_t pos,
					 size_t len)
{
	memset(page->data + offset_in_page(pos), 0, len);
	dca_frame_touch(ring, page);
}

static noinline void zero_parts(struct dca_ring *ring, size_t pos, u32 len)
{
	size_t end = pos + len, part;

	for_each_part(pos, end, part) {
		struct dca_page *page = dca_frame_page(ring, pos >> PAGE_SHIFT);
		struct dca_packed *packed = dca_frame_packed(ring, pos >> PAGE_SHIFT);

		if (page)
			zero_in_page(ring, page, pos, part);
		else if (packed && dca_packed_clear(packed, offset_in_page(pos), part))
			dca_frame_drop_packed(ring, pos >> PAGE_SHIFT);
	}
}

/* Zeroes the oldest slot, so that its page packs to little or nothing, and moves past it. */
static __always_inline void consume(struct dca_ring *ring)
{
	const size_t pos = dca_slot_offset(ring->consumer, ring->slot_shift);
	struct dca_page *page = sole_page(ring, pos, dca_ring_slot_size(ring));
	struct rxe_queue_buf *header;

	if (likely(page))
		zero_in_page(ring, page, pos, dca_ring_slot_size(ring));
	else
		zero_parts(ring, pos, dca_ring_slot_size(ring));

	ring->consumer = (ring->consumer + 1) & ring->mask;
	page = dca_frame_page(ring, 0);
	if (page) {
		header = page->data;
		/* Pairs with the provider's acquire of the index, before it fills the slot anew. */
		smp_store_release(&header->consumer_index, ring->consumer);
		dca_frame_touch(ring, page);
	}
}

struct dca_ring_state dca_ring_state(struct dca_ring *ring)
{
	struct dca_ring_state state;
	unsigned long flags;

	spin_lock_irqsave(&ring->lock, flags);
	state.producer = producer(ring);
	state.consumer = ring->consumer;
	state.writable = ring->mapping.context && dca_frame_header(ring);
	spin_unlock_irqrestore(&ring->lock, flags);

	state.pending = (state.producer - state.consumer) & ring->mask;
	return state;
}

/* Copies the start of the @nth pending request, if there is one. */
struct dca_ring_slot dca_ring_peek(struct dca_ring *ring, u32 nth, void *buf, u32 len)
{
	struct dca_ring_slot slot = {};
	unsigned long flags;
	u32 count;

	spin_lock_irqsave(&ring->lock, flags);
	count = pending(ring);
	if (nth < count) {
		slot.index = (ring->consumer + nth) & ring->mask;
		slot.left = count - nth;
		read_slot(ring, slot.index, 0, buf, len);
	}
	spin_unlock_irqrestore(&ring->lock, flags);
	return slot;
}

/* Copies from any slot. This neither attaches its page nor keeps it from ageing. */
void dca_ring_read(struct dca_ring *ring, u32 index, u32 offset, void *buf, u32 len)
{
	unsigned long flags;

	spin_lock_irqsave(&ring->lock, flags);
	read_slot(ring, index, offset, buf, len);
	spin_unlock_irqrestore(&ring->lock, flags);
}

/* Gives the oldest slot back to the producer. */
void dca_ring_consume(struct dca_ring *ring)
{
	unsigned long flags;

	spin_lock_irqsave(&ring->lock, flags);
	consume(ring);
	spin_unlock_irqrestore(&ring->lock, flags);
}

/* Copies the start of the oldest request and consumes it. Returns its index, or -EAGAIN. */
int dca_ring_pop(struct dca_ring *ring, void *buf, u32 len)
{
	unsigned long flags;
	int index = -EAGAIN;

	spin_lock_irqsave(&ring->lock, flags);
	if (pending(ring)) {
		index = ring->consumer;
		read_slot(ring, index, 0, buf, len);
		consume(ring);
	}
	spin_unlock_irqrestore(&ring->lock, flags);
	return index;
}

/*
 * dca_ring_push() for a caller that holds the ring's lock over a chain of WQEs. It ignores
 * the shared producer index: a program may have mapped an SRQ that we are resizing.
 */
int dca_ring_push_locked(struct dca_ring *ring, const void *buf, u32 len)
{
	const u32 index = ring->producer & ring->mask;
	size_t pos = dca_slot_offset(index, ring->slot_shift), end = pos + len, part;
	struct rxe_queue_buf *header;
	u32 frame;

	lockdep_assert_held(&ring->lock);

	if (((index + 1) & ring->mask) == ring->consumer)
		return -ENOMEM;

	for (frame = pos >> PAGE_SHIFT; frame <= (end - 1) >> PAGE_SHIFT; frame++)
		if (!dca_frame_attach_atomic(ring, frame))
			return -ENOMEM;

	for_each_part(pos, end, part) {
		memcpy(dca_frame_page(ring, pos >> PAGE_SHIFT)->data + offset_in_page(pos), buf,
		       part);
		buf += part;
	}

	ring->producer = (index + 1) & ring->mask;
	header = dca_frame_header(ring);
	if (header)
		WRITE_ONCE(header->producer_index, ring->producer);
	return 0;
}

/* Posts a request from the kernel. Returns -ENOMEM if the ring is full or gets no page. */
int dca_ring_push(struct dca_ring *ring, const void *buf, u32 len)
{
	unsigned long flags;
	int err;

	spin_lock_irqsave(&ring->lock, flags);
	err = dca_ring_push_locked(ring, buf, len);
	spin_unlock_irqrestore(&ring->lock, flags);
	return err;
}
