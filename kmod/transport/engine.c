// SPDX-License-Identifier: GPL-2.0
#include <linux/workqueue.h>

#include "base/intercept.h"
#include "transport/engine.h"
#include "verbs/cq.h"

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
	INIT_WORK(&qp->work, engine_work_fn);
	timer_setup(&qp->timer, engine_timer_fn, 0);
}

/* The QP is in RESET and out of reach, so only the timer can still queue work. */
void dca_engine_stop(struct dca_qp *qp)
{
	timer_delete_sync(&qp->timer);
	cancel_work_sync(&qp->work);
}

/* Posts a completion. A QP that has lost one cannot go on. */
int dca_engine_complete(struct dca_qp *qp, struct ib_cq *ibcq, struct ib_wc *wc, bool solicited)
{
	const u32 rule = dca_intercepting() ? dca_intercept_cqe(qp) : 0;
	struct dca_cq *cq = to_dca_cq(ibcq);
	int err;

	dca_qp_assert_either_lock(qp);

	wc->qp = &qp->ibqp;
	wc->port_num = DCA_PORT;
	err = rule ? dca_cq_lose(cq) : dca_cq_post(cq, wc, solicited);
	if (unlikely(err) && dca_qp_state(qp) != IB_QPS_ERR) {
		struct dca_failure failure = {
			.cause = DCA_CAUSE_CQ_OVERRUN,
			.wr_id = wc->wr_id,
			.key = cq->num,
			.granted = ibcq->cqe,
			.rule = rule,
		};

		dca_qp_fail(qp, IB_QPS_ERR, &failure);
		dca_qp_event(qp, IB_EVENT_QP_FATAL);
	}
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
}
