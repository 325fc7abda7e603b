// SPDX-License-Identifier: GPL-2.0
#include "base/intercept.h"
#include "base/observe.h"
#include "core/notify.h"
#include "verbs/srq.h"

/* WQEs that a resize moves each time that it has interrupts off. */
#define SRQ_RESIZE_BATCH 64

static struct dca_pool *srq_pool(const struct dca_srq *srq)
{
	return to_dca_pd(srq->ibsrq.pd)->pool;
}

static u32 count_pending(struct dca_srq *srq)
{
	lockdep_assert_held(&srq->lock);

	return dca_ring_state(srq->ring).pending +
	       (srq->moved ? dca_ring_state(srq->moved).pending : 0);
}

/* Takes the oldest receive. Returns its slot's index, or -EAGAIN. */
int dca_srq_pop(struct dca_srq *srq, struct rxe_recv_wqe *wqe)
{
	const size_t size = dca_recv_wqe_size(srq->max_sge);
	unsigned long flags;
	bool low;
	int index;

	spin_lock_irqsave(&srq->lock, flags);
	index = srq->moved ? dca_ring_pop(srq->moved, wqe, size) : -EAGAIN;
	if (index < 0)
		index = dca_ring_pop(srq->ring, wqe, size);
	low = index >= 0 && srq->limit && count_pending(srq) < srq->limit;
	if (low)
		srq->limit = 0;
	spin_unlock_irqrestore(&srq->lock, flags);

	if (low) {
		dca_observe_event(to_dca_dev(srq->ibsrq.device), srq_pool(srq),
				  IB_EVENT_SRQ_LIMIT_REACHED, srq->handle->num);
		dca_notify(srq->notifier, &srq->ibsrq, IB_EVENT_SRQ_LIMIT_REACHED);
	}
	return index;
}

static struct dca_ring *create_srq_ring(struct dca_srq *srq, u32 depth)
{
	return dca_ring_create(srq_pool(srq), DCA_RING_SRQ, srq->handle->num, depth,
			       dca_recv_wqe_size(srq->max_sge), NULL);
}

static int check_depth(struct dca_pool *pool, const char *verb, u32 depth)
{
	if (depth && depth <= pool->caps.max_srq_wr)
		return 0;
	return dca_refuse(pool, -EINVAL, verb, "max_wr", depth, pool->caps.max_srq_wr);
}

static int dca_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct dca_srq *srq = to_dca_srq(ibsrq);

	dca_observe_destroy(udata, DCA_OBJECT_SRQ, srq->handle->num);
	if (srq->strict)
		dca_strict_remove_srq(srq);
	dca_observe_last_srq(srq);
	dca_table_remove(to_dca_dev(ibsrq->device), DCA_TABLE_SRQ, srq->handle);
	dca_notifier_destroy(srq->notifier);
	dca_ring_close(srq->ring);
	return 0;
}

static int dca_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			  struct ib_udata *udata)
{
	struct rxe_create_srq_resp response = {};
	struct dca_srq *srq = to_dca_srq(ibsrq);
	struct dca_pool *pool;
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;

	pool = srq_pool(srq);
	err = dca_check_feature(pool, "create_srq", srq) ?:
	      check_depth(pool, "create_srq", init->attr.max_wr) ?:
	      dca_check_most(pool, "create_srq", "max_sge", init->attr.max_sge,
			     pool->caps.max_srq_sge);
	if (err)
		return err;
	if (dca_intercept_create(pool, DCA_OBJECT_SRQ))
		return -ENOMEM;

	spin_lock_init(&srq->lock);
	srq->max_sge = max(init->attr.max_sge, 1U);
	srq->limit = init->attr.srq_limit;
	srq->handle = dca_table_add(to_dca_dev(ibsrq->device), DCA_TABLE_SRQ, srq, 0, GFP_KERNEL);
	if (IS_ERR(srq->handle))
		return PTR_ERR(srq->handle);

	err = -ENOMEM;
	srq->ring = create_srq_ring(srq, init->attr.max_wr);
	if (!srq->ring || dca_strict_add_srq(pool, srq, init->attr.max_wr))
		goto err_destroy;

	if (udata) {
		response.mi = dca_offer(&srq->ring->mapping, udata);
		response.srq_num = srq->handle->num;
		err = dca_respond(udata, &response, sizeof(response));
		if (err)
			goto err_destroy;
	} else {
		srq->notifier = dca_notifier_create(ibsrq);
		if (!srq->notifier)
			goto err_destroy;
	}

	init->attr.max_wr = dca_ring_depth(srq->ring);
	init->attr.max_sge = srq->max_sge;
	dca_strict_created(pool, DCA_OBJECT_SRQ, srq->handle->num);
	dca_handle_publish(srq->handle);
	return 0;

err_destroy:
	dca_destroy_srq(ibsrq, udata);
	return err;
}

