// SPDX-License-Identifier: GPL-2.0
/* Modifying and querying QPs. */
#include <linux/sched/signal.h>

#include "base/params.h"
#include "core/port.h"
#include "qp/ops.h"
#include "transport/engine.h"
#include "transport/flow.h"
#include "transport/trace.h"
#include "wire/psn.h"

#define MAX_TIMER_CODE 31

static int refuse(struct dca_qp *qp, int err, const char *field, u64 value, u64 limit)
{
	dca_observe_refusal(qp->pool, &(struct dca_refusal){ "modify_qp", field, value, limit,
							     qp->ibqp.qp_num });
	return err;
}

#define CHECK_MOST(bit, field, most) \
	(mask & (bit) && attr->field > (most) ? refuse(qp, -EINVAL, #field, attr->field, most) : 0)

/* A program that works on rxe must work here, so values that harm nobody are accepted. */
static int check_ranges(struct dca_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	const int unsupported = mask & (~IB_QP_ATTR_STANDARD_BITS | IB_QP_ALT_PATH);
	const struct dca_caps *caps = &qp->pool->caps;
	u64 dest_reads = min_t(u64, dca_param(&dca_max_rd_atomic), caps->max_qp_rd_atom);

	if (unsupported)
		return refuse(qp, -EOPNOTSUPP, "attr_mask_excess", unsupported, 0);
	if (mask & IB_QP_PORT && attr->port_num != DCA_PORT)
		return refuse(qp, -EINVAL, "port_num", attr->port_num, DCA_PORT);

	if (dest_reads == DCA_MAX_READS)
		dest_reads = U8_MAX;
	return CHECK_MOST(IB_QP_STATE, qp_state, IB_QPS_ERR) ?:
	       CHECK_MOST(IB_QP_PATH_MTU, path_mtu, IB_MTU_4096) ?:
	       CHECK_MOST(IB_QP_TIMEOUT, timeout, MAX_TIMER_CODE) ?:
	       CHECK_MOST(IB_QP_MAX_QP_RD_ATOMIC, max_rd_atomic, caps->max_qp_init_rd_atom) ?:
	       CHECK_MOST(IB_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, dest_reads);
}

/*
 * ib_core only says yes or no, so this asks it about masks of our own. The smallest that
 * it accepts is what a transition requires; it is among these, as the specification lists.
 */
static int refuse_transition(struct dca_qp *qp, int mask, enum ib_qp_state old,
			     enum ib_qp_state new)
{
	const int init = IB_QP_PKEY_INDEX | IB_QP_PORT;
	const int rtr = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;
	const int candidates[] = {
		0,
		init | IB_QP_QKEY,
		init | IB_QP_ACCESS_FLAGS,
		rtr,
		rtr | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
		IB_QP_SQ_PSN,
		IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
		IB_QP_MAX_QP_RD_ATOMIC,
	};
	const enum ib_qp_type type = qp->ibqp.qp_type;
	int required, excess = 0, bit;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(candidates); i++) {
		required = IB_QP_STATE | candidates[i];
		if (!ib_modify_qp_is_ok(old, new, type, required))
			continue;
		if (required & ~mask)
			return refuse(qp, -EINVAL, "attr_mask_lacks", required & ~mask, new);

		for (bit = 1; bit & IB_QP_ATTR_STANDARD_BITS; bit <<= 1)
			if (mask & bit && !ib_modify_qp_is_ok(old, new, type, required | bit))
				excess |= bit;
		return refuse(qp, -EINVAL, "attr_mask_excess", excess, new);
	}
	return refuse(qp, -EINVAL, "transition", new, old);
}

/* Returns -EAGAIN if the QP has more to flush first. */
static int check_change(struct dca_qp *qp, const struct ib_qp_attr *attr, int mask,
			enum ib_qp_state old, enum ib_qp_state new)
{
	lockdep_assert_held(&qp->req.lock);

	/* rxe checks the mask against the transition only when a state is given. */
	if (mask & IB_QP_STATE && !ib_modify_qp_is_ok(old, new, qp->ibqp.qp_type, mask))
		return refuse_transition(qp, mask, old, new);
	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != old)
		return refuse(qp, -EINVAL, "cur_qp_state", attr->cur_qp_state, old);

	/* WQEs in flight have their PSNs already, and SQD promises to let them finish. */
	if ((qp->req.taken && mask & (IB_QP_PATH_MTU | IB_QP_SQ_PSN)) ||
	    (qp->req.draining && new == IB_QPS_SQD))
		return refuse(qp, -EBUSY, "busy", qp->req.taken, 0);
	return old == IB_QPS_SQE && new == IB_QPS_RTS ? dca_requester_flush(qp) : 0;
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
		ours->dest_qpn = attr->dest_qp_num & IB_QPN_MASK;
	if (mask & IB_QP_PKEY_INDEX)
		ours->pkey_index = attr->pkey_index;
	if (mask & IB_QP_PATH_MIG_STATE)
		ours->path_mig_state = attr->path_mig_state;
	if (mask & IB_QP_QKEY)
		ours->qkey = attr->qkey;
	if (mask & IB_QP_ACCESS_FLAGS)
		ours->access = attr->qp_access_flags;
	/* A program that leaves the path MTU at 0 works on rxe. */
	if (mask & IB_QP_PATH_MTU)
		ours->mtu = ib_mtu_enum_to_int(attr->path_mtu ?: dca_port_mtu(dca_qp_dev(qp)));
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
		ours->max_dest_rd_atomic = min_t(u8, attr->max_dest_rd_atomic, DCA_MAX_READS);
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

	if (new == IB_QPS_RESET)
		dca_qp_clear(qp);
	else if (new != old)
		dca_requester_enter(qp, old, notify);
}

