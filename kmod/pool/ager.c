// SPDX-License-Identifier: GPL-2.0
/*
 * Using a page only stamps it, so the data path takes no pool lock. The ager
 * turns each pool's list of lent pages like a clock hand, a few times in each
 * dca_idle_ms, and detaches the pages whose stamp is old. Its work follows the
 * number of attached pages and not of QPs, and a busy page delays no other.
 */
#include <linux/workqueue.h>

#include "base/params.h"
#include "pool/ager.h"
#include "pool/frame.h"

/* Sweeps in each dca_idle_ms, so that a page detaches at most a quarter of that late. */
#define LOOKS_PER_IDLE 4

/* Free blocks are trimmed this often, however long dca_idle_ms is. */
#define LONGEST_SLEEP (HZ / 4)

/* What counts as idle when a page is needed elsewhere, and how far a fault searches for one. */
#define URGENT_IDLE_MS 50
#define URGENT_LOOKS 32

/**
 * struct sweep - one turn of the hand
 * @idle: jiffies without use after which a page goes
 * @fresh: stop at a page that was examined fewer jiffies ago than this
 * @looks: pages to examine at most
 * @goal: pages to detach at most
 * @routine: nobody waits for the pages. Then a CQ that is being polled keeps its own,
 *	and spare blocks are freed on the way, since a large pool takes seconds to turn
 */
struct sweep {
	unsigned long idle;
	unsigned long fresh;
	unsigned long looks;
	unsigned long goal;
	bool routine;
};

static struct workqueue_struct *ager_wq;

static void ager_work_fn(struct work_struct *work);
static DECLARE_DELAYED_WORK(ager_work, ager_work_fn);

static unsigned long idle_jiffies(unsigned long most_ms)
{
	return msecs_to_jiffies(min(dca_param(&dca_idle_ms), most_ms));
}

static unsigned long idle_time(const struct sweep *how, const struct dca_page *page)
{
	return how->routine && dca_frame_may_be_polled(page) ? how->fresh : how->idle;
}

/* Moves the hand by one page. If that page is idle, returns its ring, held, in @ring. */
static bool examine(struct dca_pool *pool, const struct sweep *how, struct dca_ring **ring,
		    u32 *index)
{
	const unsigned long now = jiffies;
	struct dca_page *page;
	bool due;

	*ring = NULL;

	spin_lock_irq(&pool->lock);
	page = list_first_entry_or_null(&pool->ageing, struct dca_page, link);
	due = page && time_after_eq(now, page->examined + how->fresh);
	if (due) {
		page->examined = now;
		list_move_tail(&page->link, &pool->ageing);
		if (time_after_eq(now, READ_ONCE(page->used) + idle_time(how, page)) &&
		    kref_get_unless_zero(&page->ring->mapping.ref)) {
			*ring = page->ring;
			*index = page->index;
		}
	}
	spin_unlock_irq(&pool->lock);
	return due;
}

static unsigned long sweep(struct dca_pool *pool, const struct sweep *how)
{
	unsigned long looks = min(how->looks, dca_pool_level(pool).ageing);
	unsigned long detached = 0;
	struct dca_ring *ring;
	u32 index;

	while (looks-- && detached < how->goal && examine(pool, how, &ring, &index)) {
		if (ring) {
			detached += dca_frame_detach(ring, index, how->routine && how->idle);
			dca_mapping_put(&ring->mapping);
			if (how->routine)
				dca_pool_shrink(pool, dca_param(&dca_min_size));
		}
		cond_resched();
	}
	return detached;
}

static void ager_work_fn(struct work_struct *work)
{
	const unsigned long idle = idle_jiffies(ULONG_MAX);
	const struct sweep how = { idle, idle / LOOKS_PER_IDLE, ULONG_MAX, ULONG_MAX, true };
	struct dca_pool *pool;
	unsigned long cursor;

	dca_for_each_pool(pool, NULL, cursor) {
		sweep(pool, &how);
		dca_pool_shrink(pool, dca_param(&dca_min_size));
		if (dca_pool_is_kernel(pool) && dca_param(&dca_kernel_detach))
			dca_pool_refill(pool);
		if (dca_pool_level(pool).ageing)
			dca_ager_wake();
	}
}

/* A pool has a page to age or to trim. Callable from any context. */
void dca_ager_wake(void)
{
	unsigned long idle = idle_jiffies(ULONG_MAX);

	queue_delayed_work(ager_wq, &ager_work,
			   min_t(unsigned long, DIV_ROUND_UP(idle, LOOKS_PER_IDLE), LONGEST_SLEEP));
}

/* Sweeps at once, because a parameter has changed. */
void dca_ager_run_now(void)
{
	mod_delayed_work(ager_wq, &ager_work, 0);
}

/* Detaches one page ahead of its time, for a pool at its cap. Returns whether it found one. */
bool dca_ager_make_room(struct dca_pool *pool)
{
	const struct sweep how = { idle_jiffies(URGENT_IDLE_MS), 0, URGENT_LOOKS, 1 };

	return sweep(pool, &how);
}

/*
 * Examines at most @looks pages for memory reclaim, and returns how many it detached. If
 * none has been idle for a while it takes any: a page fault costs less than an OOM kill.
 */
unsigned long dca_ager_reclaim(struct dca_pool *pool, unsigned long looks)
{
	const struct sweep idle = { idle_jiffies(URGENT_IDLE_MS), 0, looks, ULONG_MAX };
	const struct sweep any = { 0, 0, looks, ULONG_MAX };

	return sweep(pool, &idle) ?: sweep(pool, &any);
}

int dca_ager_init(void)
{
	ager_wq = alloc_workqueue("dca_ager", WQ_UNBOUND | WQ_MEM_RECLAIM, 1);
	return ager_wq ? 0 : -ENOMEM;
}

/* Every pool has gone, but for one that the ager still holds. */
void dca_ager_exit(void)
{
	/* Waits out a write to a parameter that began while the module was live. */
	kernel_param_lock(THIS_MODULE);
	cancel_delayed_work_sync(&ager_work);
	kernel_param_unlock(THIS_MODULE);
	destroy_workqueue(ager_wq);
}
