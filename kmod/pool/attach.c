// SPDX-License-Identifier: GPL-2.0
/*
 * A ring's life, and how its pages come and go.
 *
 * Attaching unpacks the record into a zeroed page, publishes the page, and only
 * then maps it. Detaching goes the other way: first unmap, then look. Whatever
 * the program has stored by then is in the page and gets packed; any later
 * store faults, and waits on map_lock. So no cooperation is needed from the
 * provider, and no race with a posting thread can lose a request.
 */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "diag/trace.h"
#include "inject/history.h"
#include "params.h"
#include "pool/frame.h"

static struct kmem_cache *ring_cache;

static enum dca_resource ring_resource(enum dca_ring_kind kind)
{
	return kind == DCA_RING_SQ ? DCA_RES_OCQPMEM : DCA_RES_RQTMEM;
}

/*
 * Takes the header's four values out of the first page, or puts them back. The
 * ring keeps them, so an empty ring needs no record. Exclusive or makes this
 * exact even if the program has scribbled on them.
 */
static void toggle_header(const struct dca_ring *ring, struct dca_page *page)
{
	struct rxe_queue_buf *header = page->data;

	if (page->index)
		return;

	header->log2_elem_size ^= ring->slot_shift;
	header->index_mask ^= ring->mask;
	header->producer_index ^= ring->producer;
	header->consumer_index ^= ring->consumer;
}

void dca_frame_set_stable(struct dca_ring *ring, struct dca_page *page, bool stable)
{
	lockdep_assert_held(&ring->lock);

	if (page->stable == stable)
		return;
	dca_pool_set_stable(ring->region.pool, page, stable);
	WRITE_ONCE(ring->stable, ring->stable + (stable ? 1 : -1));
}

void dca_frame_drop_record(struct dca_ring *ring, u32 index)
{
	dca_record_free(ring->region.pool, dca_frame_record(ring, index));
	ring->frames[index] = NULL;
	ring->packed--;
}

static u64 attach_clock(void)
{
	return trace_dca_attach_enabled() ? ktime_get_ns() : 0;
}

static void install(struct dca_ring *ring, u32 index, struct dca_page *page, u64 start)
{
	struct dca_record *record = dca_frame_record(ring, index);
	struct dca_pool *pool = ring->region.pool;
	size_t packed = dca_record_size(record);

	page->ring = ring;
	page->index = index;
	page->used = jiffies;
	page->stable = ring->reserved;
	if (record) {
		dca_record_read(record, dca_ring_slot_size(ring), 0, page->data, PAGE_SIZE);
		dca_frame_drop_record(ring, index);
	}
	toggle_header(ring, page);

	ring->frames[index] = page;
	WRITE_ONCE(ring->held, ring->held + 1);
	WRITE_ONCE(ring->stable, ring->stable + page->stable);
	dca_pool_lend(pool, page);

	dca_usage_add(pool->account, ring_resource(ring->kind), PAGE_SIZE);
	dca_count(pool->account, DCA_CNT_ATTACH);
	trace_dca_attach(ring, index, packed, start ? ktime_get_ns() - start : 0);
	if (ring->client)
		ring->client->attached(ring->client);
}

/* Takes a page out of its ring and leaves @record, which may be NULL, in its place. */
static void uninstall(struct dca_ring *ring, struct dca_page *page, struct dca_record *record)
{
	struct dca_pool *pool = ring->region.pool;

	lockdep_assert_held(&ring->lock);

	ring->frames[page->index] = record ? (void *)record + DCA_FRAME_PACKED : NULL;
	ring->packed += !!record;
	WRITE_ONCE(ring->held, ring->held - 1);
	WRITE_ONCE(ring->stable, ring->stable - page->stable);
	dca_pool_withdraw(pool, page);

	dca_usage_sub(pool->account, ring_resource(ring->kind), PAGE_SIZE);
	dca_count(pool->account, DCA_CNT_DETACH);
	trace_dca_detach(ring, page->index, dca_record_size(record));
}

static void give_back(struct dca_ring *ring, struct dca_page *page)
{
	clear_page(page->data);
	dca_pool_give(ring->region.pool, page);
}

