/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Half of a QP that waits for a page of an on-demand MR. The access that misses fails
 * like any other, with DCA_CAUSE_PAGE_FAULT. Whoever made it calls dca_stall(), and makes
 * it again when the engine next runs. A local connection stalls its requester, whichever
 * end lacks the page, since only the requester can send again.
 */
#ifndef DCA_TRANSPORT_STALL_H
#define DCA_TRANSPORT_STALL_H

#include <linux/workqueue.h>

#include "verbs/paging.h"

struct dca_qp;

/**
 * struct dca_stall - a half's latest page fault
 * @work: serves it
 * @qp: is run afterwards; NULL once it no longer cares, and @work then frees this
 * @paging: held, while @pending
 * @since: when it began, in jiffies
 * @addr: the first byte that is missing
 * @length: the bytes from there that are needed
 * @ahead: those after them that are worth having, but not waiting for
 * @key: the MR's
 * @owner: the PID of the MR's process
 * @write: the pages must be writable
 * @pending: it is being served. Only the server changes anything meanwhile
 * @failed: the process has no such memory
 */
struct dca_stall {
	struct work_struct work;
	struct dca_qp *qp;
	struct dca_paging *paging;
	unsigned long since;
	unsigned long addr;
	u32 length;
	u32 ahead;
	u32 key;
	pid_t owner;
	bool write;
	bool pending;
	bool failed;
};

int dca_stall_module_init(void);
void dca_stall_module_exit(void);

int dca_stall(struct dca_qp *qp, struct dca_stall **slot, struct dca_failure *failure);
void dca_stall_abandon(struct dca_stall *stall);

/* Takes NULL. */
static inline bool dca_is_stalled(const struct dca_stall *stall)
{
	/* Pairs with the release in serve(). */
	return unlikely(stall) && smp_load_acquire(&stall->pending);
}

#endif /* DCA_TRANSPORT_STALL_H */
