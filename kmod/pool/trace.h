/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints of rings and pools. docs/reference.md explains the fields. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_dca

#if !defined(DCA_POOL_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define DCA_POOL_TRACE_H

#include <linux/tracepoint.h>

#include "base/trace.h"
#include "pool/pool.h"
#include "pool/ring.h"

DCA_RING_WORDS(DCA_EXPORT_WORD)

/* For an SRQ or a CQ, qpn is its own number. packed is the size of the page's record. */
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
		dca_owner_assign(ring->mapping.pool);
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
		dca_owner_assign(ring->mapping.pool);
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

#endif /* DCA_POOL_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH pool
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
