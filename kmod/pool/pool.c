// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "base/intercept.h"
#include "base/limits.h"
#include "base/observe.h"
#include "base/params.h"
#include "pool/ager.h"
#include "pool/mapping.h"
#include "pool/pool.h"
#include "pool/ring.h"
#include "pool/shrinker.h"
#include "pool/trace.h"

/* Every pool, oldest first. Holds no reference. */
static DEFINE_XARRAY_ALLOC1(pools);
static u32 next_pool_id;

/* Keeps two threads of a process from making a pool each. */
static DEFINE_MUTEX(open_lock);

DEFINE_PER_CPU(struct dca_page *, dca_preloaded_page);

unsigned long dca_block_pages(void)
{
	return dca_param(&dca_unit_size) >> PAGE_SHIFT;
}

static struct dca_page *page_create(gfp_t gfp)
{
	struct dca_page *page = kzalloc(sizeof(*page), gfp);

	if (!page)
		return NULL;

	page->data = (void *)get_zeroed_page(gfp);
	if (page->data)
		return page;
	kfree(page);
	return NULL;
}

static struct dca_page *page_alloc(struct dca_pool *pool, gfp_t gfp)
{
	struct mem_cgroup *memcg = set_active_memcg(pool->memcg);
	struct dca_page *page = page_create(gfp | pool->gfp);

	set_active_memcg(memcg);
	return page;
}

static void page_free(struct dca_page *page)
{
	free_page((unsigned long)page->data);
	kfree(page);
}

static void page_free_list(struct list_head *list)
{
	struct dca_page *page, *next;

	list_for_each_entry_safe(page, next, list, link)
		page_free(page);
}

static void pool_release(struct kref *ref)
{
	struct dca_pool *pool = container_of(ref, struct dca_pool, ref);

	if (pool->id)
		xa_erase(&pools, pool->id);
	dca_observe_pool_release(pool);
	dca_strict_pool_release(pool);
	dca_shrinker_remove(pool);
	dca_pool_shrink(pool, 0);
	WARN_ON_ONCE(pool->level.total || pool->level.overflow);

	if (pool->file)
		fput(pool->file);
	mem_cgroup_put(pool->memcg);
	put_pid(pool->task);
	dca_account_put(pool->account);
	kfree(pool);
}

/* Process context only, but safe in memory reclaim. */
void dca_pool_put(struct dca_pool *pool)
{
	kref_put(&pool->ref, pool_release);
}

/* The first pool of @account (NULL: any) at or past @cursor, held. Moves @cursor past it. */
struct dca_pool *dca_pool_next(const struct dca_account *account, unsigned long *cursor)
{
	struct dca_pool *pool;
	unsigned long id;

	xa_lock(&pools);
	xa_for_each_start(&pools, id, pool, *cursor) {
		if ((!account || pool->account == account) && kref_get_unless_zero(&pool->ref)) {
			*cursor = id + 1;
			break;
		}
	}
	xa_unlock(&pools);
	return pool;
}

static struct dca_pool *pool_create(struct dca_account *account, struct task_struct *task)
{
	struct dca_pool *pool = kzalloc(sizeof(*pool), GFP_KERNEL);
	int err;

	if (!pool)
		return ERR_PTR(-ENOMEM);

	kref_init(&pool->ref);
	spin_lock_init(&pool->lock);
	INIT_LIST_HEAD(&pool->free);
	INIT_LIST_HEAD(&pool->ageing);
	kref_get(&account->ref);
	pool->account = account;
	pool->caps = (struct dca_caps){ DCA_CAPS(DCA_CAP_DEFAULT) };

	if (task) {
		pool->task = get_pid(task_tgid(task));
		pool->pid = task_tgid_nr(task);
		pool->memcg = get_mem_cgroup_from_mm(task->mm);
		pool->gfp = __GFP_ACCOUNT;
		err = dca_pool_file_open(pool) ?: dca_shrinker_add(pool) ?:
		      dca_observe_pool_open(pool);
		if (err)
			goto err_put;
	}

	err = dca_strict_pool_open(pool);
	if (err)
		goto err_put;

	err = xa_alloc_cyclic(&pools, &pool->id, pool, xa_limit_31b, &next_pool_id, GFP_KERNEL);
	if (err < 0) {
		pool->id = 0;
		goto err_put;
	}
	return pool;

err_put:
	dca_pool_put(pool);
	return ERR_PTR(err);
}

