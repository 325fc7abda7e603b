// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_mad.h>
#include <rdma/ib_pack.h>

#include "base/intercept.h"
#include "base/observe.h"
#include "transport/engine.h"
#include "transport/flow.h"
#include "transport/rx.h"
#include "transport/trace.h"
#include "wire/psn.h"

/* Every packet but a message's last is full, and only a whole message may be empty. */
static __always_inline int check_size(const struct dca_qp *qp, const struct dca_packet *pkt,
				      struct dca_failure *failure)
{
	const struct dca_header *hdr = &pkt->hdr;
	const u32 mtu = qp->attr.mtu;

	if (pkt->span > 1 && pkt->mtu != mtu)
		return dca_blame_amount(failure, DCA_CAUSE_MTU_MISMATCH, pkt->mtu, mtu);
	if (hdr->flags & DCA_LAST ? hdr->length > pkt->span * mtu : hdr->length != pkt->span * mtu)
		return dca_blame_amount(failure, DCA_CAUSE_MTU_MISMATCH, hdr->length, mtu);
	if (!hdr->length && !(hdr->flags & DCA_FIRST))
		return dca_blame(failure, DCA_CAUSE_BAD_LENGTH);
	return 0;
}

static bool follows(const struct dca_responder *resp, const struct dca_header *hdr)
{
	return resp->message == (hdr->flags & DCA_FIRST ? DCA_KIND_NONE : hdr->kind);
}

/* Checks and executes the packet with the expected PSN, and on success advances that PSN. */
static __always_inline enum dca_verdict take_in_order(struct dca_qp *qp,
						      const struct dca_packet *pkt, u64 *original,
						      struct dca_failure *failure)
{
	const struct dca_header *hdr = &pkt->hdr;
	struct dca_responder *resp = &qp->resp;
	enum dca_verdict verdict;
	u32 span = pkt->span;

	if (!hdr->kind || !follows(resp, hdr)) {
		dca_blame(failure, hdr->kind ? DCA_CAUSE_BAD_SEQUENCE : DCA_CAUSE_BAD_OPCODE);
		return DCA_INVALID;
	}
	if (check_size(qp, pkt, failure))
		return DCA_INVALID;

	verdict = dca_execute(qp, pkt, original, failure);
	if (verdict)
		return verdict;

	if (hdr->kind == DCA_KIND_READ)
		span = dca_psn_span(hdr->dma_length, qp->attr.mtu);
	resp->psn = dca_psn_add(hdr->psn, span);
	resp->message = hdr->flags & DCA_LAST ? DCA_KIND_NONE : hdr->kind;
	resp->msn += !resp->message;
	resp->nak_sent = false;
	resp->heard = jiffies;
	resp->heard_after = READ_ONCE(qp->req.total);
	return DCA_DONE;
}

static void describe_failure(struct dca_qp *qp, struct dca_failure *failure, u8 opcode)
{
	failure->side = DCA_SIDE_RESPONDER;
	failure->opcode = opcode;
	if (failure->status)
		failure->wr_id = qp->resp.recv_wqe->raw.wr_id;
}

/* Moves the QP to ERR. The owner gets a CQE if a receive was in use, or else an event. */
static void fail(struct dca_qp *qp, enum dca_verdict verdict, struct dca_failure *failure,
		 u8 opcode)
{
	/* A lost completion has failed the QP already. */
	if (failure->cause == DCA_CAUSE_CQ_OVERRUN)
		return;

	describe_failure(qp, failure, opcode);
	dca_qp_fail(qp, IB_QPS_ERR, failure);

	if (failure->status)
		dca_recv_wqe_complete(qp, &(struct ib_wc){ .status = failure->status }, false);
	else
		dca_qp_event(qp, verdict == DCA_DENIED ? IB_EVENT_QP_ACCESS_ERR :
							 IB_EVENT_QP_REQ_ERR);
}

static void send_sequence_nak(struct dca_qp *qp, struct dca_qp *requester)
{
	qp->resp.nak_sent = true;
	qp->resp.owes_nak = false;
	dca_reply_nak(qp, requester, qp->resp.psn, DCA_NAK_SEQUENCE, NULL);
}

