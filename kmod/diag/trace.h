/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint of asynchronous events. docs/reference.md explains the fields. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_dca

#if !defined(DCA_DIAG_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define DCA_DIAG_TRACE_H

#include <linux/tracepoint.h>

#include "base/trace.h"
#include "pool/pool.h"

DCA_EVENT_WORDS(DCA_EXPORT_WORD)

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

#endif /* DCA_DIAG_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH diag
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
