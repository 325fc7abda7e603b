// SPDX-License-Identifier: GPL-2.0
/* The verbs of CQs. */
#include "base/intercept.h"
#include "base/observe.h"
#include "core/notify.h"
#include "verbs/cq.h"

/* CQEs that a resize copies each time that it has interrupts off. */
#define CQ_RESIZE_BATCH 256

static size_t entry_size(const struct dca_cq *cq)
{
	return dca_pool_is_kernel(cq->pool) ? sizeof(struct ib_wc) : sizeof(struct ib_uverbs_wc);
}

u32 dca_cq_pending(struct dca_cq *cq)
{
	unsigned long flags;
	u32 count;

	spin_lock_irqsave(&cq->lock, flags);
	count = dca_cq_distance(cq, dca_cq_consumer(cq), cq->producer);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

/* How many of its completions have been polled. */
u64 dca_cq_polled(struct dca_cq *cq)
{
	unsigned long flags;
	u64 count;

	spin_lock_irqsave(&cq->lock, flags);
	count = cq->completions - dca_cq_distance(cq, dca_cq_consumer(cq), cq->producer);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

/* Copies a CQE of @cq to a slot of @ring, which is reserved. Returns false for want of memory. */
static bool copy_entry(struct dca_cq *cq, u32 from, struct dca_ring *ring, u32 to)
{
	struct ib_wc entry;
	void *slot;

	dca_ring_read(cq->ring, from, 0, &entry, entry_size(cq));
	dca_completions_lock(ring);
	slot = dca_completions_slot(ring, to);
	if (slot)
		memcpy(slot, &entry, entry_size(cq));
	dca_completions_unlock(ring);
	return slot;
}

static void set_indices(struct dca_cq *cq, u32 consumer, u32 producer)
{
	cq->consumer = consumer & cq->ring->mask;
	cq->producer = producer & cq->ring->mask;
	dca_completions_lock(cq->ring);
	dca_completions_set_consumer(cq->ring, consumer);
	dca_completions_set_producer(cq->ring, producer);
	dca_completions_unlock(cq->ring);
}

static void remove_entries(struct dca_cq *cq, const struct ib_qp *ibqp)
{
	u32 left = dca_cq_sync(cq), from = cq->consumer, to = from;
	struct ib_wc wc;

	for (; left; from++, left--) {
		dca_ring_read(cq->ring, from, 0, &wc, sizeof(wc));
		if (wc.qp != ibqp)
			copy_entry(cq, from, cq->ring, to++);
	}
	set_indices(cq, cq->consumer, to);
}

/*
 * @ibqp is being destroyed, and has added @sq_depth to @cq's sum. A kernel user's CQEs
 * point to their QP, so they go too. A program's stay, as on rxe.
 */
void dca_cq_forget_qp(struct dca_cq *cq, const struct ib_qp *ibqp, u32 sq_depth)
{
	mutex_lock(&cq->edit_lock);
	spin_lock_irq(&cq->lock);
	cq->sq_depths -= sq_depth;
	if (dca_pool_is_kernel(cq->pool))
		remove_entries(cq, ibqp);
	spin_unlock_irq(&cq->lock);
	mutex_unlock(&cq->edit_lock);

	/* ib_free_cq() counts on no completion handler starting once the QPs are gone. */
	dca_notifier_flush(cq->notifier);
}

static int dca_poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc)
{
	struct dca_cq *cq = to_dca_cq(ibcq);
	unsigned long flags;
	int i, count;

	if (!dca_pool_is_kernel(cq->pool))
		return -EOPNOTSUPP;

	spin_lock_irqsave(&cq->lock, flags);
	count = min_t(int, max, dca_cq_sync(cq));
	dca_completions_lock(cq->ring);
	for (i = 0; i < count; i++)
		wc[i] = *(struct ib_wc *)dca_completions_slot(cq->ring, cq->consumer + i);
	dca_completions_set_consumer(cq->ring, cq->consumer + i);
	dca_completions_unlock(cq->ring);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

/* Whether a CQE of the kind that @cq is armed for came after its last event, and is unpolled. */
static bool has_news(const struct dca_cq *cq, u32 pending)
{
	const u64 newest = cq->armed & IB_CQ_NEXT_COMP ? cq->completions : cq->solicited;

	return cq->armed && newest > cq->announced && cq->completions - newest < pending;
}

/*
 * Local work completes inside the doorbell, so a program that posts, arms and then
 * waits would wait for ever, although that order works on other devices. So arming a
 * program's CQ raises the event for CQEs that no event has announced yet. Strict
 * mode does not.
 */
static int dca_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	struct dca_cq *cq = to_dca_cq(ibcq);
	unsigned long flags;
	u32 pending;
	bool fire;

	if (dca_is_strict(cq))
		dca_strict_arm(cq);

	spin_lock_irqsave(&cq->lock, flags);
	pending = dca_cq_sync(cq);
	cq->armed |= notify & IB_CQ_SOLICITED_MASK;
	fire = !dca_pool_is_kernel(cq->pool) && !cq->strict && has_news(cq, pending);
	if (fire) {
		cq->armed = 0;
		cq->announced = cq->completions;
	}
	spin_unlock_irqrestore(&cq->lock, flags);

	if (fire)
		dca_notify(NULL, ibcq, DCA_NOTIFY_COMPLETION);
	return notify & IB_CQ_REPORT_MISSED_EVENTS && pending;
}

/* The replies to creating and to resizing a CQ have one layout. */
static struct dca_ring *create_cq_ring(struct dca_cq *cq, const char *verb, unsigned int depth,
				       struct ib_udata *udata)
{
	struct rxe_create_cq_resp response;
	struct dca_ring *ring;
	int err;

	if (!depth || depth > cq->pool->caps.max_cqe)
		return ERR_PTR(dca_refuse(cq->pool, -EINVAL, verb, "cqe", depth,
					  cq->pool->caps.max_cqe));

	ring = dca_ring_create(cq->pool, DCA_RING_CQ, cq->num, depth, entry_size(cq), NULL);
	if (!ring)
		return ERR_PTR(-ENOMEM);
	if (!udata)
		return ring;

	response.mi = dca_offer(&ring->mapping, udata);
	err = dca_respond(udata, &response, sizeof(response));
	if (err) {
		dca_ring_close(ring);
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
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;

	mutex_init(&cq->edit_lock);
	spin_lock_init(&cq->lock);
	cq->pool = dca_caller_pool(dev, udata);
	if (dca_intercept_create(cq->pool, DCA_OBJECT_CQ))
		return -ENOMEM;

	if (!udata) {
		cq->notifier = dca_notifier_create(ibcq);
		if (!cq->notifier)
			return -ENOMEM;
	}

	cq->handle = dca_table_add(dev, DCA_TABLE_CQ, cq, 0, GFP_KERNEL);
	err = PTR_ERR_OR_ZERO(cq->handle);
	if (err)
		goto err_destroy_notifier;
	cq->num = cq->handle->num;

	cq->ring = create_cq_ring(cq, "create_cq", attr->cqe, udata);
	err = PTR_ERR_OR_ZERO(cq->ring);
	if (err)
		goto err_remove;

	ibcq->cqe = cq->ring->mask;
	err = dca_strict_add_cq(cq, attr->cqe);
	if (err)
		goto err_close;

	dca_strict_created(cq->pool, DCA_OBJECT_CQ, cq->num);
	dca_handle_publish(cq->handle);
	return 0;

err_close:
	dca_ring_close(cq->ring);
err_remove:
	dca_table_remove(dev, DCA_TABLE_CQ, cq->handle);
err_destroy_notifier:
	dca_notifier_destroy(cq->notifier);
	return err;
}

/*
 * Copies a batch of CQEs to *@ring, each at its serial number, of which *@next is the
 * first not yet copied. Once none is left it swaps the rings. Returns -EAGAIN until then.
 */
static int resize_step(struct dca_cq *cq, struct dca_ring **ring, u32 depth, u64 *next)
{
	const u32 pending = dca_cq_sync(cq);
	const u64 oldest = cq->completions - pending;
	u32 budget = CQ_RESIZE_BATCH;

	if (pending > depth)
		return -EINVAL;

	for (*next = max(*next, oldest); *next < cq->completions; ++*next) {
		if (!budget--)
			return -EAGAIN;
		if (!copy_entry(cq, cq->consumer + (*next - oldest), *ring, *next))
			return -ENOMEM;
	}

	swap(cq->ring, *ring);
	set_indices(cq, oldest, cq->completions);
	dca_cq_sync(cq);
	cq->ibcq.cqe = cq->ring->mask;
	return 0;
}

static int dca_resize_cq(struct ib_cq *ibcq, dca_cq_depth_t depth, struct ib_udata *udata)
{
	struct dca_cq *cq = to_dca_cq(ibcq);
	int err = dca_check_feature(cq->pool, "resize_cq", resize_cq);
	struct dca_ring *ring;
	u64 next = 0;

	ring = err ? ERR_PTR(err) : create_cq_ring(cq, "resize_cq", depth, udata);
	if (IS_ERR(ring))
		return PTR_ERR(ring);

	/* Until it has its indices, the ager would take the new ring's entries for polled ones. */
	err = dca_ring_reserve(ring, 0) ?: -EAGAIN;
	mutex_lock(&cq->edit_lock);
	while (err == -EAGAIN) {
		cond_resched();
		spin_lock_irq(&cq->lock);
		err = resize_step(cq, &ring, depth, &next);
		spin_unlock_irq(&cq->lock);
	}
	if (!err && udata)
		dca_ring_unreserve(cq->ring);
	if (!err && cq->strict)
		dca_strict_resize_cq(cq, depth);
	mutex_unlock(&cq->edit_lock);

	dca_ring_close(ring);
	return err;
}

static int dca_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct dca_cq *cq = to_dca_cq(ibcq);

	dca_observe_destroy(udata, DCA_OBJECT_CQ, cq->num);
	if (cq->strict)
		dca_strict_remove_cq(cq);
	dca_table_remove(to_dca_dev(ibcq->device), DCA_TABLE_CQ, cq->handle);
	dca_notifier_destroy(cq->notifier);
	/* This counts a consumer index that the last poll left past the producer's. */
	spin_lock_irq(&cq->lock);
	dca_cq_sync(cq);
	spin_unlock_irq(&cq->lock);
	dca_observe_last_cq(cq);
	dca_ring_close(cq->ring);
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
