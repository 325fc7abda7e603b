// SPDX-License-Identifier: GPL-2.0
/* What concerns both halves of a QP: its reserve, its events, its failure and its reset. */
#include "base/observe.h"
#include "core/notify.h"
#include "transport/engine.h"
#include "transport/flow.h"
#include "transport/trace.h"

/* After a failure, dca_qp_destroy_reserve() frees what was allocated. */
int dca_qp_create_reserve(struct dca_qp *qp)
{
	struct dca_qp_reserve *reserve = kzalloc(sizeof(*reserve), GFP_KERNEL);

	if (!reserve)
		return -ENOMEM;

	qp->reserve = reserve;
	reserve->notifier = dca_notifier_create(&qp->ibqp);
	reserve->send_wqe = kmalloc(dca_send_wqe_max_size(qp->max_send_sge), GFP_KERNEL);
	reserve->recv_wqe = kmalloc(dca_recv_wqe_copy_size(qp->max_recv_sge), GFP_KERNEL);
	reserve->rdb = kmalloc(struct_size(reserve->rdb, replay, DCA_MAX_READS), GFP_KERNEL);
	if (!reserve->notifier || !reserve->send_wqe || !reserve->recv_wqe || !reserve->rdb)
		return -ENOMEM;
	return 0;
}

void dca_qp_destroy_reserve(struct dca_qp *qp)
{
	struct dca_qp_reserve *reserve = qp->reserve;

	if (!reserve)
		return;

	dca_notifier_destroy(reserve->notifier);
	kfree(reserve->send_wqe);
	kfree(reserve->recv_wqe);
	kfree(reserve->rdb);
	kfree(reserve);
}

void dca_qp_event(struct dca_qp *qp, enum ib_event_type type)
{
	dca_qp_assert_either_lock(qp);

	dca_observe_event(dca_qp_dev(qp), qp->pool, type, qp->ibqp.qp_num);
	dca_notify(qp->reserve ? qp->reserve->notifier : NULL, &qp->ibqp, type);
}

/**
 * dca_qp_fail() - stop a QP, and have its queues flushed
 * @qp: the QP
 * @state: IB_QPS_ERR, or IB_QPS_SQE to stop only its requester
 * @failure: why
 *
 * Call this before posting the completion that tells of the error, so that a
 * program which sees the one finds the other. The two halves may fail at once;
 * the first to reach ERR is the cause.
 */
void dca_qp_fail(struct dca_qp *qp, enum ib_qp_state state, const struct dca_failure *failure)
{
	int old = dca_qp_state(qp);

	dca_qp_assert_either_lock(qp);

	do {
		if (old == IB_QPS_ERR || old == state)
			return;
	} while (!try_cmpxchg(&qp->state, &old, state));

	trace_dca_qp_state(qp, old, state);
	if (failure->cause != DCA_CAUSE_REQUESTED)
		atomic_inc(&qp->errors);
	dca_observe_qp_error(qp, failure);
	kfree(xchg(&qp->failure, kmemdup(failure, sizeof(*failure), GFP_ATOMIC | __GFP_NOWARN)));
	dca_engine_kick(qp);
}

/* Frees what the engine holds, and forgets the connection. Both locks are held. */
void dca_qp_clear(struct dca_qp *qp)
{
	dca_flow_stop_requests(qp);
	dca_flow_stop_replies(qp);
	dca_requester_clear(qp);
	dca_responder_clear(qp);
	if (qp->strict)
		dca_strict_clear_qp(qp);
	memset(&qp->attr, 0, sizeof(qp->attr));
	kfree(qp->failure);
	qp->failure = NULL;
}

/*
 * Drops the WQEs that are in @ring now, with no CQEs, for as long as the QP's state is
 * below @until. Returns whether it was. A ring can be long, so this sleeps between turns.
 */
bool dca_qp_discard(struct dca_qp *qp, struct dca_ring *ring, enum ib_qp_state until)
{
	u32 left = dca_ring_state(ring).pending, turn;
	bool below, was_below = false;

	do {
		dca_qp_lock(qp);
		below = dca_qp_state(qp) < until;
		for (turn = min_t(u32, left, DCA_BUDGET); below && turn; turn--, left--)
			dca_ring_pop(ring, NULL, 0);
		dca_qp_unlock(qp);

		was_below |= below;
		cond_resched();
	} while (below && left);
	return was_below;
}
