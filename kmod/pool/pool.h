/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool lends zeroed pages to the rings of one process on one device, or to
 * that device's kernel rings.
 *
 * A block is a number of pages, not a set of them: any dca_unit_size bytes of
 * free pages make a clean block. So the pages that stay busy after a burst keep
 * alive no more blocks than they fill.
 *
 *	free --take--> locked --lend--> in a ring --withdraw--> locked --give--> free
 *
 * A page in a ring is either ageing, on the pool's list, or stable.
 */
#ifndef DCA_POOL_POOL_H
#define DCA_POOL_POOL_H

#include <linux/kref.h>
#include <linux/list.h>
#include <linux/percpu.h>
#include <linux/rbtree.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "base/account.h"
#include "base/caps.h"

struct dca_checker;
struct dca_history;
struct dca_ring;

/**
 * struct dca_page - a page of ring memory
 * @link: on the pool's free or ageing list, under the pool's lock
 * @data: the memory
 * @ring: who has it, while it is lent
 * @used: when it was last faulted in, or touched by the engine
 * @examined: when it went to the tail of the ageing list
 * @index: its place in @ring
 * @overflow: it is in no block, and is freed when it comes back
 * @stable: it is in a ring but does not age; changes under the ring's lock
 * @watched: it was unmapped at @used, to see whether it is read; under the same lock
 */
struct dca_page {
	struct list_head link;
	void *data;
	struct dca_ring *ring;
	unsigned long used;
	unsigned long examined;
	u32 index;
	bool overflow;
	bool stable;
	bool watched;
};

/* In pages, but for @overflows, which counts events. */
struct dca_pool_level {
	unsigned long total;
	unsigned long free;
	unsigned long active;
	unsigned long ageing;
	unsigned long overflow;
	unsigned long overflows;
	unsigned long in_cqs;
	unsigned long peak;
};

/**
 * struct dca_tally - how far strict mode's silence about a process can be trusted
 * @misuses: the distinct ones that were found, under the lock of the notes
 * @strict: the process is in strict mode
 * @preloaded: the library speaks for it
 * @lost_track: some request could not be followed
 */
struct dca_tally {
	u32 misuses;
	bool strict;
	bool preloaded;
	bool lost_track;
};

/**
 * struct dca_pool - the ring memory of one process, or of the kernel, on one device
 * @ref: held by each context and each ring
 * @id: its place among all pools
 * @account: the device's counters and limits, which outlive the device
 * @task: the process; NULL for the kernel's pool
 * @pid: its number in the first PID namespace; 0 for the kernel's pool
 * @comm: its name when it last opened the device
 * @memcg: the memory cgroup that is charged for its pages and packed pages
 * @gfp: __GFP_ACCOUNT, or 0 for the kernel's pool
 * @file: what the process's mappings belong to
 * @token: tells @memcg's reclaim of the pool; NULL for the kernel's pool
 * @history: diag/'s summary of the process, which outlives it; NULL for the kernel's pool
 * @checker: strict/'s state, or NULL
 * @tally: what that has found
 * @caps: what its owner may ask for
 * @lock: guards the two lists, @level and the three fields after it
 * @free: clean pages
 * @ageing: lent pages, the longest unexamined first
 * @level: how full it is
 * @growing: pages that are being allocated, and count against the cap
 * @offers: mappings that wait for their mmap(), by offset
 * @next_pgoff: where the next mapping goes in @file
 * @ring_bytes: the whole size of its rings, attached or not
 * @packed_bytes: the size of its rings' packed pages
 * @cq_bytes: the part of @ring_bytes that is its CQs'
 * @pinned_bytes: what its memory regions pin
 */
struct dca_pool {
	struct kref ref;
	u32 id;
	struct dca_account *account;
	struct pid *task;
	pid_t pid;
	char comm[TASK_COMM_LEN];
	struct mem_cgroup *memcg;
	gfp_t gfp;
	struct file *file;
	struct list_head *token;
	struct dca_history *history;
	struct dca_checker *checker;
	struct dca_tally tally;
	struct dca_caps caps;

	spinlock_t lock; /* irq-safe; nests inside a ring's */
	struct list_head free;
	struct list_head ageing;
	struct dca_pool_level level;
	unsigned long growing;
	struct rb_root offers;
	pgoff_t next_pgoff;

	atomic_long_t ring_bytes;
	atomic_long_t packed_bytes;
	atomic_long_t cq_bytes;
	atomic_long_t pinned_bytes;
};

struct dca_pool *dca_pool_open(struct dca_account *account, struct task_struct *task);
struct dca_pool *dca_pool_next(const struct dca_account *account, unsigned long *cursor);
void dca_pool_put(struct dca_pool *pool);
struct dca_pool_level dca_pool_level(struct dca_pool *pool);

/* Visits the pools of @account, or with NULL all, holding each. Leave only at the end. */
#define dca_for_each_pool(pool, account, cursor) \
	for ((cursor) = 0; ((pool) = dca_pool_next(account, &(cursor))); dca_pool_put(pool))

struct dca_page *dca_pool_take(struct dca_pool *pool, gfp_t gfp);
void dca_pool_lend(struct dca_pool *pool, struct dca_page *page);
void dca_pool_set_stable(struct dca_pool *pool, struct dca_page *page, bool stable);
void dca_pool_withdraw(struct dca_pool *pool, struct dca_page *page);
void dca_pool_give(struct dca_pool *pool, struct dca_page *page);

DECLARE_PER_CPU(struct dca_page *, dca_preloaded_page);

bool dca_pool_preload_slow(void);
struct dca_page *dca_pool_take_preloaded(struct dca_pool *pool);
void dca_pool_free_preloaded(void);

/*
 * Returns whether this CPU has a page in hand for a CQ, whatever else fails. Work that
 * must end in a completion asks first, and keeps bottom halves off until it has posted.
 */
static inline bool dca_pool_preload(void)
{
	return likely(this_cpu_read(dca_preloaded_page)) || dca_pool_preload_slow();
}

void dca_pool_refill(struct dca_pool *pool);
unsigned long dca_pool_shrink(struct dca_pool *pool, unsigned long keep_bytes);

unsigned long dca_block_pages(void);

static inline bool dca_pool_is_kernel(const struct dca_pool *pool)
{
	return !pool->task;
}

#endif /* DCA_POOL_POOL_H */
