// SPDX-License-Identifier: GPL-2.0
/*
 * A ring's life, and how its pages come and go.
 *
 * Attaching unpacks any contents into a zeroed page, publishes the page, and only
 * then maps it. Detaching goes the other way: first unmap, then look. Whatever
 * the program has stored by then is in the page and gets packed; any later
 * store faults, and waits on map_lock. So no cooperation is needed from the
 * provider, and no race with a posting thread can lose a request.
 */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "base/observe.h"
#include "base/params.h"
#include "pool/frame.h"
#include "pool/trace.h"

static struct kmem_cache *ring_cache;

static enum dca_resource ring_resource(enum dca_ring_kind kind)
{
	if (kind == DCA_RING_CQ)
		return DCA_RES_CQMEM;
	return kind == DCA_RING_SQ ? DCA_RES_OCQPMEM : DCA_RES_RQTMEM;
}

/* Whether the kernel writes to it. It cannot wait for a table of frames, so that stays. */
static bool attaches_atomically(const struct dca_ring *ring)
{
	return ring->kind == DCA_RING_CQ || dca_pool_is_kernel(ring->mapping.pool);
}

static void count_size(const struct dca_ring *ring, long bytes)
{
	atomic_long_add(bytes, &ring->mapping.pool->ring_bytes);
	if (ring->kind == DCA_RING_CQ)
		atomic_long_add(bytes, &ring->mapping.pool->cq_bytes);
}

/*
 * Clears the header's four fields from the first page before packing, or restores them
 * after unpacking. struct dca_ring keeps their values, so an empty ring packs to
 * nothing. Exclusive or makes this exact even if the program has overwritten them.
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
	dca_pool_set_stable(ring->mapping.pool, page, stable);
	WRITE_ONCE(ring->stable, ring->stable + (stable ? 1 : -1));
}

void dca_frame_drop_packed(struct dca_ring *ring, u32 index)
{
	lockdep_assert_held(&ring->lock);

	dca_packed_free(ring->mapping.pool, dca_frame_packed(ring, index));
	ring->frames[index] = NULL;
	ring->packed--;
}

static u64 attach_clock(void)
{
	return trace_dca_attach_enabled() ? ktime_get_ns() : 0;
}

static void install(struct dca_ring *ring, u32 index, struct dca_page *page, u64 start)
{
	struct dca_packed *packed = dca_frame_packed(ring, index);
	struct dca_pool *pool = ring->mapping.pool;
	size_t size = dca_packed_size(packed);

	lockdep_assert_held(&ring->lock);

	page->ring = ring;
	page->index = index;
	page->used = jiffies;
	page->stable = ring->reserved;
	page->watched = false;
	if (packed) {
		dca_packed_read(packed, dca_ring_slot_size(ring), 0, page->data, PAGE_SIZE);
		dca_frame_drop_packed(ring, index);
	}
	toggle_header(ring, page);

	ring->frames[index] = page;
	WRITE_ONCE(ring->held, ring->held + 1);
	WRITE_ONCE(ring->stable, ring->stable + page->stable);
	dca_pool_lend(pool, page);

	dca_usage_add(pool->account, ring_resource(ring->kind), PAGE_SIZE);
	dca_count(pool->account, DCA_CNT_ATTACH);
	trace_dca_attach(ring, index, size, start ? ktime_get_ns() - start : 0);
	if (ring->client)
		ring->client->attached(ring->client);
}

/* Takes a page out of its ring and leaves @packed, which may be NULL, in its place. */
static void uninstall(struct dca_ring *ring, struct dca_page *page, struct dca_packed *packed)
{
	struct dca_pool *pool = ring->mapping.pool;

	lockdep_assert_held(&ring->lock);

	ring->frames[page->index] = packed ? (void *)packed + DCA_FRAME_PACKED : NULL;
	ring->packed += !!packed;
	WRITE_ONCE(ring->held, ring->held - 1);
	WRITE_ONCE(ring->stable, ring->stable - page->stable);
	dca_pool_withdraw(pool, page);

	dca_usage_sub(pool->account, ring_resource(ring->kind), PAGE_SIZE);
	dca_count(pool->account, DCA_CNT_DETACH);
	trace_dca_detach(ring, page->index, dca_packed_size(packed));
}

static void give_back(struct dca_ring *ring, struct dca_page *page)
{
	clear_page(page->data);
	dca_pool_give(ring->mapping.pool, page);
}

