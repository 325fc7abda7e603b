/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints. They take our objects whole, so a call costs nothing to prepare when off. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_dca

#if !defined(DCA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define DCA_TRACE_H

#include <linux/tracepoint.h>

#include "diag/counters.h"
#include "diag/trace_words.h"
#include "inject/kinds.h"

struct dca_account;
struct dca_cq;
struct dca_key;
struct dca_pool;
struct dca_qp;
struct dca_receive;
struct dca_request;
struct dca_ring;

DCA_RING_WORDS(DCA_EXPORT_WORD)
DCA_STATE_WORDS(DCA_EXPORT_WORD)
DCA_WR_WORDS(DCA_EXPORT_WORD)
DCA_WC_WORDS(DCA_EXPORT_WORD)
DCA_STATUS_WORDS(DCA_EXPORT_WORD)
DCA_EVENT_WORDS(DCA_EXPORT_WORD)
DCA_RETRANSMIT_WORDS(DCA_EXPORT_WORD)
DCA_KEY_WORDS(DCA_EXPORT_WORD)
DCA_NAKS(DCA_EXPORT_NAK)
DCA_DROPS(DCA_EXPORT_DROP)
DCA_INJECTIONS(DCA_EXPORT_INJECTION)

/* Events begin with the device, and the process whose object it is: 0 for the kernel. */
#define dca_owner_fields __array(char, dev, IB_DEVICE_NAME_MAX) __field(pid_t, owner)
#define dca_owner_assign(pool)                                                         \
	do {                                                                           \
		strscpy_pad(__entry->dev, (pool)->account->name, IB_DEVICE_NAME_MAX); \
		__entry->owner = (pool)->pid;                                          \
	} while (0)

/* The text is that of hns's events, so that one parser reads both. */
DECLARE_EVENT_CLASS(dca_flush_class,
	TP_PROTO(const struct dca_qp *qp, u32 producer),
	TP_ARGS(qp, producer),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, qpn)
		__field(u32, head)
	),
	TP_fast_assign(
		dca_owner_assign(qp->pool);
		__entry->qpn = qp->ibqp.qp_num;
		__entry->head = producer;
	),
	TP_printk("SQ 0x%x flush head 0x%x.", __entry->qpn, __entry->head)
);

DEFINE_EVENT(dca_flush_class, dca_sq_flush_cqe,
	TP_PROTO(const struct dca_qp *qp, u32 producer),
	TP_ARGS(qp, producer)
);

DEFINE_EVENT_PRINT(dca_flush_class, dca_rq_flush_cqe,
	TP_PROTO(const struct dca_qp *qp, u32 producer),
	TP_ARGS(qp, producer),
	TP_printk("RQ 0x%x flush head 0x%x.", __entry->qpn, __entry->head)
);

/* For an SRQ, qpn is its own number. packed is the size of the page's record. */
TRACE_EVENT(dca_attach,
	TP_PROTO(const struct dca_ring *ring, u32 page, u32 packed, u64 ns),
	TP_ARGS(ring, page, packed, ns),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, ring)
		__field(u32, qpn)
		__field(u32, page)
		__field(u32, held)
		__field(u32, packed)
		__field(u64, ns)
	),
	TP_fast_assign(
		dca_owner_assign(ring->region.pool);
		__entry->ring = ring->kind;
		__entry->qpn = ring->id;
		__entry->page = page;
		__entry->held = ring->held;
		__entry->packed = packed;
		__entry->ns = ns;
	),
	TP_printk("dev=%s owner=%d ring=%s qpn=%u page=%u held=%u packed=%u ns=%llu",
		  __entry->dev, __entry->owner, dca_print_word(__entry->ring, DCA_RING_WORDS),
		  __entry->qpn, __entry->page, __entry->held, __entry->packed, __entry->ns)
);

