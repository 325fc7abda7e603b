// SPDX-License-Identifier: GPL-2.0
/*
 * Posting CQEs.
 *
 * Hardware frees an SQ's slot when its CQE is polled, so a program that posts until
 * its SQ is full cannot overrun a CQ that is as deep. The rxe provider polls with no
 * system call, so we must free the slot as we post the CQE. To stop such a program
 * all the same, a send waits while its CQ is full, and its SQ then fills. It does not
 * wait where hardware could overrun too.
 */
#include "base/observe.h"
#include "core/notify.h"
#include "verbs/cq.h"
#include "verbs/trace.h"

/* The provider passes flags on unchanged, and libibverbs has this one in another bit. */
#define IBV_WC_WITH_INV BIT(3)

#define SL_IPV6 1
#define SL_IPV4 2

/*
 * A program's completion has no field for a datagram's IP version. Mellanox
 * cards put it in the service level, and UCX looks for it there on any device.
 */
static u8 service_level(const struct ib_wc *wc)
{
	if (!(wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE))
		return 0;
	return wc->network_hdr_type == RDMA_NETWORK_IPV4 ? SL_IPV4 : SL_IPV6;
}

static __always_inline void write_entry(const struct dca_cq *cq, void *slot, const struct ib_wc *wc)
{
	if (dca_pool_is_kernel(cq->pool)) {
		*(struct ib_wc *)slot = *wc;
		return;
	}

	*(struct ib_uverbs_wc *)slot = (struct ib_uverbs_wc){
		.wr_id = wc->wr_id,
		.status = wc->status,
		.opcode = wc->opcode,
		.vendor_err = wc->vendor_err,
		.byte_len = wc->byte_len,
		.ex.imm_data = wc->ex.imm_data,
		.qp_num = wc->qp->qp_num,
		.src_qp = wc->src_qp,
		.wc_flags = (wc->wc_flags & (IB_WC_GRH | IB_WC_WITH_IMM)) |
			    (wc->wc_flags & IB_WC_WITH_INVALIDATE ? IBV_WC_WITH_INV : 0),
		.sl = service_level(wc),
		.port_num = wc->port_num,
	};
}

/*
 * Before rdma-core 55, ibv_end_poll() after ibv_next_poll() has found nothing moves
 * the consumer past the producer. The CQ then looks full, but is empty.
 */
static bool is_past_producer(const struct dca_cq *cq, u32 index)
{
	return dca_cq_distance(cq, cq->consumer, index) >
	       dca_cq_distance(cq, cq->consumer, cq->producer);
}

/* The index of the oldest unpolled CQE, for readers that must change nothing. */
u32 dca_cq_consumer(const struct dca_cq *cq)
{
	u32 index;

	lockdep_assert_held(&cq->lock);

	dca_completions_lock(cq->ring);
	index = dca_completions_consumer(cq->ring);
	dca_completions_unlock(cq->ring);
	return is_past_producer(cq, index) ? cq->producer : index;
}

static __always_inline u32 sync_locked(struct dca_cq *cq)
{
	u32 index = dca_completions_consumer(cq->ring), pending;

	lockdep_assert_held(&cq->lock);

	if (unlikely(is_past_producer(cq, index))) {
		index = cq->producer;
		dca_completions_set_consumer(cq->ring, index);
		cq->overpolls++;
		dca_count(cq->pool->account, DCA_CNT_CQ_OVERPOLLS);
	}

	pending = dca_cq_distance(cq, index, cq->producer);
	if (index != cq->consumer || !pending)
		cq->seen_at = jiffies;
	if (!pending)
		cq->crowded = false;
	cq->polled += dca_cq_distance(cq, cq->consumer, index);
	cq->consumer = index;
	WRITE_ONCE(cq->full, pending == cq->ring->mask);
	return pending;
}

/* Catches up with the consumer, and mends its index. Returns the CQEs that are unpolled. */
u32 dca_cq_sync(struct dca_cq *cq)
{
	u32 pending;

	dca_completions_lock(cq->ring);
	pending = sync_locked(cq);
	dca_completions_unlock(cq->ring);
	return pending;
}

/* Whether the next CQE of @sq must wait. @cq has just been synchronised. */
static __always_inline bool holds_send(struct dca_cq *cq, struct dca_cq_sender *sender,
				       const struct dca_ring *sq)
{
	lockdep_assert_held(&cq->lock);

	if (unlikely(!sender->depth)) {
		sender->depth = sq->mask;
		cq->sq_depths += sender->depth;
	}
	sender->unpolled -= min(sender->unpolled, cq->polled - sender->polled);
	sender->polled = cq->polled;
	if (sender->unpolled >= sender->depth)
		cq->crowded = true;

	return unlikely(cq->full) && !cq->overrun &&
	       (cq->crowded || cq->sq_depths <= cq->ring->mask);
}

