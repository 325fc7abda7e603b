/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints of QPs and packets. docs/reference.md explains the fields. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_dca

#if !defined(DCA_TRANSPORT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define DCA_TRANSPORT_TRACE_H

#include <linux/tracepoint.h>

#include "base/trace.h"
#include "core/conceal.h"
#include "transport/qp.h"

DCA_STATE_WORDS(DCA_EXPORT_WORD)
DCA_WR_WORDS(DCA_EXPORT_WORD)
DCA_RETRANSMIT_WORDS(DCA_EXPORT_WORD)
DCA_NAKS(DCA_EXPORT_NAK)
DCA_DROPS(DCA_EXPORT_DROP)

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
	TP_PROTO(const struct dca_qp *qp, const struct dca_send_wqe *wqe, u32 index),
	TP_ARGS(qp, wqe, index),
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
		__entry->wr_id = dca_conceal(qp->pool, wqe->wr.wr_id);
		__entry->index = index;
		__entry->opcode = wqe->wr.opcode;
		__entry->length = wqe->length;
		__entry->flags = wqe->wr.send_flags;
		__entry->psn = wqe->psn;
	),
	TP_printk(
		  "dev=%s owner=%d qpn=%u index=%u wr_id=0x%llx opcode=%s length=%u flags=0x%x psn=%u",
		  __entry->dev, __entry->owner, __entry->qpn, __entry->index, __entry->wr_id,
		  dca_print_word(__entry->opcode, DCA_WR_WORDS), __entry->length, __entry->flags,
		  __entry->psn)
);

/* A message has consumed a receive. Posting one happens out of our sight. */
TRACE_EVENT(dca_rq_wqe,
	TP_PROTO(const struct dca_qp *qp, const struct dca_recv_wqe *recv_wqe, u32 index),
	TP_ARGS(qp, recv_wqe, index),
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
		__entry->wr_id = dca_conceal(qp->pool, recv_wqe->raw.wr_id);
		__entry->length = recv_wqe->length;
		__entry->index = index;
	),
	TP_printk("dev=%s owner=%d qpn=%u index=%u wr_id=0x%llx length=%llu", __entry->dev,
		  __entry->owner, __entry->qpn, __entry->index, __entry->wr_id, __entry->length)
);

TRACE_EVENT(dca_srq_wqe,
	TP_PROTO(const struct dca_qp *qp, u32 srqn, const struct dca_recv_wqe *recv_wqe, u32 index),
	TP_ARGS(qp, srqn, recv_wqe, index),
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
		__entry->wr_id = dca_conceal(qp->pool, recv_wqe->raw.wr_id);
		__entry->length = recv_wqe->length;
		__entry->index = index;
		__entry->srqn = srqn;
	),
	TP_printk("dev=%s owner=%d qpn=%u srqn=%u index=%u wr_id=0x%llx length=%llu",
		  __entry->dev, __entry->owner, __entry->qpn, __entry->srqn, __entry->index,
		  __entry->wr_id, __entry->length)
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

#endif /* DCA_TRANSPORT_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH transport
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
