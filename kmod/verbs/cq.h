/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_VERBS_CQ_H
#define DCA_VERBS_CQ_H

#include "pool/resident.h"
#include "verbs/context.h"

/**
 * struct dca_cq - a completion queue
 * @ibcq: ib_core's part
 * @handle: its entry in the device's table
 * @num: its number
 * @pool: its owner's pool
 * @lock: guards the rest, and the kernel's side of the ring
 * @ring: entries of struct ib_uverbs_wc, or for kernel users of struct ib_wc
 * @producer: the producer index; the shared header has only a copy
 * @armed: IB_CQ_SOLICITED, IB_CQ_NEXT_COMP, both or neither
 * @overrun: it has lost a completion
 * @completions: how many it has taken
 * @last_post: when it took the last, in jiffies
 * @seen_consumer: where the program had polled to by then
 * @seen_at: since when it has not moved from there, with completions waiting
 */
struct dca_cq {
	struct ib_cq ibcq;
	struct dca_handle *handle;
	u32 num;
	struct dca_pool *pool;
	spinlock_t lock; /* irq-safe */
	struct dca_resident *ring;
	u32 producer;
	u8 armed;
	bool overrun;
	u64 completions;
	unsigned long last_post;
	u32 seen_consumer;
	unsigned long seen_at;
};

extern const struct ib_device_ops dca_cq_ops;

static inline struct dca_cq *to_dca_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct dca_cq, ibcq);
}

int dca_cq_post(struct dca_cq *cq, const struct ib_wc *wc, bool solicited);
int dca_cq_lose(struct dca_cq *cq);
void dca_cq_forget_qp(struct dca_cq *cq, const struct ib_qp *ibqp);
u32 dca_cq_pending(struct dca_cq *cq);

#endif /* DCA_VERBS_CQ_H */