/* Makes sure of a page for a post from the kernel, which can be told no. */
int dca_frame_attach_atomic(struct dca_ring *ring, u32 index)
{
	struct dca_page *page = dca_frame_page(ring, index);
	struct dca_pool *pool = ring->region.pool;
	u64 start;

	if (page) {
		dca_frame_touch(ring, page);
		return 0;
	}

	start = attach_clock();
	if (dca_usage_check(pool->account, ring_resource(ring->kind), PAGE_SIZE))
		return -ENOMEM;
	page = dca_pool_take(pool, GFP_ATOMIC);
	if (!page) {
		dca_usage_refuse(pool->account, ring_resource(ring->kind));
		return -ENOMEM;
	}
	install(ring, index, page, start);
	return 0;
}

static int alloc_frames(struct dca_ring *ring)
{
	struct dca_pool *pool = ring->region.pool;
	struct mem_cgroup *memcg;
	void **frames;

	if (ring->frames)
		return 0;

	memcg = set_active_memcg(pool->memcg);
	frames = kvcalloc(ring->region.npages, sizeof(*frames), GFP_KERNEL | pool->gfp);
	set_active_memcg(memcg);
	if (!frames)
		return -ENOMEM;

	spin_lock_irq(&ring->lock);
	ring->frames = frames;
	spin_unlock_irq(&ring->lock);
	return 0;
}

/* Makes sure of a page, which then stays for as long as map_lock is held. */
static struct dca_page *attach(struct dca_ring *ring, u32 index)
{
	struct dca_pool *pool = ring->region.pool;
	u64 start = attach_clock();
	struct dca_page *page;

	lockdep_assert_held(&ring->map_lock);

	spin_lock_irq(&ring->lock);
	page = dca_frame_page(ring, index);
	if (page)
		dca_frame_touch(ring, page);
	spin_unlock_irq(&ring->lock);
	if (page)
		return page;

	if (!alloc_frames(ring))
		page = dca_pool_take(pool, GFP_KERNEL);
	if (!page) {
		dca_usage_refuse(pool->account, ring_resource(ring->kind));
		return NULL;
	}

	/* Only dca_ring_push() attaches without map_lock, and never to a ring that can fault. */
	spin_lock_irq(&ring->lock);
	install(ring, index, page, start);
	spin_unlock_irq(&ring->lock);
	return page;
}

static bool pack(struct dca_ring *ring, struct dca_page *page)
{
	struct rxe_queue_buf *header = page->data;
	struct dca_record *record;

	if (!page->index)
		ring->producer = header->producer_index;
	toggle_header(ring, page);

	record = dca_record_pack(ring->region.pool, page->data, dca_ring_slot_size(ring));
	if (!IS_ERR(record)) {
		uninstall(ring, page, record);
		return true;
	}

	/* Left unmapped, a stable page cannot change without dca_frame_touch(). */
	toggle_header(ring, page);
	if (PTR_ERR(record) == -E2BIG)
		dca_frame_set_stable(ring, page, true);
	else
		WRITE_ONCE(page->used, jiffies);
	return false;
}

/* Tries to give a page back to the pool. Never waits for a fault, which may be in reclaim. */
bool dca_frame_detach(struct dca_ring *ring, u32 index)
{
	struct dca_page *page;
	void **frames = NULL;
	bool detached;

	if (!mutex_trylock(&ring->map_lock))
		return false;

	dca_region_unmap(&ring->region, index);

	spin_lock_irq(&ring->lock);
	page = dca_frame_page(ring, index);
	detached = page && !page->stable && pack(ring, page);
	/* A kernel ring keeps its table, since a post could not wait for a new one. */
	if (!ring->held && !ring->packed && !dca_pool_is_kernel(ring->region.pool))
		swap(frames, ring->frames);
	spin_unlock_irq(&ring->lock);
	mutex_unlock(&ring->map_lock);

	kvfree(frames);
	if (detached)
		give_back(ring, page);
	return detached;
}

static vm_fault_t ring_fault(struct dca_region *region, struct vm_fault *vmf, u32 index)
{
	struct dca_ring *ring = container_of(region, struct dca_ring, region);
	vm_fault_t ret = VM_FAULT_OOM;
	struct dca_page *page;

	mutex_lock(&ring->map_lock);
	page = attach(ring, index);
	if (page)
		ret = vmf_insert_pfn(vmf->vma, vmf->address, PHYS_PFN(__pa(page->data)));
	mutex_unlock(&ring->map_lock);
	return ret;
}