/* A kernel user's post may be refused, but a completion is owed. */
static struct dca_page *take_atomic(struct dca_ring *ring)
{
	const enum dca_resource resource = ring_resource(ring->kind);
	struct dca_pool *pool = ring->mapping.pool;
	struct dca_page *page;

	if (ring->kind != DCA_RING_CQ && dca_usage_check(pool->account, resource, PAGE_SIZE))
		return NULL;

	page = dca_pool_take(pool, GFP_ATOMIC);
	if (!page && ring->kind == DCA_RING_CQ)
		page = dca_pool_take_preloaded(pool);
	if (!page)
		dca_usage_refuse(pool->account, resource);
	return page;
}

/* Attaches a page, if it is not attached, and never sleeps. Returns it, or NULL. */
struct dca_page *dca_frame_attach_atomic(struct dca_ring *ring, u32 index)
{
	struct dca_page *page = dca_frame_page(ring, index);
	u64 start;

	lockdep_assert_held(&ring->lock);

	if (page) {
		dca_frame_touch(ring, page);
		return page;
	}

	start = attach_clock();
	page = take_atomic(ring);
	if (page)
		install(ring, index, page, start);
	return page;
}

static int alloc_frames(struct dca_ring *ring)
{
	struct dca_pool *pool = ring->mapping.pool;
	struct mem_cgroup *memcg;
	void **frames;

	if (ring->frames)
		return 0;

	memcg = set_active_memcg(pool->memcg);
	frames = kvcalloc(ring->mapping.npages, sizeof(*frames), GFP_KERNEL | pool->gfp);
	set_active_memcg(memcg);
	if (!frames)
		return -ENOMEM;

	spin_lock_irq(&ring->lock);
	ring->frames = frames;
	spin_unlock_irq(&ring->lock);
	return 0;
}

/* Attaches a page, if it is not attached. It stays for as long as map_lock is held. */
static struct dca_page *attach(struct dca_ring *ring, u32 index)
{
	struct dca_pool *pool = ring->mapping.pool;
	struct dca_page *page, *rival;
	u64 start = attach_clock();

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

	/* A completion attaches without map_lock, and may have been quicker. */
	spin_lock_irq(&ring->lock);
	rival = dca_frame_page(ring, index);
	if (!rival)
		install(ring, index, page, start);
	spin_unlock_irq(&ring->lock);

	if (rival)
		dca_pool_give(pool, page);
	return rival ?: page;
}

static bool pack(struct dca_ring *ring, struct dca_page *page)
{
	struct rxe_queue_buf *header = page->data;
	struct dca_packed *packed;

	lockdep_assert_held(&ring->lock);

	if (ring->kind == DCA_RING_CQ)
		dca_frame_zero_polled(ring, page);
	if (!page->index && ring->kind == DCA_RING_CQ)
		ring->consumer = header->consumer_index;
	else if (!page->index)
		ring->producer = header->producer_index;
	toggle_header(ring, page);

	packed = dca_packed_create(ring->mapping.pool, page->data, dca_ring_slot_size(ring));
	if (!IS_ERR(packed)) {
		uninstall(ring, page, packed);
		return true;
	}

	/* The page stays unmapped, so any store to it faults and makes it age again. */
	toggle_header(ring, page);
	if (PTR_ERR(packed) == -E2BIG)
		dca_frame_set_stable(ring, page, true);
	else
		WRITE_ONCE(page->used, jiffies);
	return false;
}

/* @page is unmapped. If it may be being polled, its idle time starts now that a poll faults. */
static bool start_watching(struct dca_page *page)
{
	if (!dca_frame_may_be_polled(page))
		return false;

	WRITE_ONCE(page->watched, true);
	WRITE_ONCE(page->used, jiffies);
	return true;
}

/*
 * Tries to detach a page; if @patient, not one that may be being polled. It only
 * try-locks, since the lock's holder may be in reclaim.
 */
bool dca_frame_detach(struct dca_ring *ring, u32 index, bool patient)
{
	struct dca_page *page;
	void **frames = NULL;
	bool detached;

	if (!mutex_trylock(&ring->map_lock))
		return false;

	dca_mapping_unmap(&ring->mapping, index);

	spin_lock_irq(&ring->lock);
	page = dca_frame_page(ring, index);
	detached = page && !page->stable && !(patient && start_watching(page)) && pack(ring, page);
	if (!ring->held && !ring->packed && !attaches_atomically(ring))
		swap(frames, ring->frames);
	spin_unlock_irq(&ring->lock);
	mutex_unlock(&ring->map_lock);

	kvfree(frames);
	if (detached)
		give_back(ring, page);
	return detached;
}

