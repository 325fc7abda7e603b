/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint of injected faults. docs/reference.md explains the fields. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_dca

#if !defined(DCA_INJECT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define DCA_INJECT_TRACE_H

#include <linux/tracepoint.h>

#include "base/trace.h"
#include "inject/kinds.h"
#include "pool/pool.h"

DCA_INJECTIONS(DCA_EXPORT_INJECTION)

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

#endif /* DCA_INJECT_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH inject
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