/* Sends a turn's worth of the read response under way. Returns whether the worker must go on. */
static bool continue_reply(struct dca_qp *qp, struct dca_qp *requester)
{
	struct dca_reply *reply = &qp->resp.rdb->reply;
	struct dca_failure failure = {};

	if (dca_reply_continue(qp, requester, &failure)) {
		fail(qp, DCA_DENIED, &failure, IB_OPCODE_RC_RDMA_READ_REQUEST);
		dca_reply_nak(qp, requester, reply->psn, DCA_NAK_REMOTE_ACCESS, &failure);
	} else if (!reply->active && qp->resp.owes_nak && !qp->resp.backlog_len) {
		send_sequence_nak(qp, requester);
	}
	return reply->active && !reply->local && !dca_is_stalled(qp->resp.stall) &&
	       !(qp->flow && qp->flow->replies.waiting);
}

static enum dca_drop take_reliable(struct dca_qp *qp, const struct dca_packet *pkt)
{
	static const enum dca_nak naks[] = {
		[DCA_NOT_READY] = DCA_NAK_RNR,
		[DCA_INVALID] = DCA_NAK_INVALID_REQUEST,
		[DCA_DENIED] = DCA_NAK_REMOTE_ACCESS,
		[DCA_BROKEN] = DCA_NAK_REMOTE_OPERATION,
	};
	struct dca_failure failure = {};
	enum dca_verdict verdict;
	u64 original = 0;

	verdict = take_in_order(qp, pkt, &original, &failure);
	if (likely(verdict == DCA_DONE)) {
		dca_reply_new(qp, pkt, original);
		return DCA_DROP_NONE;
	}
	if (verdict == DCA_STALLED || verdict == DCA_NO_MEMORY)
		return verdict == DCA_STALLED ? DCA_DROP_NONE : DCA_DROP_NO_MEMORY;

	if (verdict != DCA_NOT_READY)
		fail(qp, verdict, &failure, pkt->hdr.opcode);
	qp->resp.nak_sent = true;
	dca_reply_nak(qp, pkt->requester, pkt->hdr.psn, naks[verdict], &failure);
	return DCA_DROP_NONE;
}

static enum dca_drop take_duplicate(struct dca_qp *qp, const struct dca_packet *pkt)
{
	dca_count_add(dca_qp_dev(qp)->account, DCA_CNT_DUPLICATE_REQUESTS, pkt->span);
	return dca_reply_again(qp, pkt) ? DCA_DROP_NONE : DCA_DROP_SEQUENCE;
}

/* Takes a request whose turn has come, by its PSN. */
static enum dca_drop take_by_psn(struct dca_qp *qp, const struct dca_packet *pkt)
{
	struct dca_responder *resp = &qp->resp;
	const s32 ahead = dca_psn_diff(pkt->hdr.psn, resp->psn);
	enum dca_drop drop;

	if (likely(!ahead)) {
		drop = take_reliable(qp, pkt);
	} else if (ahead < 0) {
		drop = take_duplicate(qp, pkt);
	} else {
		dca_count_add(dca_qp_dev(qp)->account, DCA_CNT_OUT_OF_SEQUENCE, pkt->span);
		if (!resp->nak_sent)
			send_sequence_nak(qp, pkt->requester);
		drop = DCA_DROP_SEQUENCE;
	}

	if (!drop && dca_reply_is_active(resp) && continue_reply(qp, pkt->requester))
		dca_engine_kick(qp);
	return drop;
}

/* Whether @pkt repeats the READ that is being answered, or an earlier one. */
static bool rewinds(const struct dca_qp *qp, const struct dca_packet *pkt)
{
	const struct dca_reply *reply = &qp->resp.rdb->reply;
	const u32 left = dca_psn_span(reply->range.length - reply->offset, qp->attr.mtu);

	return pkt->hdr.kind == DCA_KIND_READ &&
	       dca_psn_before(pkt->hdr.psn, dca_psn_add(reply->psn, left));
}