TRACE_EVENT(dca_detach,
	TP_PROTO(const struct dca_ring *ring, u32 page, u32 packed),
	TP_ARGS(ring, page, packed),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, ring)
		__field(u32, qpn)
		__field(u32, page)
		__field(u32, held)
		__field(u32, packed)
	),
	TP_fast_assign(
		dca_owner_assign(ring->region.pool);
		__entry->ring = ring->kind;
		__entry->qpn = ring->id;
		__entry->page = page;
		__entry->held = ring->held;
		__entry->packed = packed;
	),
	TP_printk("dev=%s owner=%d ring=%s qpn=%u page=%u held=%u packed=%u", __entry->dev,
		  __entry->owner, dca_print_word(__entry->ring, DCA_RING_WORDS), __entry->qpn,
		  __entry->page, __entry->held, __entry->packed)
);

DECLARE_EVENT_CLASS(dca_pool_class,
	TP_PROTO(const struct dca_pool *pool),
	TP_ARGS(pool),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u64, total)
		__field(u64, free)
		__field(u64, overflow)
	),
	TP_fast_assign(
		dca_owner_assign(pool);
		__entry->total = (u64)pool->level.total << PAGE_SHIFT;
		__entry->free = (u64)pool->level.free << PAGE_SHIFT;
		__entry->overflow = (u64)pool->level.overflow << PAGE_SHIFT;
	),
	TP_printk("dev=%s owner=%d total=%llu free=%llu overflow=%llu", __entry->dev,
		  __entry->owner, __entry->total, __entry->free, __entry->overflow)
);

DEFINE_EVENT(dca_pool_class, dca_pool_grow,
	TP_PROTO(const struct dca_pool *pool),
	TP_ARGS(pool)
);

DEFINE_EVENT(dca_pool_class, dca_pool_shrink,
	TP_PROTO(const struct dca_pool *pool),
	TP_ARGS(pool)
);

DEFINE_EVENT(dca_pool_class, dca_pool_overflow,
	TP_PROTO(const struct dca_pool *pool),
	TP_ARGS(pool)
);

TRACE_EVENT(dca_qp_state,
	TP_PROTO(const struct dca_qp *qp, u32 from, u32 to),
	TP_ARGS(qp, from, to),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, qpn)
		__field(u32, old)
		__field(u32, new)
	),
	TP_fast_assign(
		dca_owner_assign(qp->pool);
		__entry->qpn = qp->ibqp.qp_num;
		__entry->old = from;
		__entry->new = to;
	),
	TP_printk("dev=%s owner=%d qpn=%u old=%s new=%s", __entry->dev, __entry->owner,
		  __entry->qpn, dca_print_word(__entry->old, DCA_STATE_WORDS),
		  dca_print_word(__entry->new, DCA_STATE_WORDS))
);

/* The engine has taken a send request from its ring. */
TRACE_EVENT(dca_sq_wqe,
	TP_PROTO(const struct dca_qp *qp, const struct dca_request *request, u32 index),
	TP_ARGS(qp, request, index),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, qpn)
		__field(u64, wr_id)
		__field(u32, index)
		__field(u32, opcode)
		__field(u32, length)
		__field(u32, flags)
		__field(u32, psn)
	),
	TP_fast_assign(
		dca_owner_assign(qp->pool);
		__entry->qpn = qp->ibqp.qp_num;
		__entry->wr_id = dca_conceal(qp->pool, request->wr.wr_id);
		__entry->index = index;
		__entry->opcode = request->wr.opcode;
		__entry->length = request->length;
		__entry->flags = request->wr.send_flags;
		__entry->psn = request->psn;
	),
	TP_printk(
		  "dev=%s owner=%d qpn=%u index=%u wr_id=0x%llx opcode=%s length=%u flags=0x%x psn=%u",
		  __entry->dev, __entry->owner, __entry->qpn, __entry->index, __entry->wr_id,
		  dca_print_word(__entry->opcode, DCA_WR_WORDS), __entry->length, __entry->flags,
		  __entry->psn)
);