/* Finds or makes the pool of @task's process, or with NULL the kernel's. */
struct dca_pool *dca_pool_open(struct dca_account *account, struct task_struct *task)
{
	struct pid *tgid = task ? task_tgid(task) : NULL;
	unsigned long cursor = 0;
	struct dca_pool *pool;

	mutex_lock(&open_lock);
	while ((pool = dca_pool_next(account, &cursor)) && pool->task != tgid)
		dca_pool_put(pool);
	if (!pool)
		pool = pool_create(account, task);
	if (!IS_ERR(pool))
		strscpy(pool->comm, task ? task->group_leader->comm : "kernel", sizeof(pool->comm));
	mutex_unlock(&open_lock);
	return pool;
}

struct dca_pool_level dca_pool_level(struct dca_pool *pool)
{
	struct dca_pool_level level;
	unsigned long flags;

	spin_lock_irqsave(&pool->lock, flags);
	level = pool->level;
	spin_unlock_irqrestore(&pool->lock, flags);
	return level;
}

static bool exceeds_cap(unsigned long pages)
{
	unsigned long cap = dca_param(&dca_max_size);

	return cap && pages > cap >> PAGE_SHIFT;
}

/* Adds one block, whole or not at all. Returns -ENOSPC at the cap. */
static int pool_grow(struct dca_pool *pool, gfp_t gfp)
{
	const unsigned long count = dca_block_pages();
	unsigned long flags, got;
	struct dca_page *page;
	LIST_HEAD(block);
	bool full;

	spin_lock_irqsave(&pool->lock, flags);
	full = exceeds_cap(pool->level.total + pool->growing + count);
	if (!full)
		pool->growing += count;
	spin_unlock_irqrestore(&pool->lock, flags);
	if (full)
		return -ENOSPC;

	/* The caller needs one page. The others are not worth an OOM kill. */
	for (got = 0; got < count; got++) {
		page = page_alloc(pool, gfp | __GFP_NORETRY | __GFP_NOWARN);
		if (!page)
			break;
		list_add(&page->link, &block);
	}

	spin_lock_irqsave(&pool->lock, flags);
	pool->growing -= count;
	if (got == count) {
		list_splice_init(&block, &pool->free);
		pool->level.total += count;
		pool->level.free += count;
		dca_count(pool->account, DCA_CNT_GROW);
		trace_dca_pool_grow(pool);
	}
	spin_unlock_irqrestore(&pool->lock, flags);

	page_free_list(&block);
	return got == count ? 0 : -ENOMEM;
}

/* Tops up the reserve that posts from atomic context draw on. */
void dca_pool_refill(struct dca_pool *pool)
{
	unsigned long reserve = dca_param(&dca_min_size) >> PAGE_SHIFT;

	while (dca_pool_level(pool).free + dca_block_pages() <= reserve &&
	       !pool_grow(pool, GFP_NOIO))
		cond_resched();
}

static bool pool_shrink_one(struct dca_pool *pool, unsigned long keep_bytes)
{
	const unsigned long count = dca_block_pages();
	struct dca_pool_level *level = &pool->level;
	unsigned long flags, i;
	LIST_HEAD(block);
	bool surplus;

	spin_lock_irqsave(&pool->lock, flags);
	surplus = level->free >= count &&
		  (level->free << PAGE_SHIFT > keep_bytes || exceeds_cap(level->total));
	if (surplus) {
		for (i = 0; i < count; i++)
			list_move(pool->free.prev, &block);
		level->total -= count;
		level->free -= count;
		dca_count(pool->account, DCA_CNT_SHRINK);
		trace_dca_pool_shrink(pool);
	}
	spin_unlock_irqrestore(&pool->lock, flags);

	page_free_list(&block);
	return surplus;
}

/* Frees clean blocks while more than @keep_bytes are free. Returns how many pages. */
unsigned long dca_pool_shrink(struct dca_pool *pool, unsigned long keep_bytes)
{
	unsigned long freed = 0;

	while (pool_shrink_one(pool, keep_bytes)) {
		freed += dca_block_pages();
		cond_resched();
	}
	return freed;
}

static struct dca_page *take_free(struct dca_pool *pool)
{
	struct dca_page *page;
	unsigned long flags;

	spin_lock_irqsave(&pool->lock, flags);
	page = list_first_entry_or_null(&pool->free, struct dca_page, link);
	if (page) {
		list_del(&page->link);
		pool->level.free--;
	}
	spin_unlock_irqrestore(&pool->lock, flags);
	return page;
}

