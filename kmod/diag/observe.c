// SPDX-License-Identifier: GPL-2.0
/* Passes each report of base/observe.h to the parts of diag/ that want it. */
#include "base/observe.h"
#include "diag/debugfs.h"
#include "diag/history.h"
#include "diag/journal.h"
#include "diag/snapshot.h"
#include "transport/qp.h"

#define CREATE_TRACE_POINTS
#include "diag/trace.h"

int dca_observe_pool_open(struct dca_pool *pool)
{
	return dca_history_begin(pool);
}

void dca_observe_pool_memory(struct dca_pool *pool)
{
	dca_history_note_memory(pool);
}

void dca_observe_pool_release(struct dca_pool *pool)
{
	dca_history_end(pool);
}

int dca_observe_context_open(struct dca_context *context)
{
	return dca_debugfs_enter(to_dca_dev(context->ibcontext.device), context->pool);
}

void dca_observe_context_close(struct dca_context *context)
{
	dca_history_note_leaks(context);
	dca_debugfs_leave(to_dca_dev(context->ibcontext.device), context->pool);
}

/* An object that ib_uverbs destroys as it closes a context is one that the program leaked. */
void dca_observe_destroy(struct ib_udata *udata, enum dca_object object)
{
	if (udata && dca_udata_is_cleanup(udata))
		dca_caller_context(udata)->abandoned[object]++;
}

void dca_observe_destroy_uobject(struct ib_uobject *uobject, enum dca_object object)
{
	if (uobject && dca_uobject_is_cleanup(uobject))
		to_dca_context(uobject->context)->abandoned[object]++;
}

void dca_observe_last_qp(struct dca_qp *qp)
{
	dca_snapshot_last_qp(qp);
}

void dca_observe_last_cq(struct dca_cq *cq)
{
	dca_snapshot_last_cq(cq);
}

void dca_observe_last_srq(struct dca_srq *srq)
{
	dca_snapshot_last_srq(srq);
}

void dca_observe_last_mkey(struct dca_mkey *key)
{
	dca_snapshot_last_mkey(key);
}

void dca_observe_qp_error(struct dca_qp *qp, const struct dca_failure *failure)
{
	if (failure->cause != DCA_CAUSE_REQUESTED)
		dca_history_note_failure(qp->pool);
	dca_snapshot_failure(qp, failure);
}

/* A datagram was too long for its receive, and its QP carries on. */
void dca_observe_recv_error(struct dca_qp *qp, const struct dca_failure *failure)
{
	dca_snapshot_failure(qp, failure);
}

void dca_observe_cq_overrun(struct dca_cq *cq)
{
	dca_snapshot_overrun(cq);
}

void dca_observe_event(struct dca_device *dev, const struct dca_pool *pool, enum ib_event_type type,
		       u32 object)
{
	trace_dca_async_event(pool, type, object);
	dca_journal_add_event(dev, pool, type, object);
}

void dca_observe_drop(struct dca_device *dev, const struct dca_packet *pkt, enum dca_drop why)
{
	dca_journal_add_drop(dev, pkt, why);
}