/* A connected QP gets its flow with its address, and a datagram QP as it is about to send. */
static bool sets_flow(const struct dca_qp *qp, int mask)
{
	return mask & (dca_qp_is_datagram(qp) ? IB_QP_SQ_PSN : IB_QP_AV);
}

static bool needs_flow(struct dca_qp *qp, const struct dca_av *av)
{
	bool local;

	rcu_read_lock();
	local = !dca_qp_is_datagram(qp) && dca_av_local_dest(dca_qp_dev(qp), av);
	rcu_read_unlock();
	return !local;
}

/* @old gets the state that the QP was in, and @flow the flow that it had, if that changes. */
static int try_modify(struct dca_qp *qp, const struct ib_qp_attr *attr, int mask,
		      const struct dca_av *av, struct dca_flow **flow, enum ib_qp_state *old)
{
	const bool notify = mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify;
	int err;

	dca_qp_lock(qp);
	*old = dca_qp_state(qp);
	err = check_change(qp, attr, mask, *old, mask & IB_QP_STATE ? attr->qp_state : *old);
	/* A flush that overruns the CQ fails the QP. */
	if (!err && dca_qp_state(qp) != *old)
		err = -EAGAIN;
	if (!err) {
		set_attributes(qp, attr, mask, av);
		if (sets_flow(qp, mask))
			*flow = dca_flow_replace(qp, *flow);
		if (mask & IB_QP_STATE)
			enter_state(qp, *old, attr->qp_state, notify);
	}
	dca_qp_unlock(qp);
	return err;
}

static int dca_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata)
{
	struct dca_qp *qp = to_dca_qp(ibqp);
	struct dca_flow *flow = NULL;
	struct dca_av av = {};
	enum ib_qp_state old;
	int err;

	err = check_ranges(qp, attr, mask);
	if (!err && mask & IB_QP_AV)
		err = dca_av_from_attr(&av, &attr->ah_attr);
	if (err)
		return err;

	if (sets_flow(qp, mask) && needs_flow(qp, &av)) {
		flow = dca_flow_create(qp, &av);
		if (!flow)
			return -ENOMEM;
	}

	while ((err = try_modify(qp, attr, mask, &av, &flow, &old)) == -EAGAIN &&
	       !fatal_signal_pending(current))
		cond_resched();
	dca_flow_destroy(flow);
	if (err)
		return err == -EAGAIN ? -EINTR : err;

	if (dca_is_strict(qp) && !dca_pool_is_kernel(qp->pool))
		dca_strict_modified(qp, attr, mask);
	if (mask & IB_QP_STATE && attr->qp_state == IB_QPS_RESET) {
		dca_qp_discard(qp, qp->sq, IB_QPS_INIT);
		if (qp->rq)
			dca_qp_discard(qp, qp->rq, IB_QPS_INIT);
	} else if (old >= IB_QPS_RTS) {
		dca_engine_doorbell(qp);
	}
	return 0;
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
		.path_mig_state = qp->attr.path_mig_state,
		.pkey_index = qp->attr.pkey_index,
		.qkey = qp->attr.qkey,
		.rq_psn = qp->resp.psn & DCA_PSN_MASK,
		.sq_psn = qp->req.next_psn & DCA_PSN_MASK,
		.dest_qp_num = qp->attr.dest_qpn,
		.qp_access_flags = qp->attr.access,
		.sq_draining = qp->req.draining,
		.max_rd_atomic = qp->attr.max_rd_atomic,
		.max_dest_rd_atomic = qp->attr.max_dest_rd_atomic,
		.min_rnr_timer = qp->attr.min_rnr_timer,
		.port_num = DCA_PORT,
		.timeout = qp->attr.timeout,
		.retry_cnt = qp->attr.retry_cnt,
		.rnr_retry = qp->attr.rnr_retry,
	};
	dca_qp_get_cap(qp, &attr->cap);
	if (qp->strict)
		dca_strict_query_qp(qp, &attr->cap);
	if (qp->attr.av.netdev)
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