/* Whether a signalled WQE of @sq must not start yet, since its CQE would have to wait. */
bool dca_cq_holds_send(struct dca_cq *cq, struct dca_cq_sender *sender, const struct dca_ring *sq)
{
	unsigned long flags;
	bool holds;

	spin_lock_irqsave(&cq->lock, flags);
	dca_cq_sync(cq);
	holds = holds_send(cq, sender, sq);
	spin_unlock_irqrestore(&cq->lock, flags);
	return holds;
}

/* Whether @cq is full because of send CQEs that hardware would not have made yet. */
bool dca_cq_holds_recv(struct dca_cq *cq)
{
	unsigned long flags;
	bool holds;

	if (likely(!READ_ONCE(cq->full)))
		return false;

	spin_lock_irqsave(&cq->lock, flags);
	dca_cq_sync(cq);
	holds = cq->full && cq->crowded && !cq->overrun;
	spin_unlock_irqrestore(&cq->lock, flags);
	return holds;
}

/* Loses a CQE as a full CQ does. The first loss raises IB_EVENT_CQ_ERR. Returns -ENOSPC. */
int dca_cq_lose(struct dca_cq *cq)
{
	unsigned long flags;
	bool first_loss;

	spin_lock_irqsave(&cq->lock, flags);
	first_loss = !cq->overrun;
	cq->overrun = true;
	spin_unlock_irqrestore(&cq->lock, flags);

	if (first_loss) {
		dca_count(cq->pool->account, DCA_CNT_CQ_OVERRUNS);
		dca_observe_cq_overrun(cq);
		dca_observe_event(to_dca_dev(cq->ibcq.device), cq->pool, IB_EVENT_CQ_ERR, cq->num);
		dca_notify(cq->notifier, &cq->ibcq, IB_EVENT_CQ_ERR);
	}
	return -ENOSPC;
}

/* Puts a CQE in the producer's @slot. Returns whether a completion event is due. */
static __always_inline bool append(struct dca_cq *cq, void *slot, const struct ib_wc *wc,
				   bool solicited)
{
	trace_dca_cqe(cq, wc);
	write_entry(cq, slot, wc);
	cq->producer = (cq->producer + 1) & cq->ring->mask;
	dca_completions_set_producer(cq->ring, cq->producer);
	WRITE_ONCE(cq->full, dca_cq_distance(cq, cq->consumer, cq->producer) == cq->ring->mask);
	cq->last_post = jiffies;
	cq->completions++;

	solicited |= wc->status != IB_WC_SUCCESS;
	if (solicited)
		cq->solicited = cq->completions;
	if (!(cq->armed & IB_CQ_NEXT_COMP || (cq->armed && solicited)))
		return false;

	cq->armed = 0;
	cq->announced = cq->completions;
	return true;
}

static __always_inline int post(struct dca_cq *cq, const struct ib_wc *wc, bool solicited,
				struct dca_cq_sender *sender, struct dca_ring *sq)
{
	unsigned long flags;
	bool waits, notify;
	void *slot;

	spin_lock_irqsave(&cq->lock, flags);
	dca_completions_lock(cq->ring);
	sync_locked(cq);
	slot = cq->full ? NULL : dca_completions_slot(cq->ring, cq->producer);
	waits = sender && (holds_send(cq, sender, sq) || (!slot && !cq->full));
	if (sender && !waits) {
		sender->unpolled++;
		/* The slot is freed first, or a program that reposts at once would find none. */
		dca_ring_consume(sq);
	}
	notify = slot && append(cq, slot, wc, solicited);
	dca_completions_unlock(cq->ring);
	spin_unlock_irqrestore(&cq->lock, flags);

	if (notify)
		dca_notify(cq->notifier, &cq->ibcq, DCA_NOTIFY_COMPLETION);
	if (likely(slot))
		return 0;
	return waits ? -EAGAIN : dca_cq_lose(cq);
}

/* Call dca_cq_prepare() before the receive is used. Returns -ENOSPC if the CQE is lost. */
int dca_cq_post_recv(struct dca_cq *cq, const struct ib_wc *wc, bool solicited)
{
	return post(cq, wc, solicited, NULL, NULL);
}

/*
 * Consumes the oldest WQE of @sq, and posts its CQE. Returns -ENOSPC if the CQE is
 * lost, or -EAGAIN, with nothing done, if it must wait for room or for memory.
 */
int dca_cq_post_send(struct dca_cq *cq, const struct ib_wc *wc, struct dca_cq_sender *sender,
		     struct dca_ring *sq)
{
	return post(cq, wc, false, sender, sq);
}
