/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An object's whole context as a record, for dumps and snapshots alike. Each
 * function needs its object held, and never sleeps.
 */
#ifndef DCA_CONTEXTS_H
#define DCA_CONTEXTS_H

#include "diag/layout.h"
#include "verbs/cq.h"
#include "verbs/qp.h"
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

/* qp_context.c */
void dca_qpc_fill(void *buf, struct dca_qp *qp, const struct dca_fault *fault,
		  struct dca_occasion occasion);
void dca_qpc_fill_live(void *buf, struct dca_qp *qp);
void dca_sqpc_fill(void *buf, struct dca_qp *qp);
void dca_rqpc_fill(void *buf, struct dca_qp *qp);
struct dca_qp *dca_qp_get_peer(struct dca_qp *qp, struct dca_device **where);

/* contexts.c */
void dca_cqc_fill(void *buf, struct dca_cq *cq, struct dca_occasion occasion);
void dca_srqc_fill(void *buf, struct dca_srq *srq, struct dca_occasion occasion);
void dca_mkey_fill(void *buf, struct dca_key *key, struct dca_occasion occasion);

/* A moment's view of any ring. */
struct dca_span {
	u32 slots;
	u32 consumer;
	u32 pending;
};

struct dca_span dca_ring_span(struct dca_ring *ring);
struct dca_span dca_srq_span(struct dca_srq *srq);
struct dca_span dca_cq_span_locked(const struct dca_cq *cq);

static inline u32 dca_span_producer(struct dca_span span)
{
	return (span.consumer + span.pending) & (span.slots - 1);
}

/* 0 stands for never. */
static inline u32 dca_ms_since(unsigned long then)
{
	return then ? min_t(u64, jiffies64_to_msecs(jiffies - then), U32_MAX) : 0;
}

#endif /* DCA_CONTEXTS_H */
