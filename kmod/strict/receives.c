// SPDX-License-Identifier: GPL-2.0
/* A strict program's receives. Posting one makes no system call, so the library tells of it. */
#include <rdma/ib_addr.h>

#include "strict/tracked.h"

/*
 * The caller holds @qp or @srq, of which one is NULL. The provider has not posted the
 * receive yet, and must not if this returns 1: the queue has all that it was made for.
 */
int dca_receives_post(struct dca_checker *checker, struct dca_qp *qp, struct dca_srq *srq,
		      struct dca_subject subject, const struct rxe_sge *sge, u32 num_sge)
{
	struct dca_strict_rq *rq = qp ? &qp->strict->rq : &srq->strict->rq;
	const struct dca_sgl sgl = { qp ? qp->ibqp.pd : srq->ibsrq.pd, sge, NULL,
				     min(num_sge, rq->max_sge) };
	struct dca_tracked *request;

	if (qp && dca_qp_state(qp) == IB_QPS_ERR)
		return 0;
	if (qp && dca_qp_state(qp) == IB_QPS_RESET)
		dca_misuse(checker, &(struct dca_note){ "not-ready", "receive", subject });

	dca_pacing_hurry_datagrams(checker);
	dca_check_limit(checker, &subject, qp ? "max_recv_sge" : "max_sge", num_sge, rq->max_sge);
	if (dca_check_limit(checker, &subject, qp ? "max_recv_wr" : "max_wr",
			    READ_ONCE(rq->count) + 1, READ_ONCE(rq->max_wr)))
		return 1;

	rcu_read_lock();
	local_bh_disable();
	request = dca_tracked_create(checker, &subject, &sgl, DCA_ROLE_RECEIVE);
	if (request) {
		request->qp = qp;
		request->srq = srq;
		dca_tracked_watch(checker, request);
		spin_lock(&checker->lock);
		list_add_tail(&request->link, &rq->posted);
		rq->count++;
		spin_unlock(&checker->lock);
	}
	local_bh_enable();
	rcu_read_unlock();
	return request ? 0 : -ENOMEM;
}

/* Takes the oldest receive or the newest, if there is one and, with @wr_id, it has that. */
static struct dca_tracked *take(struct dca_checker *checker, struct dca_strict_rq *rq, bool newest,
				const __u64 *wr_id)
{
	struct dca_tracked *request = NULL;

	spin_lock(&checker->lock);
	if (rq->count)
		request = list_entry(newest ? rq->posted.prev : rq->posted.next, struct dca_tracked,
				     link);
	if (request && wr_id && request->subject.wr_id != *wr_id)
		request = NULL;
	if (request) {
		list_del(&request->link);
		rq->count--;
	}
	spin_unlock(&checker->lock);
	return request;
}

static bool discard(struct dca_checker *checker, struct dca_strict_rq *rq, bool newest)
{
	struct dca_tracked *request;

	local_bh_disable();
	request = take(checker, rq, newest, NULL);
	if (request)
		dca_tracked_destroy(checker, request);
	local_bh_enable();
	return request;
}

void dca_receives_unpost(struct dca_checker *checker, struct dca_strict_rq *rq)
{
	discard(checker, rq, true);
}

void dca_receives_clear(struct dca_checker *checker, struct dca_strict_rq *rq)
{
	while (discard(checker, rq, false))
		;
}

void dca_strict_receive(struct dca_qp *qp, const struct dca_recv_wqe *recv_wqe, u32 used)
{
	struct dca_strict_srq *shared = qp->rq ? NULL : to_dca_srq(qp->ibqp.srq)->strict;
	struct dca_strict_qp *strict = qp->strict;
	struct dca_tracked *request;

	lockdep_assert_held(&qp->resp.lock);

	strict->receiving = (struct dca_subject){ DCA_OBJECT_QP, qp->ibqp.qp_num, "receive",
						  recv_wqe->raw.wr_id };
	request = take(strict->checker, shared ? &shared->rq : &strict->rq, false,
		       &recv_wqe->raw.wr_id);
	if (!request)
		return;

	strict->receiving.site = request->subject.site;
	dca_tracked_verify(strict->checker, request, used);
	dca_tracked_destroy(strict->checker, request);
}

void dca_strict_recv_cqe(struct dca_qp *qp, struct ib_wc *wc)
{
	struct dca_strict_qp *strict = qp->strict;

	lockdep_assert_held(&qp->resp.lock);

	if (wc->status == IB_WC_WR_FLUSH_ERR)
		discard(strict->checker, &strict->rq, false);
	else if (!dca_pool_is_kernel(qp->pool))
		dca_check_cq_room(to_dca_cq(qp->ibqp.recv_cq), &strict->receiving, 1);
	dca_judge_cqe(strict->checker, &strict->receiving, wc);
}

static bool is_checked(const struct dca_qp *qp)
{
	return qp && qp->strict && !dca_pool_is_kernel(qp->pool);
}

/* A finding goes to the end that can mend it, or else to the other. Multicast may go unheard. */
void dca_strict_drop(struct dca_qp *qp, const struct dca_packet *pkt, enum dca_drop why)
{
	struct dca_note note = { "ud-dropped", .subject = { DCA_OBJECT_QP, qp->ibqp.qp_num } };
	struct dca_qp *sender = is_checked(pkt->requester) ? pkt->requester : NULL;

	lockdep_assert_held(&qp->resp.lock);

	if (qp->ibqp.qp_type != IB_QPT_UD || (!sender && !is_checked(qp)) ||
	    rdma_is_multicast_addr((struct in6_addr *)pkt->dgid))
		return;

	if (why == DCA_DROP_QKEY) {
		note.detail = "qkey";
		note.value = pkt->hdr.qkey;
		note.limit = qp->attr.qkey;
	} else if (why == DCA_DROP_NO_RECEIVE) {
		note.detail = "no_receive";
	} else if (why == DCA_DROP_RECEIVE_TOO_SMALL) {
		note.detail = "no_room";
		note.value = pkt->hdr.length;
		note.limit = qp->resp.recv_wqe->length;
	} else {
		return;
	}

	if (why == DCA_DROP_RECEIVE_TOO_SMALL && is_checked(qp)) {
		note.subject = qp->strict->receiving;
		sender = NULL;
	} else if (sender && sender->strict->starting) {
		note.other = note.subject;
		note.subject = sender->strict->starting->subject;
	}
	dca_misuse((sender ?: qp)->strict->checker, &note);
}
