// SPDX-License-Identifier: GPL-2.0
#include "diag/dump_contexts.h"
#include "diag/journal.h"
#include "diag/snapshot.h"

static bool wanted(const struct ib_device *ibdev, bool error)
{
	const struct dca_device *dev = container_of(ibdev, struct dca_device, ibdev);

	return READ_ONCE(dev->journal->level) >= (error ? DCA_SNAPSHOT_ERRORS : DCA_SNAPSHOT_ALL);
}

/* Out of line, so that a failure deep in the engine has one record on the stack at a time. */
static noinline void keep(struct ib_device *ibdev, enum dca_log_id id, void *object,
			  const struct dca_failure *failure, enum dca_reason reason)
{
	struct dca_device *dev = to_dca_dev(ibdev);
	const struct dca_occasion occasion = {
		.serial = atomic64_inc_return(&dev->journal->serial),
		.reason = reason,
	};
	u8 record[DCA_RECORD_MAX];

	if (id == DCA_LOG_QP || id == DCA_LOG_HEALTHY_QP)
		dca_qpc_fill(record, object, failure, occasion);
	else if (id == DCA_LOG_CQ)
		dca_cqc_fill(record, object, occasion);
	else if (id == DCA_LOG_SRQ)
		dca_srqc_fill(record, object, occasion);
	else
		dca_mkey_fill(record, object, occasion);
	dca_log_append(dev, id, record);
}

static void keep_queues(struct ib_qp *ibqp)
{
	keep(ibqp->device, DCA_LOG_CQ, to_dca_cq(ibqp->send_cq), NULL, DCA_REASON_RELATED);
	if (ibqp->recv_cq != ibqp->send_cq)
		keep(ibqp->device, DCA_LOG_CQ, to_dca_cq(ibqp->recv_cq), NULL, DCA_REASON_RELATED);
	if (ibqp->srq)
		keep(ibqp->device, DCA_LOG_SRQ, to_dca_srq(ibqp->srq), NULL, DCA_REASON_RELATED);
}

/* A key that a peer refused is kept by the peer. */
static void keep_key(struct dca_qp *qp, const struct dca_failure *failure)
{
	struct dca_mkey *key;

	if (failure->side == DCA_SIDE_PEER || failure->cause < DCA_CAUSE_KEY_INVALIDATED ||
	    failure->cause > DCA_CAUSE_KEY_BOUNDS)
		return;

	key = dca_table_get(dca_qp_dev(qp), DCA_TABLE_MKEY, dca_mkey_index(failure->key));
	if (key) {
		keep(qp->ibqp.device, DCA_LOG_MKEY, key, NULL, DCA_REASON_RELATED);
		dca_mkey_put(key);
	}
}

/* A peer that has failed has a snapshot of its own. */
static void keep_peer(struct dca_qp *qp)
{
	struct dca_device *dev;
	struct dca_qp *peer;

	rcu_read_lock();
	peer = dca_qp_get_peer(qp, &dev);
	if (peer) {
		if (dca_qp_state(peer) != IB_QPS_ERR && wanted(&dev->ibdev, true))
			keep(&dev->ibdev, DCA_LOG_QP, peer, NULL, DCA_REASON_RELATED);
		dca_qp_put(peer);
	}
	rcu_read_unlock();
}

/* One of the QP's locks is held, and nothing has been flushed yet. */
void dca_snapshot_failure(struct dca_qp *qp, const struct dca_failure *failure)
{
	dca_qp_assert_either_lock(qp);

	if (!wanted(qp->ibqp.device, true))
		return;

	if (failure->cause == DCA_CAUSE_REQUESTED) {
		keep(qp->ibqp.device, DCA_LOG_HEALTHY_QP, qp, failure, DCA_REASON_ERROR);
		return;
	}

	keep(qp->ibqp.device, DCA_LOG_QP, qp, failure, DCA_REASON_ERROR);
	keep_queues(&qp->ibqp);
	keep_key(qp, failure);
	keep_peer(qp);
}

void dca_snapshot_overrun(struct dca_cq *cq)
{
	if (wanted(cq->ibcq.device, true))
		keep(cq->ibcq.device, DCA_LOG_CQ, cq, NULL, DCA_REASON_ERROR);
}

/* Both of the QP's locks are held. */
void dca_snapshot_last_qp(struct dca_qp *qp)
{
	const bool failed = atomic_read(&qp->errors);

	lockdep_assert_held(&qp->req.lock);
	lockdep_assert_held(&qp->resp.lock);

	if (wanted(qp->ibqp.device, failed))
		keep(qp->ibqp.device, failed ? DCA_LOG_QP : DCA_LOG_HEALTHY_QP, qp, qp->failure,
		     DCA_REASON_DESTROY);
}

void dca_snapshot_last_cq(struct dca_cq *cq)
{
	if (wanted(cq->ibcq.device, cq->overrun))
		keep(cq->ibcq.device, DCA_LOG_CQ, cq, NULL, DCA_REASON_DESTROY);
}

/* One whose creation failed may have no ring. */
void dca_snapshot_last_srq(struct dca_srq *srq)
{
	if (srq->ring && wanted(srq->ibsrq.device, false))
		keep(srq->ibsrq.device, DCA_LOG_SRQ, srq, NULL, DCA_REASON_DESTROY);
}

void dca_snapshot_last_mkey(struct dca_mkey *key)
{
	if (wanted(key->pd->ibpd.device, false))
		keep(key->pd->ibpd.device, DCA_LOG_MKEY, key, NULL, DCA_REASON_DESTROY);
}