/* Whether @pkt repeats an atomic or a flush, whose response the peer needs before the READ's. */
static bool precedes(const struct dca_qp *qp, const struct dca_packet *pkt)
{
	const u8 kind = pkt->hdr.kind;

	return kind && kind != DCA_KIND_SEND && kind != DCA_KIND_WRITE && kind != DCA_KIND_READ &&
	       dca_psn_before(pkt->hdr.psn, qp->resp.rdb->reply.psn);
}

static __always_inline enum dca_drop receive_reliable(struct dca_qp *qp, const struct dca_packet *pkt)
{
	struct dca_responder *resp = &qp->resp;

	if (likely(!dca_reply_is_active(resp) && !resp->backlog_len))
		return take_by_psn(qp, pkt);

	/* The peer has gone back, or is probing and will be told to, for all that follows. */
	if (dca_reply_is_active(resp) && rewinds(qp, pkt)) {
		dca_backlog_clear(qp);
		return take_by_psn(qp, pkt);
	}
	if (dca_reply_is_active(resp) && precedes(qp, pkt))
		return take_duplicate(qp, pkt);

	/* A local requester sends nothing new while a response is paused. */
	if (!pkt->requester && !(resp->rdb && resp->rdb->reply.local) &&
	    !dca_backlog_add(qp, pkt, false))
		return DCA_DROP_NONE;
	resp->owes_nak = true;
	return DCA_DROP_BACKLOG;
}

/*
 * Anybody can send a datagram that is too long, so it is dropped and the receive WQE
 * stays for the next. Only the first for each WQE is reported.
 */
static enum dca_drop drop_long_datagram(struct dca_qp *qp, const struct dca_packet *pkt,
					struct dca_failure *failure)
{
	describe_failure(qp, failure, pkt->hdr.opcode);
	failure->status = IB_WC_SUCCESS;
	failure->drop = DCA_DROP_RECEIVE_TOO_SMALL;
	if (!qp->resp.recv_wqe->reported)
		dca_observe_recv_error(qp, failure);
	qp->resp.recv_wqe->reported = true;
	return DCA_DROP_RECEIVE_TOO_SMALL;
}

/* UC and UD send no NAK, so a bad request is dropped. Only a bad receive WQE is an error. */
static enum dca_drop finish_unreliable(struct dca_qp *qp, const struct dca_packet *pkt,
				       enum dca_verdict verdict, struct dca_failure *failure)
{
	static const enum dca_drop drops[] = {
		[DCA_STALLED] = DCA_DROP_NONE,
		[DCA_NOT_READY] = DCA_DROP_NO_RECEIVE,
		[DCA_NO_MEMORY] = DCA_DROP_NO_MEMORY,
		[DCA_INVALID] = DCA_DROP_MALFORMED,
		[DCA_DENIED] = DCA_DROP_ACCESS,
		[DCA_BROKEN] = DCA_DROP_NONE,
	};

	if (!failure->status)
		return drops[verdict];

	if (dca_qp_is_datagram(qp) && failure->cause == DCA_CAUSE_RECEIVE_TOO_SMALL)
		return drop_long_datagram(qp, pkt, failure);

	fail(qp, verdict, failure, pkt->hdr.opcode);
	return DCA_DROP_NONE;
}

/* UC drops a message that has lost a packet, and keeps its receive WQE for the next. */
static enum dca_drop receive_unreliable(struct dca_qp *qp, const struct dca_packet *pkt)
{
	const struct dca_header *hdr = &pkt->hdr;
	struct dca_responder *resp = &qp->resp;
	struct dca_failure failure = {};
	enum dca_verdict verdict;

	if (hdr->psn != resp->psn)
		dca_count_add(dca_qp_dev(qp)->account, DCA_CNT_OUT_OF_SEQUENCE, pkt->span);
	if (hdr->psn != resp->psn || hdr->flags & DCA_FIRST)
		resp->message = DCA_KIND_NONE;
	if (!follows(resp, hdr))
		return DCA_DROP_SEQUENCE;

