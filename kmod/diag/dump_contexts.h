/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An object's whole context as a record, for dumps and snapshots alike. Each
 * function needs its object held, and never sleeps.
 */
#ifndef DCA_DIAG_DUMP_CONTEXTS_H
#define DCA_DIAG_DUMP_CONTEXTS_H

#include "diag/dump_layout.h"
#include "verbs/cq.h"
#include "transport/qp.h"
#include "verbs/srq.h"

/* Why a record was made. RELATED is the CQ, SRQ, key or peer of a QP that failed. */
enum dca_reason { DCA_REASON_LIVE, DCA_REASON_ERROR, DCA_REASON_RELATED, DCA_REASON_DESTROY };

/* @serial counts a device's snapshots. It is 0 in a dump, so all zeros stand for one. */
struct dca_occasion {
	u64 serial;
	enum dca_reason reason;
};

#define DCA_OWNER_FIELDS(N, B)                 \
	N(pid, 4, DEC, pool->pid)              \
	B(comm, TASK_COMM_LEN, TEXT, pool->comm)

#define DCA_OCCASION_FIELDS(N, B)              \
	N(time, 8, TIME, ktime_get_real_ns())  \
	N(serial, 8, DEC, occasion.serial)     \
	N(reason, 1, REASON, occasion.reason)

extern const struct dca_layout dca_qpc_layout, dca_sqpc_layout, dca_rqpc_layout;
extern const struct dca_layout dca_cqc_layout, dca_srqc_layout, dca_mkey_layout;

/* dump_qp.c */
void dca_qpc_fill(void *buf, struct dca_qp *qp, const struct dca_failure *failure,
		  struct dca_occasion occasion);
void dca_qpc_fill_live(void *buf, struct dca_qp *qp);
void dca_sqpc_fill(void *buf, struct dca_qp *qp);
void dca_rqpc_fill(void *buf, struct dca_qp *qp);
struct dca_qp *dca_qp_get_peer(struct dca_qp *qp, struct dca_device **where);

/* dump_contexts.c */
void dca_cqc_fill(void *buf, struct dca_cq *cq, struct dca_occasion occasion);
void dca_srqc_fill(void *buf, struct dca_srq *srq, struct dca_occasion occasion);
void dca_mkey_fill(void *buf, struct dca_mkey *key, struct dca_occasion occasion);

/* The indices of any kind of ring at one moment. */
struct dca_ring_view {
	u32 slots;
	u32 consumer;
	u32 pending;
};

struct dca_ring_view dca_view_ring(struct dca_ring *ring);
struct dca_ring_view dca_view_srq(struct dca_srq *srq);
struct dca_ring_view dca_view_cq_locked(const struct dca_cq *cq);

static inline u32 dca_view_producer(struct dca_ring_view view)
{
	return (view.consumer + view.pending) & (view.slots - 1);
}

/* Milliseconds since @then, in jiffies; 0 if @then is 0, which means never. */
static inline u32 dca_ms_since(unsigned long then)
{
	return then ? min_t(u64, jiffies64_to_msecs(jiffies - then), U32_MAX) : 0;
}

#endif /* DCA_DIAG_DUMP_CONTEXTS_H */
