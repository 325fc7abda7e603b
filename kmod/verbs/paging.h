/* SPDX-License-Identifier: GPL-2.0 */
/*
 * On-demand paging: the device's own page table for one MR. It mirrors those of the
 * process's pages that requests have needed, and pins none of them.
 */
#ifndef DCA_VERBS_PAGING_H
#define DCA_VERBS_PAGING_H

#include <linux/kref.h>
#include <linux/mmu_notifier.h>
#include <linux/xarray.h>

#include "base/failure.h"
#include "pool/pool.h"

/**
 * struct dca_paging - the pages of an on-demand MR; freed after an RCU grace period
 * @ref: held by the MR, and by each fault that is being served
 * @notifier: tells of changes to the process's page tables
 * @pool: the owner's, held
 * @base: the process's address of the first page
 * @key: the MR's
 * @lock: guards changes to the rest. Reclaim takes it, so nothing may allocate under it
 * @pages: kernel addresses by page from @base, tagged if they are writable
 * @present: how many
 * @closed: pages are being taken out, and no access may start
 * @rcu: for freeing it
 */
struct dca_paging {
	struct kref ref;
	struct mmu_interval_notifier notifier;
	struct dca_pool *pool;
	unsigned long base;
	u32 key;
	struct mutex lock; /* inside mmap_lock */
	struct xarray pages;
	unsigned long present;
	bool closed;
	struct rcu_head rcu;
};

/**
 * enum dca_fill - flags for dca_paging_fill()
 * @DCA_FILL_WRITABLE: the pages must be writable
 * @DCA_FILL_NO_WAIT: stop at a page that a disk or a userfaultfd handler has yet to supply
 * @DCA_FILL_IF_RESIDENT: pass over those that the process has not mapped
 */
enum dca_fill {
	DCA_FILL_WRITABLE = BIT(0),
	DCA_FILL_NO_WAIT = BIT(1),
	DCA_FILL_IF_RESIDENT = BIT(2),
};

/* These sleep. */
struct dca_paging *dca_paging_create(struct dca_pool *pool, u32 key, u64 start, u64 length);
void dca_paging_put(struct dca_paging *paging);
long dca_paging_fill(struct dca_paging *paging, unsigned long addr, u32 length, u32 how);

/* The rest is for the engine, under RCU and inside an access. A position counts from @base. */
int dca_paging_check(struct dca_paging *paging, u64 pos, u32 length, bool write,
		     struct dca_failure *failure);

/* The page at @pos, which dca_paging_check() has found. */
static inline void *dca_paging_page(struct dca_paging *paging, u64 pos)
{
	return xa_untag_pointer(xa_load(&paging->pages, pos >> PAGE_SHIFT));
}

#endif /* DCA_VERBS_PAGING_H */
