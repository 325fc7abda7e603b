// SPDX-License-Identifier: GPL-2.0
#include "base/intercept.h"
#include "base/observe.h"
#include "verbs/cq.h"
#include "verbs/trace.h"

/* The provider passes flags on unchanged, and libibverbs has this one in another bit. */
#define IBV_WC_WITH_INV BIT(3)

#define SL_IPV6 1
#define SL_IPV4 2

static size_t entry_size(const struct dca_cq *cq)
{
	return dca_pool_is_kernel(cq->pool) ? sizeof(struct ib_wc) : sizeof(struct ib_uverbs_wc);
}

static u32 consumer(const struct dca_cq *cq)
{
	lockdep_assert_held(&cq->lock);

	/* Pairs with the provider's release of the index, after it has read the entry. */
	return smp_load_acquire(&cq->ring->shared->consumer_index) & cq->ring->mask;
}

static u32 pending(const struct dca_cq *cq)
{
	return (cq->producer - consumer(cq)) & cq->ring->mask;
}

static void set_producer(struct dca_cq *cq, u32 index)
{
	lockdep_assert_held(&cq->lock);

	cq->producer = index & cq->ring->mask;
	/* Pairs with the provider's acquire of the index, before it reads the entry. */
	smp_store_release(&cq->ring->shared->producer_index, cq->producer);
}

