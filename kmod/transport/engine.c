// SPDX-License-Identifier: GPL-2.0
#include <linux/workqueue.h>

#include "base/intercept.h"
#include "transport/copies.h"
#include "transport/engine.h"
#include "verbs/cq.h"

/* log2 of the most jiffies between two looks. */
#define SLOWEST_LOOK 5

static struct workqueue_struct *engine_wq;

/* Runs the engine soon. Callable from any context. */
void dca_engine_kick(struct dca_qp *qp)
{
	queue_work(engine_wq, &qp->work);
}

/* Runs it no later than @when. It may run sooner, and must then ask again. */
void dca_engine_wake_at(struct dca_qp *qp, unsigned long when)
{
	timer_reduce(&qp->timer, when);
}

/*
 * Runs it again after 1, 2, 4... jiffies, to look for something that a program does
 * with no system call. *@looks counts these waits; the caller clears it on progress.
 */
void dca_engine_look_again(struct dca_qp *qp, u8 *looks)
{
	dca_engine_wake_at(qp, jiffies + BIT(*looks));
	if (*looks < SLOWEST_LOOK)
		++*looks;
}

static void run_half(struct dca_qp *qp, spinlock_t *lock, bool (*run)(struct dca_qp *qp))
{
	bool more;

	rcu_read_lock();
	spin_lock_bh(lock);
	more = run(qp);
	spin_unlock_bh(lock);
	rcu_read_unlock();

	/*
	 * Queued only now that bottom halves are on again. A veth delivers our packets
	 * in a softirq, and the worker's packets would overtake them from another CPU.
	 */
	if (more)
		dca_engine_kick(qp);
}

/* Runs the engine in the caller's context, which is a process's and holds no QP lock. */
void dca_engine_doorbell(struct dca_qp *qp)
{
	run_half(qp, &qp->req.lock, dca_requester_run);
	if (unlikely(dca_qp_state(qp) == IB_QPS_ERR))
		run_half(qp, &qp->resp.lock, dca_responder_run);
}

static void engine_work_fn(struct work_struct *work)
{
	struct dca_qp *qp = container_of(work, struct dca_qp, work);

	run_half(qp, &qp->req.lock, dca_requester_run);
	run_half(qp, &qp->resp.lock, dca_responder_run);
}

static void engine_timer_fn(struct timer_list *timer)
{
	dca_engine_kick(container_of(timer, struct dca_qp, timer));
}

void dca_engine_init(struct dca_qp *qp)
{
	spin_lock_init(&qp->req.lock);
	spin_lock_init(&qp->resp.lock);
	INIT_LIST_HEAD(&qp->req.wqes);
	INIT_LIST_HEAD(&qp->resp.backlog);
	INIT_WORK(&qp->work, engine_work_fn);
	timer_setup(&qp->timer, engine_timer_fn, 0);
}

/* The QP is in RESET and out of reach, so only the timer can still queue work. */
void dca_engine_stop(struct dca_qp *qp)
{
	timer_delete_sync(&qp->timer);
	cancel_work_sync(&qp->work);
}

/* A QP that has lost a CQE cannot go on. @rule is the injection rule that lost it, or 0. */
static void fail_for_overrun(struct dca_qp *qp, struct dca_cq *cq, u64 wr_id, u32 rule)
{
	struct dca_failure failure = {
		.cause = DCA_CAUSE_CQ_OVERRUN,
		.wr_id = wr_id,
		.key = cq->num,
		.granted = cq->ibcq.cqe,
		.rule = rule,
	};

	if (dca_qp_state(qp) == IB_QPS_ERR)
		return;
	dca_qp_fail(qp, IB_QPS_ERR, &failure);
	dca_qp_event(qp, IB_EVENT_QP_FATAL);
}

/* Consumes the oldest send WQE and posts its CQE. Returns false if that must wait for room. */
__always_inline bool dca_engine_complete_send(struct dca_qp *qp, struct ib_wc *wc)
{
	const u32 rule = dca_intercepting() ? dca_intercept_cqe(qp) : 0;
	struct dca_cq *cq = to_dca_cq(qp->ibqp.send_cq);
	int err;

	lockdep_assert_held(&qp->req.lock);

	wc->qp = &qp->ibqp;
	wc->port_num = DCA_PORT;
	if (dca_is_strict(qp))
		dca_strict_send_cqe(qp, wc);
	if (rule)
		dca_ring_consume(qp->sq);
	err = rule ? dca_cq_lose(cq) : dca_cq_post_send(cq, wc, &qp->req.sender, qp->sq);
	if (unlikely(err == -ENOSPC))
		fail_for_overrun(qp, cq, wc->wr_id, rule);
	return err != -EAGAIN;
}

/* Posts a receive's CQE. Returns an error if it is lost. */
int dca_engine_complete_recv(struct dca_qp *qp, struct ib_wc *wc, bool solicited)
{
	const u32 rule = dca_intercepting() ? dca_intercept_cqe(qp) : 0;
	struct dca_cq *cq = to_dca_cq(qp->ibqp.recv_cq);
	int err;

	lockdep_assert_held(&qp->resp.lock);

	wc->qp = &qp->ibqp;
	wc->port_num = DCA_PORT;
	if (dca_is_strict(qp))
		dca_strict_recv_cqe(qp, wc);
	err = rule ? dca_cq_lose(cq) : dca_cq_post_recv(cq, wc, solicited);
	if (unlikely(err))
		fail_for_overrun(qp, cq, wc->wr_id, rule);
	return err;
}

int dca_engine_module_init(void)
{
	/* Storage runs over this device, so reclaim may be waiting for it. */
	engine_wq = alloc_workqueue("dca_engine", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return engine_wq ? 0 : -ENOMEM;
}

void dca_engine_module_exit(void)
{
	destroy_workqueue(engine_wq);
	dca_copies_exit();
}
