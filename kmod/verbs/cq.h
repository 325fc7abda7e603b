/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_VERBS_CQ_H
#define DCA_VERBS_CQ_H

#include "pool/completions.h"
#include "verbs/context.h"

/**
 * struct dca_cq - a completion queue
 * @ibcq: ib_core's part
 * @handle: its entry in the device's table
 * @num: its number
 * @pool: its owner's pool
 * @notifier: calls a kernel user's handlers; NULL for a program's CQ
 * @strict: strict/'s state, or NULL
 * @edit_lock: held while CQEs are moved to another ring or removed
 * @lock: guards the rest
 * @ring: entries of struct ib_uverbs_wc, or for kernel users of struct ib_wc
 * @producer: the producer index
 * @consumer: the consumer index, when the shared header was last read
 * @polled: CQEs consumed until then, modulo 2^32
 * @sq_depths: the sum of the depths of the SQs that have posted to it
 * @overpolls: how often the consumer index was found past the producer's
 * @armed: IB_CQ_SOLICITED, IB_CQ_NEXT_COMP, both or neither
 * @full: it had no room when @consumer was read; may be read with no lock
 * @crowded: since it was last empty, an SQ has had more CQEs unpolled than its depth
 * @overrun: it has lost a CQE
 * @completions: how many CQEs it has taken
 * @solicited: @completions just after the last solicited or failed one
 * @announced: @completions at the last completion event
 * @last_post: when it took the last CQE, in jiffies
 * @seen_at: since when @consumer has not moved, with CQEs waiting
 */
struct dca_cq {
	struct ib_cq ibcq;
	struct dca_handle *handle;
	u32 num;
	struct dca_pool *pool;
	struct dca_notifier *notifier;
	struct dca_strict_cq *strict;
	struct mutex edit_lock; /* taken before lock */
	spinlock_t lock; /* irq-safe; taken before a ring's */
	struct dca_ring *ring;
	u32 producer;
	u32 consumer;
	u32 polled;
	u32 overpolls;
	u64 sq_depths;
	u8 armed;
	bool full;
	bool crowded;
	bool overrun;
	u64 completions;
	u64 solicited;
	u64 announced;
	unsigned long last_post;
	unsigned long seen_at;
};

/**
 * struct dca_cq_sender - what a CQ knows of an SQ that posts to it, under its lock
 * @depth: the SQ's depth once it is counted in the CQ's @sq_depths; before that, 0
 * @unpolled: a lower bound of its CQEs that are in the CQ
 * @polled: the CQ's @polled when @unpolled was worked out
 */
struct dca_cq_sender {
	u32 depth;
	u32 unpolled;
	u32 polled;
};

extern const struct ib_device_ops dca_cq_ops;

static inline struct dca_cq *to_dca_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct dca_cq, ibcq);
}

static inline u32 dca_cq_distance(const struct dca_cq *cq, u32 from, u32 to)
{
	return (to - from) & cq->ring->mask;
}

/* Whether a CQE will find memory, if it is posted before bottom halves come back on. */
static inline bool dca_cq_prepare(const struct dca_cq *cq)
{
	return dca_pool_preload() || dca_pool_is_kernel(cq->pool);
}

/* cqe.c */
u32 dca_cq_consumer(const struct dca_cq *cq);
u32 dca_cq_sync(struct dca_cq *cq);
int dca_cq_post_recv(struct dca_cq *cq, const struct ib_wc *wc, bool solicited);
int dca_cq_post_send(struct dca_cq *cq, const struct ib_wc *wc, struct dca_cq_sender *sender,
		     struct dca_ring *sq);
bool dca_cq_holds_send(struct dca_cq *cq, struct dca_cq_sender *sender, const struct dca_ring *sq);
bool dca_cq_holds_recv(struct dca_cq *cq);
int dca_cq_lose(struct dca_cq *cq);

/* cq.c */
void dca_cq_forget_qp(struct dca_cq *cq, const struct ib_qp *ibqp, u32 sq_depth);
u32 dca_cq_pending(struct dca_cq *cq);
u64 dca_cq_polled(struct dca_cq *cq);

#endif /* DCA_VERBS_CQ_H */
