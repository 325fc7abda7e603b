// SPDX-License-Identifier: GPL-2.0
/*
 * ib_umem_odp is of no use here. It allocates for every page of the region at once, and
 * its table is under a mutex, which the engine cannot take. So the table is sparse, the
 * engine reads it inside an access, and an invalidation waits for those: see access.h.
 */
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "verbs/access.h"
#include "verbs/paging.h"
#include "verbs/trace.h"

#define TAG_WRITABLE 1

/* Pages that are faulted in, and then entered, at a time. */
#define BATCH 32

/* Returns 0 if the range is all there, and it then stays until the caller's access ends. */
int dca_paging_check(struct dca_paging *paging, u64 pos, u32 length, bool write,
		     struct dca_failure *failure)
{
	XA_STATE(xas, &paging->pages, pos >> PAGE_SHIFT);
	const u64 end = pos + length;
	void *entry;

	/* Pairs with the release in take_out(). */
	if (!smp_load_acquire(&paging->closed)) {
		for (entry = xas_load(&xas); entry; entry = xas_next(&xas)) {
			if (xa_is_internal(entry) || (write && !xa_pointer_tag(entry)))
				break;
			if (xas.xa_index == (end - 1) >> PAGE_SHIFT)
				return 0;
		}
	}

	pos = max(pos, (u64)xas.xa_index << PAGE_SHIFT);
	failure->paging = paging;
	failure->key = paging->key;
	failure->addr = paging->base + pos;
	failure->length = end - pos;
	failure->granted = write;
	return dca_blame(failure, DCA_CAUSE_PAGE_FAULT);
}

static void take_out(struct dca_paging *paging, unsigned long first, unsigned long last,
		     bool may_sleep)
{
	unsigned long index, count = 0;
	void *entry;

	lockdep_assert_held(&paging->lock);

	WRITE_ONCE(paging->closed, true);
	dca_accesses_wait();

	xa_for_each_range(&paging->pages, index, entry, first, last) {
		xa_erase(&paging->pages, index);
		if (!(++count % BATCH) && may_sleep)
			cond_resched();
	}
	WRITE_ONCE(paging->present, paging->present - count);
	/* Whoever finds the table open again finds these gone. */
	smp_store_release(&paging->closed, false);

	dca_count_add(paging->pool->account, DCA_CNT_ODP_INVALIDATIONS, count);
	trace_dca_odp_invalidate(paging, paging->base + (first << PAGE_SHIFT), count);
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct dca_paging *paging = container_of(notifier, struct dca_paging, notifier);
	const unsigned long last = (range->end - 1 - paging->base) >> PAGE_SHIFT;
	unsigned long first = (max(range->start, paging->base) - paging->base) >> PAGE_SHIFT;
	const bool may_sleep = mmu_notifier_range_blockable(range);

	if (may_sleep)
		mutex_lock(&paging->lock);
	else if (!mutex_trylock(&paging->lock))
		return false;

	mmu_interval_set_seq(notifier, sequence);
	if (xa_find(&paging->pages, &first, last, XA_PRESENT))
		take_out(paging, first, last, may_sleep);
	mutex_unlock(&paging->lock);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = invalidate };

/* Returns -EAGAIN if the pages must be looked up again. */
static int enter_pages(struct dca_paging *paging, unsigned long sequence, unsigned long index,
		       struct page **pages, int count, unsigned long tag)
{
	const unsigned long end = index + count;
	void *old;
	int err = 0;

	mutex_lock(&paging->lock);
	if (mmu_interval_read_retry(&paging->notifier, sequence))
		err = -EAGAIN;
	for (; index < end && !err; index++, pages++) {
		if (!tag && xa_load(&paging->pages, index))
			continue;
		old = xa_store(&paging->pages, index, xa_tag_pointer(page_address(*pages), tag),
			       GFP_NOWAIT | __GFP_NOWARN);
		err = xa_err(old);
		WRITE_ONCE(paging->present, paging->present + !old);
	}
	mutex_unlock(&paging->lock);

	if (err == -ENOMEM)
		err = xa_reserve(&paging->pages, index - 1, GFP_KERNEL) ?: -EAGAIN;
	return err;
}

/*
 * Unlike hmm_range_fault(), this waits for userfaultfd, refuses memory that the kernel does
 * not map, and dirties a page that is wanted for writing. It cannot become clean without an
 * invalidation. The lookup is remote, so that no thread's protection keys bind the device.
 */
