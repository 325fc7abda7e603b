/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_VERBS_SRQ_H
#define DCA_VERBS_SRQ_H

#include "pool/ring.h"
#include "verbs/context.h"

/**
 * struct dca_srq - a shared receive queue
 * @ibsrq: ib_core's part
 * @handle: its entry in the device's table
 * @notifier: calls a kernel user's event handler; NULL for a program's SRQ
 * @strict: strict/'s state, or NULL
 * @max_sge: SGEs in a WQE
 * @lock: guards the rest
 * @ring: its WQEs
 * @moved: during a resize, the new ring, which has the WQEs older than those in @ring
 * @limit: the limit event is raised when fewer WQEs are left; 0 while it is not armed
 */
struct dca_srq {
	struct ib_srq ibsrq;
	struct dca_handle *handle;
	struct dca_notifier *notifier;
	struct dca_strict_srq *strict;
	u32 max_sge;
	spinlock_t lock; /* irq-safe; taken before a ring's */
	struct dca_ring *ring;
	struct dca_ring *moved;
	u32 limit;
};

extern const struct ib_device_ops dca_srq_ops;

static inline struct dca_srq *to_dca_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct dca_srq, ibsrq);
}

/* The size of a receive request in a ring, shared or not. */
static inline size_t dca_recv_wqe_size(u32 num_sge)
{
	return sizeof(struct rxe_recv_wqe) + num_sge * sizeof(struct rxe_sge);
}

/* The depth that we report for a ring, which may hold more than was asked for. */
static inline u32 dca_ring_depth(const struct dca_ring *ring)
{
	return ring ? min_t(u32, ring->mask, DCA_MAX_WR) : 0;
}

int dca_srq_pop(struct dca_srq *srq, struct rxe_recv_wqe *wqe);

#endif /* DCA_VERBS_SRQ_H */
