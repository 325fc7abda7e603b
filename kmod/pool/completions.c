// SPDX-License-Identifier: GPL-2.0
#include "pool/completions.h"
#include "pool/frame.h"

/* The consumer index as the program has left it, which need not make sense. */
u32 dca_completions_consumer(struct dca_ring *ring)
{
	struct rxe_queue_buf *header = dca_frame_header(ring);

	/* Pairs with the provider's release of the index, after it has read the entry. */
	return (header ? smp_load_acquire(&header->consumer_index) : ring->consumer) & ring->mask;
}

void dca_completions_set_consumer(struct dca_ring *ring, u32 index)
{
	struct rxe_queue_buf *header = dca_frame_header(ring);

	ring->consumer = index & ring->mask;
	if (header)
		WRITE_ONCE(header->consumer_index, ring->consumer);
}

/* The header's page need not be attached: it gets the index when the program next looks. */
void dca_completions_set_producer(struct dca_ring *ring, u32 index)
{
	struct dca_page *page = dca_frame_page(ring, 0);
	struct rxe_queue_buf *header;

	ring->producer = index & ring->mask;
	if (!page)
		return;

	header = page->data;
	/* Pairs with the provider's acquire of the index, before it reads the entry. */
	smp_store_release(&header->producer_index, ring->producer);
	dca_frame_touch(ring, page);
}

/*
 * A slot's memory, to be written before the lock is dropped. Returns NULL if its page
 * cannot be attached, which dca_pool_preload() rules out.
 */
void *dca_completions_slot(struct dca_ring *ring, u32 index)
{
	const size_t pos = dca_slot_offset(index & ring->mask, ring->slot_shift);
	struct dca_page *page = dca_frame_page(ring, pos >> PAGE_SHIFT);

	if (likely(page))
		dca_frame_touch(ring, page);
	else
		page = dca_frame_attach_atomic(ring, pos >> PAGE_SHIFT);
	return page ? page->data + offset_in_page(pos) : NULL;
}

/* The provider leaves what it has polled in place. With that zeroed, a page packs to nothing. */
void dca_frame_zero_polled(struct dca_ring *ring, struct dca_page *page)
{
	const u32 consumer = dca_completions_consumer(ring);
	const u32 pending = (ring->producer - consumer) & ring->mask;
	const size_t first = dca_slot_offset(0, ring->slot_shift);
	const size_t start = (size_t)page->index << PAGE_SHIFT;
	size_t pos;
	u32 index;

	for (pos = max(start, first); pos < start + PAGE_SIZE; pos += dca_ring_slot_size(ring)) {
		index = (pos - first) >> ring->slot_shift;
		if (index > ring->mask || ((index - consumer) & ring->mask) >= pending)
			memset(page->data + offset_in_page(pos), 0, dca_ring_slot_size(ring));
	}
}