	verdict = take_in_order(qp, pkt, NULL, &failure);
	if (verdict && verdict != DCA_STALLED)
		resp->message = DCA_KIND_NONE;
	return finish_unreliable(qp, pkt, verdict, &failure);
}

static enum dca_drop receive_datagram(struct dca_qp *qp, const struct dca_packet *pkt)
{
	struct dca_failure failure = {};

	/* The MAD layer never reposts a receive that has failed. */
	if (qp->ibqp.qp_type == IB_QPT_GSI) {
		if (pkt->hdr.length != IB_MGMT_MAD_SIZE)
			return DCA_DROP_MALFORMED;
		dca_observe_mad(dca_qp_dev(qp), &pkt->payload, pkt->dgid, pkt->sgid, false);
	}
	return finish_unreliable(qp, pkt, dca_execute(qp, pkt, NULL, &failure), &failure);
}

static enum dca_drop take_unreliable(struct dca_qp *qp, const struct dca_packet *pkt)
{
	return dca_qp_is_datagram(qp) ? receive_datagram(qp, pkt) : receive_unreliable(qp, pkt);
}

/* Takes the requests that waited, up to the next READ. Returns whether more are due. */
static bool take_backlog(struct dca_qp *qp)
{
	struct dca_responder *resp = &qp->resp;
	struct dca_queued_request *queued;
	struct dca_packet pkt = { .span = 1 };
	enum dca_drop drop;

	while (pkt.hdr.kind != DCA_KIND_READ && dca_qp_state(qp) != IB_QPS_ERR &&
	       !dca_is_stalled(resp->stall) && (queued = dca_backlog_pop(qp))) {
		pkt.hdr = queued->hdr;
		pkt.ip = &queued->ip;
		pkt.payload = dca_buffer_flat(queued->payload);
		/* No unlock comes between these requests, and a READ must not pass a WRITE. */
		smp_mb();
		drop = dca_qp_is_reliable(qp) ? take_by_psn(qp, &pkt) : take_unreliable(qp, &pkt);
		if (drop)
			dca_drop(dca_qp_dev(qp), &pkt, drop);
		kfree(queued);
	}

	if (!resp->backlog_len && resp->owes_nak && !dca_reply_is_active(resp) &&
	    dca_qp_state(qp) != IB_QPS_ERR)
		send_sequence_nak(qp, NULL);
	return resp->backlog_len;
}

__always_inline enum dca_drop dca_responder_receive(struct dca_qp *qp, const struct dca_packet *pkt)
{
	lockdep_assert_held(&qp->resp.lock);

	if (dca_intercepting() && dca_intercept_request(qp, pkt))
		return DCA_DROP_INJECTED;

	if (unlikely(!qp->resp.established) && !dca_qp_is_datagram(qp)) {
		if (dca_qp_state(qp) == IB_QPS_RTR)
			dca_qp_event(qp, IB_EVENT_COMM_EST);
		qp->resp.established = true;
	}

	if (dca_qp_is_reliable(qp))
		return receive_reliable(qp, pkt);
	if (likely(!qp->resp.backlog_len))
		return take_unreliable(qp, pkt);
	return pkt->span > 1 || dca_backlog_add(qp, pkt, false) ? DCA_DROP_BACKLOG : DCA_DROP_NONE;
}

/* dca_stall() for a request of @requester's, or if that is NULL for one that we keep. */
int dca_responder_stall(struct dca_qp *qp, struct dca_qp *requester, u32 psn,
			struct dca_failure *failure)
{
	lockdep_assert_held(&qp->resp.lock);

	return requester ? dca_requester_stall(requester, psn, failure) :
			   dca_stall(qp, &qp->resp.stall, failure);
}

/*
 * Has the local peer of @requester, whose lock is held, go on with a long read
 * response. It cannot on its own: that would take the two locks the wrong way
 * round. Returns whether it had any to send.
 */
