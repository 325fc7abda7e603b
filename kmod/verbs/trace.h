/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints of CQs and memory keys. docs/reference.md explains the fields. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_dca

#if !defined(DCA_VERBS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define DCA_VERBS_TRACE_H

#include <linux/tracepoint.h>

#include "base/trace.h"
#include "core/conceal.h"
#include "verbs/cq.h"
#include "verbs/mkey.h"

DCA_WC_WORDS(DCA_EXPORT_WORD)
DCA_STATUS_WORDS(DCA_EXPORT_WORD)
DCA_MKEY_WORDS(DCA_EXPORT_WORD)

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

TRACE_EVENT(dca_mr,
	TP_PROTO(const struct dca_mkey *mkey, u32 action),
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
		  __entry->dev, __entry->owner, dca_print_word(__entry->action, DCA_MKEY_WORDS),
		  __entry->key, __entry->iova, __entry->length, __entry->access)
);

TRACE_EVENT(dca_odp_fault,
	TP_PROTO(const struct dca_paging *paging, u64 addr, u32 length, bool write, bool failed),
	TP_ARGS(paging, addr, length, write, failed),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, key)
		__field(u64, addr)
		__field(u32, length)
		__field(u8, write)
		__field(u8, failed)
	),
	TP_fast_assign(
		dca_owner_assign(paging->pool);
		__entry->key = paging->key;
		__entry->addr = addr;
		__entry->length = length;
		__entry->write = write;
		__entry->failed = failed;
	),
	TP_printk("dev=%s owner=%d key=0x%x addr=0x%llx length=%u write=%u failed=%u", __entry->dev,
		  __entry->owner, __entry->key, __entry->addr, __entry->length, __entry->write,
		  __entry->failed)
);

TRACE_EVENT(dca_odp_invalidate,
	TP_PROTO(const struct dca_paging *paging, u64 addr, u64 pages),
	TP_ARGS(paging, addr, pages),
	TP_STRUCT__entry(
		dca_owner_fields
		__field(u32, key)
		__field(u64, addr)
		__field(u64, pages)
	),
	TP_fast_assign(
		dca_owner_assign(paging->pool);
		__entry->key = paging->key;
		__entry->addr = addr;
		__entry->pages = pages;
	),
	TP_printk("dev=%s owner=%d key=0x%x addr=0x%llx pages=%llu", __entry->dev, __entry->owner,
		  __entry->key, __entry->addr, __entry->pages)
);

#endif /* DCA_VERBS_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH verbs
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