/* A message has consumed a receive. Posting one happens out of our sight. */
TRACE_EVENT(dca_rq_wqe,
	TP_PROTO(const struct dca_qp *qp, const struct dca_receive *receive, u32 index),
	TP_ARGS(qp, receive, index),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, qpn)
		__field(u64, wr_id)
		__field(u64, length)
		__field(u32, index)
	),
	TP_fast_assign(
		dca_owner_assign(qp->pool);
		__entry->qpn = qp->ibqp.qp_num;
		__entry->wr_id = dca_conceal(qp->pool, receive->wqe.wr_id);
		__entry->length = receive->length;
		__entry->index = index;
	),
	TP_printk("dev=%s owner=%d qpn=%u index=%u wr_id=0x%llx length=%llu", __entry->dev,
		  __entry->owner, __entry->qpn, __entry->index, __entry->wr_id, __entry->length)
);

TRACE_EVENT(dca_srq_wqe,
	TP_PROTO(const struct dca_qp *qp, u32 srqn, const struct dca_receive *receive, u32 index),
	TP_ARGS(qp, srqn, receive, index),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, qpn)
		__field(u64, wr_id)
		__field(u64, length)
		__field(u32, index)
		__field(u32, srqn)
	),
	TP_fast_assign(
		dca_owner_assign(qp->pool);
		__entry->qpn = qp->ibqp.qp_num;
		__entry->wr_id = dca_conceal(qp->pool, receive->wqe.wr_id);
		__entry->length = receive->length;
		__entry->index = index;
		__entry->srqn = srqn;
	),
	TP_printk("dev=%s owner=%d qpn=%u srqn=%u index=%u wr_id=0x%llx length=%llu",
		  __entry->dev, __entry->owner, __entry->qpn, __entry->srqn, __entry->index,
		  __entry->wr_id, __entry->length)
);

TRACE_EVENT(dca_cqe,
	TP_PROTO(const struct dca_cq *cq, const struct ib_wc *wc),
	TP_ARGS(cq, wc),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, qpn)
		__field(u64, wr_id)
		__field(u32, cqn)
		__field(u32, opcode)
		__field(u32, status)
		__field(u32, length)
	),
	TP_fast_assign(
		dca_owner_assign(cq->pool);
		__entry->qpn = wc->qp->qp_num;
		__entry->wr_id = dca_conceal(cq->pool, wc->wr_id);
		__entry->cqn = cq->num;
		__entry->opcode = wc->opcode;
		__entry->status = wc->status;
		__entry->length = wc->byte_len;
	),
	TP_printk("dev=%s owner=%d qpn=%u cqn=%u wr_id=0x%llx opcode=%s status=%s length=%u",
		  __entry->dev, __entry->owner, __entry->qpn, __entry->cqn, __entry->wr_id,
		  dca_print_word(__entry->opcode, DCA_WC_WORDS),
		  dca_print_word(__entry->status, DCA_STATUS_WORDS), __entry->length)
);

TRACE_EVENT(dca_retransmit,
	TP_PROTO(const struct dca_qp *qp, u32 psn, u32 reason),
	TP_ARGS(qp, psn, reason),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, qpn)
		__field(u32, psn)
		__field(u32, reason)
	),
	TP_fast_assign(
		dca_owner_assign(qp->pool);
		__entry->qpn = qp->ibqp.qp_num;
		__entry->psn = psn;
		__entry->reason = reason;
	),
	TP_printk("dev=%s owner=%d qpn=%u psn=%u reason=%s", __entry->dev, __entry->owner,
		  __entry->qpn, __entry->psn,
		  dca_print_word(__entry->reason, DCA_RETRANSMIT_WORDS))
);

