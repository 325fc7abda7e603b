// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying QPs. */
#include "base/intercept.h"
#include "base/observe.h"
#include "qp/ops.h"
#include "transport/engine.h"
#include "transport/flow.h"
#include "verbs/cq.h"
#include "verbs/srq.h"

/* Leaves max_rdma_ctxs alone: ib_core reads that again once the QP has been created. */
void dca_qp_get_cap(const struct dca_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = dca_ring_depth(qp->sq);
	cap->max_recv_wr = dca_ring_depth(qp->rq);
	cap->max_send_sge = qp->max_send_sge;
	cap->max_recv_sge = qp->rq ? qp->max_recv_sge : 0;
	cap->max_inline_data = qp->max_inline;
}

static void ring_attached(struct dca_ring_client *client)
{
	struct dca_qp *qp = container_of(client, struct dca_qp, client);

	if (dca_ring_held(qp->sq) + dca_ring_held(qp->rq) == 1)
		atomic_inc(&qp->attachments);

	/* The program may be about to post a receive, which we would have to flush. */
	if (dca_qp_state(qp) == IB_QPS_ERR)
		dca_engine_kick(qp);
}

static int check_type(struct dca_pool *pool, enum ib_qp_type type)
{
	if (type == IB_QPT_UC)
		return dca_check_feature(pool, "create_qp", uc);
	if (type == IB_QPT_UD)
		return dca_check_feature(pool, "create_qp", ud);
	if (type == IB_QPT_RC || (type == IB_QPT_GSI && dca_pool_is_kernel(pool)))
		return 0;
	return dca_refuse(pool, -EOPNOTSUPP, "create_qp", "qp_type", type, 0);
}

#define CHECK_CAP(field, most) \
	dca_check_most(pool, "create_qp", #field, init->cap.field, pool->caps.most)

static int check_init_attr(struct dca_pool *pool, const struct ib_qp_init_attr *init)
{
	int err = check_type(pool, init->qp_type);

	if (err)
		return err;
	if (init->create_flags || init->rwq_ind_tbl)
		return dca_refuse(pool, -EOPNOTSUPP, "create_qp", "create_flags",
				  init->create_flags, 0);
	if (!init->send_cq || !init->recv_cq)
		return dca_refuse(pool, -EINVAL, "create_qp", "cq", 0, 0);

	err = CHECK_CAP(max_send_wr, max_qp_wr) ?: CHECK_CAP(max_send_sge, max_send_sge) ?:
	      CHECK_CAP(max_inline_data, max_inline_data);
	if (err || init->srq)
		return err;
	return CHECK_CAP(max_recv_wr, max_qp_wr) ?: CHECK_CAP(max_recv_sge, max_recv_sge);
}

/* Inline data and SGEs share the end of a slot, and each may use all of it. */
static int create_rings(struct dca_qp *qp, const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;
	const u32 qpn = qp->handle->num;
	u32 tail = max_t(u32, cap->max_inline_data, cap->max_send_sge * sizeof(struct rxe_sge));

	qp->max_send_sge = max_t(u32, DIV_ROUND_UP(tail, sizeof(struct rxe_sge)), 1);
	qp->max_inline = qp->max_send_sge * sizeof(struct rxe_sge);
	qp->sq = dca_ring_create(qp->pool, DCA_RING_SQ, qpn, cap->max_send_wr,
				 sizeof(struct rxe_send_wqe) + qp->max_inline, &qp->client);
	if (!qp->sq)
		return -ENOMEM;

	if (init->srq) {
		qp->max_recv_sge = to_dca_srq(init->srq)->max_sge;
		return 0;
	}

	qp->max_recv_sge = max(cap->max_recv_sge, 1U);
	qp->rq = dca_ring_create(qp->pool, DCA_RING_RQ, qpn, cap->max_recv_wr,
				 dca_recv_wqe_size(qp->max_recv_sge), &qp->client);
	return qp->rq ? 0 : -ENOMEM;
}

/* ring_attached() looks at both rings, so it must be silenced before either is freed. */
static void close_rings(struct dca_qp *qp)
{
	dca_ring_mute(qp->sq);
	dca_ring_mute(qp->rq);
	dca_ring_close(qp->sq);
	dca_ring_close(qp->rq);
}

static int offer_rings(struct dca_qp *qp, struct ib_udata *udata)
{
	struct rxe_create_qp_resp response = {};

	response.sq_mi = dca_offer(&qp->sq->mapping, udata);
	if (qp->rq)
		response.rq_mi = dca_offer(&qp->rq->mapping, udata);
	return dca_respond(udata, &response, sizeof(response));
}

static int dca_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct dca_device *dev = to_dca_dev(ibqp->device);
	struct dca_qp *qp = to_dca_qp(ibqp);
	int err;

	qp->pool = dca_caller_pool(dev, udata);
	err = check_init_attr(qp->pool, init);
	if (err)
		return err;
	if (dca_intercept_create(qp->pool, DCA_OBJECT_QP))
		return -ENOMEM;

	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->client.attached = ring_attached;
	qp->state = IB_QPS_RESET;
	dca_engine_init(qp);

	qp->handle = dca_table_add(dev, DCA_TABLE_QP, qp,
				   init->qp_type == IB_QPT_GSI ? DCA_GSI_QPN : 0, GFP_KERNEL);
	if (IS_ERR(qp->handle))
		return dca_refuse(qp->pool, PTR_ERR(qp->handle), "create_qp", "max_qp", 0,
				  dev->ibdev.attrs.max_qp);
	ibqp->qp_num = qp->handle->num;

	err = create_rings(qp, init);
	if (!err)
		err = udata ? offer_rings(qp, udata) : dca_qp_create_reserve(qp);
	if (!err)
		err = dca_strict_add_qp(qp, &init->cap);
	if (err) {
		dca_qp_destroy_reserve(qp);
		close_rings(qp);
		dca_table_remove(dev, DCA_TABLE_QP, qp->handle);
		return dca_refuse(qp->pool, err, "create_qp", "error", -err, 0);
	}

	dca_qp_get_cap(qp, &init->cap);
	dca_strict_created(qp->pool, DCA_OBJECT_QP, ibqp->qp_num);
	dca_handle_publish(qp->handle);
	return 0;
}

static int dca_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct dca_qp *qp = to_dca_qp(ibqp);

	dca_observe_destroy(udata, DCA_OBJECT_QP, ibqp->qp_num);
	if (qp->strict)
		dca_strict_hide_qp(qp);

	/* No packet and no reader reaches the QP, and none is still inside it. */
	dca_table_remove(dca_qp_dev(qp), DCA_TABLE_QP, qp->handle);

	/* In RESET the engine leaves the rings alone, and sets no timer. */
	dca_qp_lock(qp);
	dca_observe_last_qp(qp);
	WRITE_ONCE(qp->state, IB_QPS_RESET);
	dca_qp_clear(qp);
	dca_qp_unlock(qp);

	/* After this no page fault on a ring can queue work. */
	close_rings(qp);
	dca_engine_stop(qp);
	dca_flow_destroy(qp->flow);
	dca_qp_destroy_reserve(qp);
	kfree(qp->strict);

	dca_cq_forget_qp(to_dca_cq(ibqp->send_cq), ibqp, qp->req.sender.depth);
	dca_cq_forget_qp(to_dca_cq(ibqp->recv_cq), ibqp, 0);
	return 0;
}

DCA_DEFINE_QP_OPS(dca_qp_ops, dca_create_qp, dca_destroy_qp);
