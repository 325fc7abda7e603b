// SPDX-License-Identifier: GPL-2.0
/*
 * A fault can take as long as a disk or a userfaultfd handler likes. So each has a worker
 * to itself, and neither destroying a QP nor deregistering an MR waits for one.
 */
#include <linux/sched/mm.h>

#include "transport/engine.h"
#include "transport/stall.h"
#include "verbs/trace.h"

/* The most that one fault brings in beyond what its packet needs. */
#define MAX_AHEAD SZ_2M

static struct workqueue_struct *stall_wq;

/* Guards the end of a stall against its abandonment. */
static DEFINE_SPINLOCK(stalls_lock);

static long fault_in(const struct dca_stall *stall)
{
	const unsigned long next = PAGE_ALIGN(stall->addr + stall->length);
	const unsigned long end = stall->addr + stall->length + stall->ahead;
	const u32 how = stall->write ? DCA_FILL_WRITABLE : 0;
	struct mm_struct *mm = stall->paging->notifier.mm;
	long done, more = 0;

	if (!mmget_not_zero(mm))
		return -ESRCH;

	done = dca_paging_fill(stall->paging, stall->addr, stall->length, how);
	if (done == stall->length && next < end)
		more = dca_paging_fill(stall->paging, next, end - next, how | DCA_FILL_NO_WAIT);
	mmput(mm);
	return more > 0 ? next + more - stall->addr : done;
}

/* If only some of the pages came, the next try misses at the first of the others. */
static void serve(struct work_struct *work)
{
	struct dca_stall *stall = container_of(work, struct dca_stall, work);
	struct dca_paging *paging = stall->paging;
	const long done = fault_in(stall);
	const bool failed = done < 0 && done != -ENOMEM;

	if (failed)
		dca_count(paging->pool->account, DCA_CNT_ODP_FAILURES);
	trace_dca_odp_fault(paging, stall->addr, max(done, 0L), stall->write, failed);

	spin_lock_bh(&stalls_lock);
	if (stall->qp) {
		WRITE_ONCE(stall->failed, failed);
		/* Pairs with the acquire in dca_is_stalled(). */
		smp_store_release(&stall->pending, false);
		dca_engine_kick(stall->qp);
	} else {
		kfree(stall);
	}
	spin_unlock_bh(&stalls_lock);
	dca_paging_put(paging);
}

/* An atomic charge may pass the limit of a full cgroup, where only the worker can make room. */
static struct dca_stall *stall_create(struct dca_qp *qp)
{
	struct mem_cgroup *memcg = set_active_memcg(qp->pool->memcg);
	struct dca_stall *stall = kzalloc(sizeof(*stall), GFP_ATOMIC | __GFP_NOWARN | qp->pool->gfp);

	set_active_memcg(memcg);
	if (stall) {
		INIT_WORK(&stall->work, serve);
		stall->qp = qp;
	}
	return stall;
}

/**
 * dca_stall() - have the pages that an access has missed brought in
 * @qp: who waits
 * @slot: the stall of the half that waits, whose lock is held, and RCU too
 * @failure: the access's, which has @failure->paging set; that is cleared
 *
 * Return: 0 if the QP will be run again; -ENOMEM if it must see to that itself; or
 * -EFAULT if the pages cannot be had, so that @failure stands.
 */
int dca_stall(struct dca_qp *qp, struct dca_stall **slot, struct dca_failure *failure)
{
	struct dca_paging *paging = failure->paging;
	struct dca_stall *stall = *slot ?: stall_create(qp);

	failure->paging = NULL;
	if (!stall)
		return -ENOMEM;
	/* A dump reads it with no lock of this half. */
	smp_store_release(slot, stall);
	if (dca_is_stalled(stall))
		return 0;

	if (stall->failed && stall->key == failure->key && stall->addr == failure->addr) {
		stall->failed = false;
		return -EFAULT;
	}
	/* The MR has just gone, as the next try will find. */
	if (!kref_get_unless_zero(&paging->ref)) {
		dca_engine_kick(qp);
		return 0;
	}

	stall->paging = paging;
	stall->since = jiffies;
	stall->addr = failure->addr;
	stall->length = failure->length;
	stall->ahead = min_t(u64, failure->wanted, MAX_AHEAD);
	stall->key = failure->key;
	stall->owner = paging->pool->pid;
	stall->write = failure->granted;
	stall->failed = false;
	WRITE_ONCE(stall->pending, true);
	dca_count(paging->pool->account, DCA_CNT_ODP_FAULTS);
	queue_work(stall_wq, &stall->work);
	return 0;
}

/* The QP, which holds both its locks, forgets @stall. Takes NULL. */
void dca_stall_abandon(struct dca_stall *stall)
{
	if (!stall)
		return;

	spin_lock(&stalls_lock);
	stall->qp = NULL;
	if (!stall->pending)
		kfree(stall);
	spin_unlock(&stalls_lock);
}

int dca_stall_module_init(void)
{
	stall_wq = alloc_workqueue("dca_paging", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return stall_wq ? 0 : -ENOMEM;
}

void dca_stall_module_exit(void)
{
	destroy_workqueue(stall_wq);
}