TRACE_EVENT(dca_nak,
	TP_PROTO(const struct dca_qp *qp, bool sent, u32 psn, u32 kind),
	TP_ARGS(qp, sent, psn, kind),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, qpn)
		__field(u32, psn)
		__field(u32, kind)
		__field(u32, sent)
	),
	TP_fast_assign(
		dca_owner_assign(qp->pool);
		__entry->qpn = qp->ibqp.qp_num;
		__entry->psn = psn;
		__entry->kind = kind;
		__entry->sent = sent;
	),
	TP_printk("dev=%s owner=%d qpn=%u dir=%s psn=%u kind=%s", __entry->dev, __entry->owner,
		  __entry->qpn, __entry->sent ? "tx" : "rx", __entry->psn,
		  dca_print(__entry->kind, DCA_NAKS, DCA_PRINT_NAK))
);

/* qpn is the QP that the packet was addressed to. */
TRACE_EVENT(dca_drop,
	TP_PROTO(const struct dca_account *account, u32 qpn, u32 psn, u32 reason),
	TP_ARGS(account, qpn, psn, reason),
	TP_STRUCT__entry(
		__array(char, dev, IB_DEVICE_NAME_MAX)
		__field(u32, qpn)
		__field(u32, psn)
		__field(u32, reason)
	),
	TP_fast_assign(
		strscpy_pad(__entry->dev, account->name, IB_DEVICE_NAME_MAX);
		__entry->qpn = qpn;
		__entry->psn = psn;
		__entry->reason = reason;
	),
	TP_printk("dev=%s qpn=%u psn=%u reason=%s", __entry->dev, __entry->qpn, __entry->psn,
		  dca_print(__entry->reason, DCA_DROPS, DCA_PRINT_DROP))
);

/* object is the number of a QP, CQ, SRQ or port. */
TRACE_EVENT(dca_async_event,
	TP_PROTO(const struct dca_pool *pool, u32 type, u32 object),
	TP_ARGS(pool, type, object),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, event)
		__field(u32, object)
	),
	TP_fast_assign(
		dca_owner_assign(pool);
		__entry->event = type;
		__entry->object = object;
	),
	TP_printk("dev=%s owner=%d event=%s object=%u", __entry->dev, __entry->owner,
		  dca_print_word(__entry->event, DCA_EVENT_WORDS), __entry->object)
);

TRACE_EVENT(dca_mr,
	TP_PROTO(const struct dca_key *mkey, u32 action),
	TP_ARGS(mkey, action),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, action)
		__field(u64, iova)
		__field(u64, length)
		__field(u32, key)
		__field(u32, access)
	),
	TP_fast_assign(
		dca_owner_assign(mkey->pd->pool);
		__entry->action = action;
		__entry->iova = dca_conceal(mkey->pd->pool, mkey->grant.iova);
		__entry->length = mkey->grant.length;
		__entry->key = mkey->grant.value;
		__entry->access = mkey->grant.access;
	),
	TP_printk("dev=%s owner=%d action=%s key=0x%x iova=0x%llx length=%llu access=0x%x",
		  __entry->dev, __entry->owner, dca_print_word(__entry->action, DCA_KEY_WORDS),
		  __entry->key, __entry->iova, __entry->length, __entry->access)
);

/* A rule has fired, on its match'th match. qpn is 0 where no QP is concerned. */
TRACE_EVENT(dca_inject,
	TP_PROTO(const struct dca_pool *pool, u32 qpn, u32 rule, u32 fault, u64 match),
	TP_ARGS(pool, qpn, rule, fault, match),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, qpn)
		__field(u32, rule)
		__field(u32, fault)
		__field(u64, match)
	),
	TP_fast_assign(
		dca_owner_assign(pool);
		__entry->qpn = qpn;
		__entry->rule = rule;
		__entry->fault = fault;
		__entry->match = match;
	),
	TP_printk("dev=%s owner=%d qpn=%u rule=%u fault=%s match=%llu", __entry->dev,
		  __entry->owner, __entry->qpn, __entry->rule,
		  dca_print(__entry->fault, DCA_INJECTIONS, DCA_PRINT_INJECTION), __entry->match)
);

#endif /* DCA_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH diag
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
