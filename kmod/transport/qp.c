// SPDX-License-Identifier: GPL-2.0
/* Failing a QP, and telling its owner. */
#include "base/observe.h"
#include "transport/engine.h"
#include "transport/trace.h"

void dca_qp_event(struct dca_qp *qp, enum ib_event_type type)
{
	struct ib_event event = {
		.device = qp->ibqp.device,
		.element.qp = &qp->ibqp,
		.event = type,
	};

	dca_qp_assert_either_lock(qp);

	dca_observe_event(&event, qp->pool, qp->ibqp.qp_num);
	if (qp->ibqp.event_handler)
		qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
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
	dca_requester_clear(qp);
	dca_responder_clear(qp);
	memset(&qp->attr, 0, sizeof(qp->attr));
	kfree(qp->failure);
	qp->failure = NULL;
}