static vm_fault_t ring_fault(struct dca_mapping *mapping, struct vm_fault *vmf, u32 index)
{
	struct dca_ring *ring = container_of(mapping, struct dca_ring, mapping);
	vm_fault_t ret = VM_FAULT_OOM;
	struct dca_page *page;

	mutex_lock(&ring->map_lock);
	page = attach(ring, index);
	/* Unlocking the ring and then locking the page table puts the contents before the entry. */
	if (page)
		ret = vmf_insert_pfn(vmf->vma, vmf->address, PHYS_PFN(__pa(page->data)));
	mutex_unlock(&ring->map_lock);
	return ret;
}

/* The last VMA has gone, and took its page table entries with it. */
static void ring_release(struct dca_mapping *mapping)
{
	struct dca_ring *ring = container_of(mapping, struct dca_ring, mapping);
	struct dca_page *page;
	u32 index;

	for (index = 0; index < mapping->npages && (ring->held || ring->packed); index++) {
		spin_lock_irq(&ring->lock);
		page = dca_frame_page(ring, index);
		if (page)
			uninstall(ring, page, NULL);
		else if (dca_frame_packed(ring, index))
			dca_frame_drop_packed(ring, index);
		spin_unlock_irq(&ring->lock);

		if (page)
			give_back(ring, page);
		cond_resched();
	}

	count_size(ring, -dca_ring_size(ring));
	kvfree(ring->frames);
	mutex_destroy(&ring->map_lock);
	kmem_cache_free(ring_cache, ring);
}

static const struct dca_mapping_ops ring_ops = {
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
	for (index = 0; index < npages && !err; index++) {
		err = attach(ring, index) ? 0 : -ENOMEM;
		cond_resched();
	}
	mutex_unlock(&ring->map_lock);
	return err;
}

/* Lets the pages of a reserved ring age. */
void dca_ring_unreserve(struct dca_ring *ring)
{
	struct dca_page *page;
	u32 index;

	for (index = 0; index < ring->mapping.npages; index++) {
		spin_lock_irq(&ring->lock);
		ring->reserved = false;
		page = dca_frame_page(ring, index);
		if (page)
			dca_frame_touch(ring, page);
		spin_unlock_irq(&ring->lock);
		cond_resched();
	}
}

/**
 * dca_ring_create() - make a ring
 * @pool: where its pages come from
 * @kind: what it is for
 * @id: the number of its QP, SRQ or CQ
 * @depth: the entries that it must hold
 * @entry_size: the size of the largest
 * @client: is told when a page attaches, until dca_ring_mute(), or NULL
 *
 * A process's ring starts with no page. A kernel ring is reserved whole, since storage
 * drivers cannot survive a refused post; dca_kernel_detach lifts that for work queues.
 *
 * Return: the ring, or NULL for lack of memory.
 */
struct dca_ring *dca_ring_create(struct dca_pool *pool, enum dca_ring_kind kind, u32 id, u32 depth,
				 size_t entry_size, struct dca_ring_client *client)
{
	const bool kernel = dca_pool_is_kernel(pool);
	const bool reserve = kernel && (kind == DCA_RING_CQ || !dca_param(&dca_kernel_detach));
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
	dca_mapping_init(&ring->mapping, pool, &ring_ops,
			 dca_slot_offset(ring->mask + 1, ring->slot_shift));
	count_size(ring, dca_ring_size(ring));
	dca_observe_pool_memory(pool);

	err = dca_usage_check(pool->account, ring_resource(kind),
			      reserve ? dca_ring_size(ring) : PAGE_SIZE);
	if (!err && attaches_atomically(ring))
		err = reserve ? dca_ring_reserve(ring, ring->mask + 1) : alloc_frames(ring);
	if (err) {
		dca_mapping_put(&ring->mapping);
		return NULL;
	}

	if (kernel && !reserve)
		dca_pool_refill(pool);
	ring->client = client;
	return ring;
}

/* Stops the calls to the ring's client. Takes NULL. */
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
		dca_mapping_close(&ring->mapping);
	/* ib_core destroys all that a dead process has left with no break of its own. */
	cond_resched();
}

int dca_ring_module_init(void)
{
	BUILD_BUG_ON(sizeof(struct rxe_queue_buf) % DCA_GRANULE);

	ring_cache = KMEM_CACHE(dca_ring, 0);
	return ring_cache ? 0 : -ENOMEM;
}

void dca_ring_module_exit(void)
{
	dca_pool_free_preloaded();
	kmem_cache_destroy(ring_cache);
}