static struct dca_ring_state srq_state(struct dca_srq *srq, u32 *depth)
{
	struct dca_ring_state state;

	spin_lock_irq(&srq->lock);
	state = dca_ring_state(srq->ring);
	*depth = dca_ring_depth(srq->ring);
	spin_unlock_irq(&srq->lock);
	return state;
}

/* modify_srq has no response, so the provider passes an address for the new ring's offset. */
static int offer_resized(struct dca_ring *ring, struct ib_udata *udata)
{
	struct rxe_modify_srq_cmd cmd;
	struct mminfo mi;

	if (udata->inlen < sizeof(cmd))
		return -EINVAL;
	if (ib_copy_from_udata(&cmd, udata, sizeof(cmd)))
		return -EFAULT;

	mi = dca_offer(&ring->mapping, udata);
	return copy_to_user(u64_to_user_ptr(cmd.mmap_info_addr), &mi, sizeof(mi)) ? -EFAULT : 0;
}

/*
 * Moves the WQEs to *@ring, which has pages for @room of them, and swaps the rings.
 * Messages go on arriving meanwhile. The provider posts nothing, and a kernel user's
 * posts are refused.
 */
static int move_receives(struct dca_srq *srq, struct dca_ring **ring, u32 room)
{
	const size_t size = dca_recv_wqe_size(srq->max_sge);
	void *wqe = kmalloc(size, GFP_KERNEL);
	int err = 0;

	if (!wqe)
		return -ENOMEM;

	spin_lock_irq(&srq->lock);
	if (srq->moved || count_pending(srq) > room) {
		err = -EBUSY;
		goto out_unlock;
	}

	srq->moved = *ring;
	while (room-- && dca_ring_pop(srq->ring, wqe, size) >= 0) {
		dca_ring_push(*ring, wqe, size);
		if (room % SRQ_RESIZE_BATCH == 0) {
			spin_unlock_irq(&srq->lock);
			cond_resched();
			spin_lock_irq(&srq->lock);
		}
	}
	srq->moved = NULL;
	swap(srq->ring, *ring);
out_unlock:
	spin_unlock_irq(&srq->lock);
	kfree(wqe);
	return err;
}

static int resize(struct dca_srq *srq, u32 depth, u32 pending, struct ib_udata *udata)
{
	struct dca_ring *ring = create_srq_ring(srq, depth), *spare = ring;
	bool ages;
	int err;

	if (!ring)
		return -ENOMEM;

	/* Once it is in place, another resize could close it. */
	kref_get(&ring->mapping.ref);
	ages = !ring->reserved;

	err = dca_ring_reserve(ring, pending);
	if (!err && udata)
		err = offer_resized(ring, udata);
	if (!err)
		err = move_receives(srq, &spare, pending);
	if (ages)
		dca_ring_unreserve(ring);

	dca_mapping_put(&ring->mapping);
	dca_ring_close(spare);
	return err;
}

static int dca_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			  enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct dca_srq *srq = to_dca_srq(ibsrq);
	u32 old_depth, pending = srq_state(srq, &old_depth).pending;
	u32 depth = old_depth;
	int err;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EOPNOTSUPP;
	if (mask & IB_SRQ_MAX_WR) {
		if (check_depth(srq_pool(srq), "modify_srq", attr->max_wr))
			return -EINVAL;
		depth = dca_index_mask(attr->max_wr);
		if (depth < pending)
			return -EINVAL;
	}
	if (mask == IB_SRQ_MAX_WR && attr->max_wr < READ_ONCE(srq->limit))
		return -EINVAL;
	/* rxe holds a new limit against the old depth. */
	if (mask & IB_SRQ_LIMIT && attr->srq_limit > max(depth, old_depth))
		return -EINVAL;

	if (mask & IB_SRQ_MAX_WR) {
		err = resize(srq, depth, pending, udata);
		if (err)
			return err;
		if (srq->strict)
			dca_strict_resize_srq(srq, attr->max_wr);
	}
	if (mask & IB_SRQ_LIMIT) {
		spin_lock_irq(&srq->lock);
		srq->limit = attr->srq_limit;
		spin_unlock_irq(&srq->lock);
	}
	return 0;
}

static int dca_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct dca_srq *srq = to_dca_srq(ibsrq);

	srq_state(srq, &attr->max_wr);
	attr->max_sge = srq->max_sge;
	attr->srq_limit = READ_ONCE(srq->limit);
	if (srq->strict)
		dca_strict_query_srq(srq, attr);
	return 0;
}

const struct ib_device_ops dca_srq_ops = {
	.create_srq = dca_create_srq,
	.modify_srq = dca_modify_srq,
	.query_srq = dca_query_srq,
	.destroy_srq = dca_destroy_srq,
	INIT_RDMA_OBJ_SIZE(ib_srq, dca_srq, ibsrq),
};