u32 dca_cq_pending(struct dca_cq *cq)
{
	unsigned long flags;
	u32 count;

	spin_lock_irqsave(&cq->lock, flags);
	count = pending(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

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

static void write_entry(struct dca_cq *cq, const struct ib_wc *wc)
{
	void *slot = dca_resident_slot(cq->ring, cq->producer);

	lockdep_assert_held(&cq->lock);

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

static void report_overrun(struct dca_cq *cq)
{
	struct ib_event event = {
		.device = cq->ibcq.device,
		.element.cq = &cq->ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	dca_observe_cq_overrun(cq);
	dca_observe_event(&event, cq->pool, cq->num);
	if (cq->ibcq.event_handler)
		cq->ibcq.event_handler(&event, cq->ibcq.cq_context);
}

/* Loses a completion as a full CQ would. */
int dca_cq_lose(struct dca_cq *cq)
{
	unsigned long flags;
	bool first_loss;

	spin_lock_irqsave(&cq->lock, flags);
	first_loss = !cq->overrun;
	cq->overrun = true;
	spin_unlock_irqrestore(&cq->lock, flags);

	if (first_loss)
		report_overrun(cq);
	return -ENOSPC;
}

/* Notes the time of a completion, so that a CQ which nobody polls can be told. */
static void stamp(struct dca_cq *cq)
{
	const u32 now_at = consumer(cq);

	lockdep_assert_held(&cq->lock);

	cq->last_post = jiffies;
	if (now_at != cq->seen_consumer || now_at == cq->producer) {
		cq->seen_consumer = now_at;
		cq->seen_at = cq->last_post;
	}
}

/* Returns -ENOSPC if the completion is lost. The first loss raises IB_EVENT_CQ_ERR. */
int dca_cq_post(struct dca_cq *cq, const struct ib_wc *wc, bool solicited)
{
	bool full, notify = false, first_loss = false;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	full = pending(cq) == cq->ring->mask;
	if (unlikely(full)) {
		first_loss = !cq->overrun;
		cq->overrun = true;
	} else {
		trace_dca_cqe(cq, wc);
		stamp(cq);
		write_entry(cq, wc);
		set_producer(cq, cq->producer + 1);
		cq->completions++;

		notify = cq->armed & IB_CQ_NEXT_COMP || (cq->armed && (solicited || wc->status));
		if (notify)
			cq->armed = 0;
	}
	spin_unlock_irqrestore(&cq->lock, flags);

	if (notify && cq->ibcq.comp_handler)
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	if (first_loss)
		report_overrun(cq);
	return full ? -ENOSPC : 0;
}

/* Removes the CQEs of a QP that is being destroyed: a kernel user's point to it. */
void dca_cq_forget_qp(struct dca_cq *cq, const struct ib_qp *ibqp)
{
	u32 from, to, left;

	if (!dca_pool_is_kernel(cq->pool))
		return;

	spin_lock_irq(&cq->lock);
	to = consumer(cq);
	for (from = to, left = pending(cq); left; from++, left--) {
		const struct ib_wc *wc = dca_resident_slot(cq->ring, from);

		if (wc->qp != ibqp)
			*(struct ib_wc *)dca_resident_slot(cq->ring, to++) = *wc;
	}
	set_producer(cq, to);
	spin_unlock_irq(&cq->lock);
}

static int dca_poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc)
{
	struct dca_cq *cq = to_dca_cq(ibcq);
	unsigned long flags;
	int i, count;
	u32 index;

	if (!dca_pool_is_kernel(cq->pool))
		return -EOPNOTSUPP;

	spin_lock_irqsave(&cq->lock, flags);
	index = consumer(cq);
	count = min_t(int, max, pending(cq));
	for (i = 0; i < count; i++)
		wc[i] = *(struct ib_wc *)dca_resident_slot(cq->ring, index++);
	cq->ring->shared->consumer_index = index & cq->ring->mask;
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

static int dca_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	struct dca_cq *cq = to_dca_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed |= notify & IB_CQ_SOLICITED_MASK;
	missed = notify & IB_CQ_REPORT_MISSED_EVENTS && pending(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}

/* The replies to creating and to resizing a CQ have one layout. */
static struct dca_resident *ring_create(struct dca_cq *cq, unsigned int depth,
					struct ib_udata *udata)
{
	struct rxe_create_cq_resp response;
	struct dca_resident *ring;
	int err;

	if (!depth || depth > DCA_MAX_CQE)
		return ERR_PTR(-EINVAL);

	ring = dca_resident_create(cq->pool, depth, entry_size(cq));
	if (!ring)
		return ERR_PTR(-ENOMEM);
	if (!udata)
		return ring;

	response.mi = dca_offer(&ring->mapping, udata);
	err = dca_respond(udata, &response, sizeof(response));
	if (err) {
		dca_mapping_close(&ring->mapping);
		return ERR_PTR(err);
	}
	return ring;
}

static int dca_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			 struct dca_create_cq_args *args)
{
	struct ib_udata *udata = dca_create_cq_udata(args);
	struct dca_device *dev = to_dca_dev(ibcq->device);
	struct dca_cq *cq = to_dca_cq(ibcq);

	if (attr->flags)
		return -EOPNOTSUPP;

	spin_lock_init(&cq->lock);
	cq->pool = dca_caller_pool(dev, udata);
	if (dca_intercept_create(cq->pool, DCA_OBJECT_CQ))
		return -ENOMEM;

	cq->handle = dca_table_add(dev, DCA_TABLE_CQ, cq, 0, GFP_KERNEL);
	if (IS_ERR(cq->handle))
		return PTR_ERR(cq->handle);
	cq->num = cq->handle->num;

	cq->ring = ring_create(cq, attr->cqe, udata);
	if (IS_ERR(cq->ring)) {
		dca_table_remove(dev, DCA_TABLE_CQ, cq->handle);
		return PTR_ERR(cq->ring);
	}

	ibcq->cqe = cq->ring->mask;
	dca_handle_publish(cq->handle);
	return 0;
}

static int dca_resize_cq(struct ib_cq *ibcq, dca_cq_depth_t depth, struct ib_udata *udata)
{
	struct dca_cq *cq = to_dca_cq(ibcq);
	struct dca_resident *ring = ring_create(cq, depth, udata);
	u32 i, first, count;

	if (IS_ERR(ring))
		return PTR_ERR(ring);

	spin_lock_irq(&cq->lock);
	first = consumer(cq);
	count = (cq->producer - first) & cq->ring->mask;
	if (count <= depth) {
		for (i = 0; i < count; i++)
			memcpy(dca_resident_slot(ring, i), dca_resident_slot(cq->ring, first + i),
			       entry_size(cq));
		swap(cq->ring, ring);
		set_producer(cq, count);
		ibcq->cqe = cq->ring->mask;
	}
	spin_unlock_irq(&cq->lock);

	dca_mapping_close(&ring->mapping);
	return count <= depth ? 0 : -EINVAL;
}

static int dca_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct dca_cq *cq = to_dca_cq(ibcq);

	dca_observe_destroy(udata, DCA_OBJECT_CQ);
	dca_table_remove(to_dca_dev(ibcq->device), DCA_TABLE_CQ, cq->handle);
	dca_observe_last_cq(cq);
	dca_mapping_close(&cq->ring->mapping);
	return 0;
}

const struct ib_device_ops dca_cq_ops = {
	.create_cq = dca_create_cq,
	.resize_user_cq = dca_resize_cq,
	.destroy_cq = dca_destroy_cq,
	.poll_cq = dca_poll_cq,
	.req_notify_cq = dca_req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, dca_cq, ibcq),
};
