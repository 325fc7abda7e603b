// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying QPs. */
#include "base/intercept.h"
#include "base/observe.h"
#include "qp/ops.h"
#include "transport/engine.h"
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

static int check_init_attr(const struct ib_qp_init_attr *init, bool user)
{
	const struct ib_qp_cap *cap = &init->cap;

	switch (init->qp_type) {
	case IB_QPT_RC:
	case IB_QPT_UC:
	case IB_QPT_UD:
		break;
	case IB_QPT_GSI:
		if (!user)
			break;
		fallthrough;
	default:
		return -EOPNOTSUPP;
	}

	if (init->create_flags || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq)
		return -EINVAL;
	if (cap->max_send_wr > DCA_MAX_WR || cap->max_send_sge > DCA_MAX_SGE ||
	    cap->max_inline_data > DCA_MAX_INLINE)
		return -EINVAL;
	if (!init->srq && (cap->max_recv_wr > DCA_MAX_WR || cap->max_recv_sge > DCA_MAX_SGE))
		return -EINVAL;
	return 0;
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

	err = check_init_attr(init, udata);
	if (err)
		return err;

	qp->pool = to_dca_pd(ibqp->pd)->pool;
	if (dca_intercept_create(qp->pool, DCA_OBJECT_QP))
		return -ENOMEM;

	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->client.attached = ring_attached;
	qp->state = IB_QPS_RESET;
	dca_engine_init(qp);

	qp->handle = dca_table_add(dev, DCA_TABLE_QP, qp,
				   init->qp_type == IB_QPT_GSI ? DCA_GSI_QPN : 0, GFP_KERNEL);
	if (IS_ERR(qp->handle))
		return PTR_ERR(qp->handle);
	ibqp->qp_num = qp->handle->num;

	err = create_rings(qp, init);
	if (!err)
		err = udata ? offer_rings(qp, udata) : dca_qp_create_reserve(qp);
	if (err) {
		dca_qp_destroy_reserve(qp);
		close_rings(qp);
		dca_table_remove(dev, DCA_TABLE_QP, qp->handle);
		return err;
	}

	dca_qp_get_cap(qp, &init->cap);
	dca_handle_publish(qp->handle);
	return 0;
}

static int dca_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct dca_qp *qp = to_dca_qp(ibqp);

	dca_observe_destroy(udata, DCA_OBJECT_QP);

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
	dca_qp_destroy_reserve(qp);

	dca_cq_forget_qp(to_dca_cq(ibqp->send_cq), ibqp, qp->req.sender.depth);
	dca_cq_forget_qp(to_dca_cq(ibqp->recv_cq), ibqp, 0);
	return 0;
}

DCA_DEFINE_QP_OPS(dca_qp_ops, dca_create_qp, dca_destroy_qp);
