// SPDX-License-Identifier: GPL-2.0
/* Passes each report of base/observe.h to the parts of diag/ that want it. */
#include "base/observe.h"
#include "diag/capture.h"
#include "diag/connections.h"
#include "diag/debugfs.h"
#include "diag/history.h"
#include "diag/journal.h"
#include "diag/notes.h"
#include "diag/snapshot.h"
#include "diag/trace.h"
#include "transport/qp.h"

/* Of each kind of object, a context's further leaks are only counted. */
#define LEAKS_NAMED 64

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
static void note_destroy(struct dca_context *context, enum dca_object object, u32 num, bool leaked)
{
	struct dca_note note = { .subject = { object, num } };

	note.subject.site = dca_strict_take_creator(context->pool, object, num);
	if (!leaked || context->abandoned[object]++ >= LEAKS_NAMED)
		return;

	if (object == DCA_OBJECT_MR || object == DCA_OBJECT_MW)
		note.subject.num = dca_mkey_first_value(to_dca_dev(context->ibcontext.device), num);
	dca_note_add(context->pool, DCA_NOTE_LEAK, &note);
}

void dca_observe_destroy(struct ib_udata *udata, enum dca_object object, u32 num)
{
	if (udata)
		note_destroy(dca_caller_context(udata), object, num, dca_udata_is_cleanup(udata));
}

void dca_observe_destroy_uobject(struct ib_uobject *uobject, enum dca_object object, u32 num)
{
	if (uobject)
		note_destroy(to_dca_context(uobject->context), object, num,
			     dca_uobject_is_cleanup(uobject));
}

void dca_observe_refusal(struct dca_pool *pool, const struct dca_refusal *refusal)
{
	const struct dca_note note = {
		.what = refusal->verb,
		.detail = refusal->field,
		.subject = { DCA_OBJECT_QP, refusal->qpn, .site = dca_strict_caller(pool) },
		.value = refusal->value,
		.limit = refusal->limit,
	};

	dca_note_add(pool, DCA_NOTE_REFUSAL, &note);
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

void dca_observe_mad(struct dca_device *dev, const struct dca_buffer *mad,
		     const struct in6_addr *local, const struct in6_addr *remote, bool sent)
{
	dca_connections_take_mad(dev, mad, local, remote, sent);
}

void dca_observe_departure(const struct dca_burst *burst, const struct dca_packet *pkt)
{
	dca_capture_departure(burst, pkt);
}

void dca_observe_arrival(struct dca_device *dev, const struct dca_packet *pkt,
			 const struct sk_buff *skb, unsigned int udp_offset)
{
	dca_capture_arrival(dev, pkt, skb, udp_offset);
}