bool dca_responder_pull(struct dca_device *dev, struct dca_qp *requester)
{
	struct dca_qp *qp = dca_table_get(dev, DCA_TABLE_QP, requester->attr.dest_qpn);
	bool ours;

	lockdep_assert_held(&requester->req.lock);

	if (!qp)
		return false;

	spin_lock(&qp->resp.lock);
	ours = dca_qp_state(qp) != IB_QPS_ERR && dca_reply_is_active(&qp->resp) &&
	       qp->resp.rdb->reply.local && qp->attr.dest_qpn == requester->ibqp.qp_num;
	if (ours)
		continue_reply(qp, requester);
	spin_unlock(&qp->resp.lock);

	dca_qp_put(qp);
	return ours;
}

/* Whether the next flushed receive must wait for its CQ. We then look again. */
static bool flush_waits(struct dca_qp *qp)
{
	struct dca_cq *cq = to_dca_cq(qp->ibqp.recv_cq);

	if (!dca_cq_holds_recv(cq) && dca_cq_prepare(cq))
		return false;

	dca_engine_look_again(qp, &qp->resp.flush_polls);
	return true;
}

/*
 * A receive that is posted in ERR rings no doorbell, and must be flushed all the
 * same. So we keep looking for as long as the program can write to the ring
 * unseen. Once the header's page has detached, its fault will call us.
 */
static bool flush_ring(struct dca_qp *qp, bool first)
{
	const struct dca_ring_state ring = dca_ring_state(qp->rq);
	struct dca_responder *resp = &qp->resp;
	u32 left = min_t(u32, ring.pending, DCA_BUDGET);

	if (first || ring.pending)
		trace_dca_rq_flush_cqe(qp, ring.producer);

	for (; left; left--) {
		struct ib_wc wc = { .status = IB_WC_WR_FLUSH_ERR, .opcode = IB_WC_RECV };

		if (flush_waits(qp))
			return false;
		if (dca_ring_pop(qp->rq, &wc.wr_id, sizeof(wc.wr_id)) < 0)
			break;
		dca_engine_complete_recv(qp, &wc, false);
		resp->flush_polls = 0;
	}

	if (!ring.writable)
		resp->flush_polls = 0;
	if (ring.writable)
		dca_engine_look_again(qp, &resp->flush_polls);
	return ring.pending > DCA_BUDGET;
}

static bool flush(struct dca_qp *qp)
{
	struct dca_responder *resp = &qp->resp;
	const bool first = !resp->flushed;

	dca_backlog_clear(qp);
	if (first)
		dca_flow_stop_replies(qp);
	if (resp->recv_wqe && flush_waits(qp))
		return false;

	resp->flushed = true;
	if (resp->recv_wqe)
		dca_recv_wqe_complete(qp, &(struct ib_wc){ .status = IB_WC_WR_FLUSH_ERR }, false);
	if (qp->rq)
		return flush_ring(qp, first);

	if (first)
		dca_qp_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	return false;
}

/*
 * Flushes, or goes on with a READ response and the backlog, for one turn. Returns
 * whether more is due.
 */
bool dca_responder_run(struct dca_qp *qp)
{
	struct dca_responder *resp = &qp->resp;

	lockdep_assert_held(&resp->lock);

	if (dca_qp_state(qp) == IB_QPS_ERR)
		return flush(qp);
	if (dca_is_stalled(resp->stall))
		return false;
	if (!dca_reply_is_active(resp))
		return resp->backlog_len && take_backlog(qp);
	if (resp->rdb->reply.local)
		return false;
	return continue_reply(qp, NULL) || (!dca_reply_is_active(resp) && resp->backlog_len);
}

/* Forgets all but the counters. A receive in use gets no completion. */
void dca_responder_clear(struct dca_qp *qp)
{
	struct dca_responder *resp = &qp->resp;

	lockdep_assert_held(&qp->resp.lock);

	dca_backlog_clear(qp);
	dca_qp_free(qp, resp->recv_wqe);
	dca_qp_free(qp, resp->rdb);
	dca_stall_abandon(resp->stall);
	memset(&resp->connection, 0, sizeof(resp->connection));
}