static int get_pages(struct mm_struct *mm, unsigned long addr, int count, u32 how,
		     struct page **pages)
{
	const unsigned int flags = (how & DCA_FILL_WRITABLE ? FOLL_WRITE : 0) |
				   (how & DCA_FILL_NO_WAIT ? FOLL_NOWAIT : 0);
	int locked = 1, got;

	if (mmap_read_lock_killable(mm))
		return -EINTR;
	got = get_user_pages_remote(mm, addr, count, flags, pages, &locked);
	if (locked)
		mmap_read_unlock(mm);
	return got;
}

/* Returns how many pages it has entered, or an error. */
static int fill_batch(struct dca_paging *paging, unsigned long index, int count, u32 how)
{
	const unsigned long addr = paging->base + (index << PAGE_SHIFT);
	const unsigned long tag = how & DCA_FILL_WRITABLE ? TAG_WRITABLE : 0;
	struct page *pages[BATCH];
	unsigned long sequence;
	int got, err, i;

	do {
		cond_resched();
		sequence = mmu_interval_read_begin(&paging->notifier);
		if (how & DCA_FILL_IF_RESIDENT)
			got = get_user_pages_fast_only(addr, count, 0, pages);
		else
			got = get_pages(paging->notifier.mm, addr, count, how, pages);
		if (got <= 0)
			return got;

		err = enter_pages(paging, sequence, index, pages, got, tag);
		for (i = 0; i < got; i++)
			put_page(pages[i]);
	} while (err == -EAGAIN);
	return err ?: got;
}

/**
 * dca_paging_fill() - enter a range of the process's memory in the table
 * @paging: the table, whose address space is held; for DCA_FILL_IF_RESIDENT, the caller's
 * @addr: where the range starts, inside the MR
 * @length: its length, which is not 0
 * @how: enum dca_fill
 *
 * Return: the bytes from @addr on that it got through, or an error if there are none.
 */
long dca_paging_fill(struct dca_paging *paging, unsigned long addr, u32 length, u32 how)
{
	const unsigned long first = (addr - paging->base) >> PAGE_SHIFT;
	const unsigned long count = DIV_ROUND_UP(offset_in_page(addr) + (u64)length, PAGE_SIZE);
	struct mem_cgroup *memcg;
	unsigned long done = 0;
	int got = 0;

	if (addr >= TASK_SIZE_MAX)
		return -EFAULT;

	memcg = set_active_memcg(paging->pool->memcg);
	while (done < count && !fatal_signal_pending(current)) {
		got = fill_batch(paging, first + done, min_t(unsigned long, count - done, BATCH),
				 how);
		if (got < 0 || (!got && !(how & DCA_FILL_IF_RESIDENT)))
			break;
		dca_count_add(paging->pool->account, DCA_CNT_ODP_PAGES, got);
		done += got ?: 1;
	}
	set_active_memcg(memcg);

	if (!done)
		return got ?: -EFAULT;
	return min_t(u64, length, (done << PAGE_SHIFT) - offset_in_page(addr));
}

/* For the calling process's memory from @start. */
struct dca_paging *dca_paging_create(struct dca_pool *pool, u32 key, u64 start, u64 length)
{
	struct dca_paging *paging = kzalloc(sizeof(*paging), GFP_KERNEL | pool->gfp);
	int err;

	if (!paging)
		return ERR_PTR(-ENOMEM);

	kref_init(&paging->ref);
	mutex_init(&paging->lock);
	xa_init_flags(&paging->pages, XA_FLAGS_ACCOUNT);
	paging->pool = pool;
	paging->base = start & PAGE_MASK;
	paging->key = key;

	err = mmu_interval_notifier_insert(&paging->notifier, current->mm, start, length ?: 1,
					   &notifier_ops);
	if (err) {
		kfree(paging);
		return ERR_PTR(err);
	}
	kref_get(&pool->ref);
	return paging;
}

static void paging_release(struct kref *ref)
{
	struct dca_paging *paging = container_of(ref, struct dca_paging, ref);
	unsigned long index;
	void *entry;

	mmu_interval_notifier_remove(&paging->notifier);
	/* xa_destroy() alone would go through a table of any size with interrupts off. */
	xa_for_each(&paging->pages, index, entry) {
		xa_erase(&paging->pages, index);
		cond_resched();
	}
	xa_destroy(&paging->pages);
	dca_pool_put(paging->pool);
	kfree_rcu(paging, rcu);
}

void dca_paging_put(struct dca_paging *paging)
{
	kref_put(&paging->ref, paging_release);
}