/* Takes NULL. */
static struct dca_page *as_overflow(struct dca_pool *pool, struct dca_page *page)
{
	unsigned long flags;

	if (!page)
		return NULL;

	page->overflow = true;
	spin_lock_irqsave(&pool->lock, flags);
	pool->level.overflow++;
	pool->level.overflows++;
	dca_count(pool->account, DCA_CNT_OVERFLOW);
	trace_dca_pool_overflow(pool);
	spin_unlock_irqrestore(&pool->lock, flags);
	return page;
}

/*
 * Returns a zeroed page: a free one, else one of a new block, else at the cap one that
 * another ring is not using, else an overflow page. A store to a ring cannot be
 * refused, so this fails only if the page allocator does.
 */
struct dca_page *dca_pool_take(struct dca_pool *pool, gfp_t gfp)
{
	struct dca_page *page;
	int err;

	while (!(page = take_free(pool))) {
		err = pool_grow(pool, gfp);
		if (!err)
			continue;
		if (err != -ENOSPC || !gfpflags_allow_blocking(gfp) || !dca_ager_make_room(pool))
			return as_overflow(pool, page_alloc(pool, gfp | __GFP_NOWARN));
	}
	return page;
}

bool dca_pool_preload_slow(void)
{
	struct dca_page *page = page_create(GFP_ATOMIC | __GFP_NOWARN);

	this_cpu_write(dca_preloaded_page, page);
	return page;
}

/* For a completion, when dca_pool_take() has failed. No cgroup is charged for this page. */
struct dca_page *dca_pool_take_preloaded(struct dca_pool *pool)
{
	return as_overflow(pool, this_cpu_xchg(dca_preloaded_page, NULL));
}

void dca_pool_free_preloaded(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (per_cpu(dca_preloaded_page, cpu))
			page_free(per_cpu(dca_preloaded_page, cpu));
}

static void start_ageing(struct dca_pool *pool, struct dca_page *page)
{
	lockdep_assert_held(&pool->lock);

	page->examined = jiffies;
	list_add_tail(&page->link, &pool->ageing);
	pool->level.ageing++;
	dca_ager_wake();
}

static void stop_ageing(struct dca_pool *pool, struct dca_page *page)
{
	lockdep_assert_held(&pool->lock);

	list_del(&page->link);
	pool->level.ageing--;
}

/* Notes that a page from dca_pool_take() is now in page->ring. */
void dca_pool_lend(struct dca_pool *pool, struct dca_page *page)
{
	struct dca_pool_level *level = &pool->level;
	unsigned long flags;

	spin_lock_irqsave(&pool->lock, flags);
	if (!page->overflow)
		level->active++;
	level->in_cqs += page->ring->kind == DCA_RING_CQ;
	level->peak = max(level->peak, level->active + level->overflow);
	if (!page->stable)
		start_ageing(pool, page);
	spin_unlock_irqrestore(&pool->lock, flags);
}

void dca_pool_set_stable(struct dca_pool *pool, struct dca_page *page, bool stable)
{
	unsigned long flags;

	spin_lock_irqsave(&pool->lock, flags);
	page->stable = stable;
	if (stable)
		stop_ageing(pool, page);
	else
		start_ageing(pool, page);
	spin_unlock_irqrestore(&pool->lock, flags);
}

/* Undoes dca_pool_lend(). After this the ager cannot find page->ring. */
void dca_pool_withdraw(struct dca_pool *pool, struct dca_page *page)
{
	unsigned long flags;

	spin_lock_irqsave(&pool->lock, flags);
	if (!page->overflow)
		pool->level.active--;
	pool->level.in_cqs -= page->ring->kind == DCA_RING_CQ;
	if (!page->stable)
		stop_ageing(pool, page);
	spin_unlock_irqrestore(&pool->lock, flags);
}

/* Undoes dca_pool_take(). The page must be all zeros again. */
void dca_pool_give(struct dca_pool *pool, struct dca_page *page)
{
	bool overflow = page->overflow;
	unsigned long flags;

	spin_lock_irqsave(&pool->lock, flags);
	if (overflow) {
		pool->level.overflow--;
	} else {
		list_add(&page->link, &pool->free);
		pool->level.free++;
	}
	spin_unlock_irqrestore(&pool->lock, flags);

	if (overflow)
		page_free(page);
	else
		dca_ager_wake();
}
