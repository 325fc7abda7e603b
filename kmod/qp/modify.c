// SPDX-License-Identifier: GPL-2.0
/* Modifying and querying QPs. */
#include "base/params.h"
#include "qp/ops.h"
#include "transport/engine.h"
#include "transport/trace.h"
#include "wire/psn.h"

#define MAX_TIMER_CODE 31
#define MAX_RETRIES 7

static int check_ranges(const struct ib_qp_attr *attr, int mask)
{
	const unsigned long depth = dca_param(&dca_max_rd_atomic);

	if (mask & ~IB_QP_ATTR_STANDARD_BITS || mask & (IB_QP_ALT_PATH | IB_QP_CAP))
		return -EOPNOTSUPP;
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED)
		return -EOPNOTSUPP;

	if ((mask & IB_QP_STATE && attr->qp_state > IB_QPS_ERR) ||
	    (mask & IB_QP_PORT && attr->port_num != DCA_PORT) ||
	    (mask & IB_QP_PKEY_INDEX && attr->pkey_index) ||
	    (mask & IB_QP_PATH_MTU && ib_mtu_enum_to_int(attr->path_mtu) < 0) ||
	    (mask & IB_QP_DEST_QPN && attr->dest_qp_num > IB_QPN_MASK) ||
	    (mask & IB_QP_TIMEOUT && attr->timeout > MAX_TIMER_CODE) ||
	    (mask & IB_QP_MIN_RNR_TIMER && attr->min_rnr_timer > MAX_TIMER_CODE) ||
	    (mask & IB_QP_RETRY_CNT && attr->retry_cnt > MAX_RETRIES) ||
	    (mask & IB_QP_RNR_RETRY && attr->rnr_retry > MAX_RETRIES) ||
	    (mask & IB_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic > DCA_MAX_READS) ||
	    (mask & IB_QP_MAX_DEST_RD_ATOMIC && attr->max_dest_rd_atomic > depth))
		return -EINVAL;
	return 0;
}

static void set_attributes(struct dca_qp *qp, const struct ib_qp_attr *attr, int mask,
			   const struct dca_av *av)
{
	struct dca_qp_attr *ours = &qp->attr;

	lockdep_assert_held(&qp->req.lock);
	lockdep_assert_held(&qp->resp.lock);

	if (mask & IB_QP_AV)
		ours->av = *av;
	if (mask & IB_QP_DEST_QPN)
		ours->dest_qpn = attr->dest_qp_num;
	if (mask & IB_QP_QKEY)
		ours->qkey = attr->qkey;
	if (mask & IB_QP_ACCESS_FLAGS)
		ours->access = attr->qp_access_flags;
	if (mask & IB_QP_PATH_MTU)
		ours->mtu = ib_mtu_enum_to_int(attr->path_mtu);
	if (mask & IB_QP_TIMEOUT)
		ours->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		ours->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		ours->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		ours->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		ours->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		ours->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_RQ_PSN)
		qp->resp.psn = attr->rq_psn & DCA_PSN_MASK;
	if (mask & IB_QP_SQ_PSN)
		dca_requester_start(qp, attr->sq_psn & DCA_PSN_MASK);
}

static void enter_state(struct dca_qp *qp, enum ib_qp_state old, enum ib_qp_state new, bool notify)
{
	lockdep_assert_held(&qp->req.lock);
	lockdep_assert_held(&qp->resp.lock);

	if (new == IB_QPS_ERR) {
		dca_qp_fail(qp, new, &(struct dca_failure){ .cause = DCA_CAUSE_REQUESTED });
		return;
	}

	if (new != old)
		trace_dca_qp_state(qp, old, new);
	WRITE_ONCE(qp->state, new);

	if (new == IB_QPS_RESET) {
		dca_qp_clear(qp);
		dca_ring_discard(qp->sq);
		if (qp->rq)
			dca_ring_discard(qp->rq);
	} else if (new != old) {
		dca_requester_enter(qp, old, notify);
	}
}

static int dca_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata)
{
	struct dca_qp *qp = to_dca_qp(ibqp);
	enum ib_qp_state old, new;
	struct dca_av av = {};
	int err;

	err = check_ranges(attr, mask);
	if (!err && mask & IB_QP_AV)
		err = dca_av_from_attr(&av, &attr->ah_attr);
	if (err)
		return err;

	dca_qp_lock(qp);
	old = dca_qp_state(qp);
	new = mask & IB_QP_STATE ? attr->qp_state : old;
	if (!ib_modify_qp_is_ok(old, new, ibqp->qp_type, mask) ||
	    (mask & IB_QP_CUR_STATE && attr->cur_qp_state != old)) {
		err = -EINVAL;
	} else if (qp->req.draining && new == IB_QPS_SQD) {
		/* Requests in flight depend on the attributes that this could change. */
		err = -EBUSY;
	} else {
		set_attributes(qp, attr, mask, &av);
		enter_state(qp, old, new,
			    mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify);
	}
	dca_qp_unlock(qp);

	if (!err && new >= IB_QPS_RTS && old >= IB_QPS_RTS)
		dca_engine_doorbell(qp);
	return err;
}

static int dca_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			struct ib_qp_init_attr *init)
{
	struct dca_qp *qp = to_dca_qp(ibqp);

	dca_qp_lock(qp);
	*attr = (struct ib_qp_attr){
		.qp_state = dca_qp_state(qp),
		.cur_qp_state = dca_qp_state(qp),
		.path_mtu = ib_mtu_int_to_enum(qp->attr.mtu),
		.path_mig_state = IB_MIG_MIGRATED,
		.qkey = qp->attr.qkey,
		.rq_psn = qp->resp.psn & DCA_PSN_MASK,
		.sq_psn = qp->req.next_psn & DCA_PSN_MASK,
		.dest_qp_num = qp->attr.dest_qpn,
		.qp_access_flags = qp->attr.access,
		.cap = dca_qp_cap(qp),
		.sq_draining = qp->req.draining,
		.max_rd_atomic = qp->attr.max_rd_atomic,
		.max_dest_rd_atomic = qp->attr.max_dest_rd_atomic,
		.min_rnr_timer = qp->attr.min_rnr_timer,
		.port_num = DCA_PORT,
		.timeout = qp->attr.timeout,
		.retry_cnt = qp->attr.retry_cnt,
		.rnr_retry = qp->attr.rnr_retry,
	};
	if (qp->attr.av.ifindex)
		dca_av_to_attr(&qp->attr.av, &attr->ah_attr);
	dca_qp_unlock(qp);

	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = DCA_PORT,
	};
	return 0;
}

const struct ib_device_ops dca_qp_state_ops = {
	.modify_qp = dca_modify_qp,
	.query_qp = dca_query_qp,
};