/* The last VMA has gone, and took its page table entries with it. */
static void ring_release(struct dca_region *region)
{
	struct dca_ring *ring = container_of(region, struct dca_ring, region);
	struct dca_page *page;
	u32 index;

	for (index = 0; index < region->npages && (ring->held || ring->packed); index++) {
		spin_lock_irq(&ring->lock);
		page = dca_frame_page(ring, index);
		if (page)
			uninstall(ring, page, NULL);
		else if (dca_frame_record(ring, index))
			dca_frame_drop_record(ring, index);
		spin_unlock_irq(&ring->lock);

		if (page)
			give_back(ring, page);
	}

	atomic_long_sub(dca_ring_size(ring), &region->pool->ring_bytes);
	kvfree(ring->frames);
	mutex_destroy(&ring->map_lock);
	kmem_cache_free(ring_cache, ring);
}

static const struct dca_region_ops ring_ops = {
	.fault = ring_fault,
	.release = ring_release,
};

/* Attaches the header and the first @slots of a new ring, and keeps them attached. */
int dca_ring_reserve(struct dca_ring *ring, u32 slots)
{
	u32 index, npages = DIV_ROUND_UP(dca_slot_offset(slots, ring->slot_shift), PAGE_SIZE);
	int err = 0;

	mutex_lock(&ring->map_lock);
	ring->reserved = true;
	for (index = 0; index < npages && !err; index++)
		err = attach(ring, index) ? 0 : -ENOMEM;
	mutex_unlock(&ring->map_lock);
	return err;
}

/* Lets the pages of a reserved ring age. */
void dca_ring_unreserve(struct dca_ring *ring)
{
	struct dca_page *page;
	u32 index;

	for (index = 0; index < ring->region.npages; index++) {
		spin_lock_irq(&ring->lock);
		ring->reserved = false;
		page = dca_frame_page(ring, index);
		if (page)
			dca_frame_touch(ring, page);
		spin_unlock_irq(&ring->lock);
	}
}

/**
 * dca_ring_create() - make a ring
 * @pool: where its pages come from
 * @kind: what it is for
 * @id: the number of its QP or SRQ
 * @depth: the requests that it must hold
 * @entry_size: the size of the largest
 * @client: who hears of attachments until dca_ring_mute(), or NULL
 *
 * A process's ring starts with no page. A kernel ring is reserved whole, unless
 * dca_kernel_detach is set: storage drivers cannot survive a refused post.
 *
 * Return: the ring, or NULL for lack of memory.
 */
struct dca_ring *dca_ring_create(struct dca_pool *pool, enum dca_ring_kind kind, u32 id, u32 depth,
				 size_t entry_size, struct dca_ring_client *client)
{
	const bool kernel = dca_pool_is_kernel(pool);
	const bool reserve = kernel && !dca_param(&dca_kernel_detach);
	struct dca_ring *ring = kmem_cache_zalloc(ring_cache, GFP_KERNEL | pool->gfp);
	int err;

	if (!ring)
		return NULL;

	mutex_init(&ring->map_lock);
	spin_lock_init(&ring->lock);
	ring->kind = kind;
	ring->id = id;
	ring->mask = dca_index_mask(depth);
	ring->slot_shift = order_base_2(max_t(size_t, entry_size, DCA_GRANULE));
	dca_region_init(&ring->region, pool, &ring_ops,
			dca_slot_offset(ring->mask + 1, ring->slot_shift));
	atomic_long_add(dca_ring_size(ring), &pool->ring_bytes);
	dca_history_note_memory(pool);

	err = dca_usage_check(pool->account, ring_resource(kind),
			      reserve ? dca_ring_size(ring) : PAGE_SIZE);
	if (!err && kernel)
		err = reserve ? dca_ring_reserve(ring, ring->mask + 1) : alloc_frames(ring);
	if (err) {
		dca_region_put(&ring->region);
		return NULL;
	}

	if (kernel && !reserve)
		dca_pool_refill(pool);
	ring->client = client;
	return ring;
}

/* After this the client hears no more. Takes NULL. */
void dca_ring_mute(struct dca_ring *ring)
{
	if (!ring)
		return;

	spin_lock_irq(&ring->lock);
	ring->client = NULL;
	spin_unlock_irq(&ring->lock);
}

/* The engine is done with the ring, which lives on while it is mapped. Takes NULL. */
void dca_ring_close(struct dca_ring *ring)
{
	if (ring)
		dca_region_close(&ring->region);
}

int dca_ring_module_init(void)
{
	BUILD_BUG_ON(sizeof(struct rxe_queue_buf) % DCA_GRANULE);

	ring_cache = KMEM_CACHE(dca_ring, 0);
	return ring_cache ? 0 : -ENOMEM;
}

void dca_ring_module_exit(void)
{
	kmem_cache_destroy(ring_cache);
}
