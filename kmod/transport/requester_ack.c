// SPDX-License-Identifier: GPL-2.0
/* How an RC requester handles ACKs, NAKs, READ responses and time-outs: go-back-N. */
#include "transport/engine.h"
#include "transport/flow.h"
#include "transport/trace.h"
#include "wire/psn.h"

#define RNR_RETRY_FOREVER 7

static void set_una(struct dca_requester *req, u32 psn)
{
	req->una = psn;
	req->since = jiffies;
	req->stamp = req->since;
	req->retries = 0;
	req->rnr_retries = 0;
	req->drop = DCA_DROP_NONE;
	req->rnr_wait = false;
	req->recovering = false;
	req->psn_mismatch = false;

	/* We had gone back to retransmit, but the peer has those packets after all. */
	if (dca_psn_before(req->next_psn, psn)) {
		req->next_psn = psn;
		dca_requester_seek(req);
	}
}

/*
 * Moves @una up to @psn, before which the peer has everything. Returns false if that
 * would pass a READ or atomic whose response has not come: that is an implied NAK.
 */
static __always_inline bool acknowledge(struct dca_requester *req, u32 psn)
{
	struct dca_send_wqe *wqe;

	list_for_each_entry(wqe, &req->wqes, link) {
		if (!dca_psn_before(req->una, psn))
			break;
		if (!dca_psn_before(req->una, wqe->end_psn))
			continue;
		if (wqe->op->response)
			return false;
		set_una(req, dca_psn_before(psn, wqe->end_psn) ? psn : wqe->end_psn);
	}
	return true;
}

static void go_back(struct dca_qp *qp, enum dca_retransmit reason)
{
	struct dca_requester *req = &qp->req;

	trace_dca_retransmit(qp, req->una, reason);
	req->next_psn = req->una;
	req->cursor = dca_requester_oldest(req);
	req->stamp = jiffies;
	if (qp->flow)
		dca_flow_went_back(qp, reason == DCA_RETRANSMIT_TIMEOUT ||
				       reason == DCA_RETRANSMIT_SEQUENCE);
}

static enum dca_cause timeout_cause(const struct dca_requester *req)
{
	if (req->psn_mismatch)
		return DCA_CAUSE_PSN_MISMATCH;

	switch (req->drop) {
	case DCA_DROP_NONE:
	case DCA_DROP_BACKLOG:
	case DCA_DROP_UNEXPECTED_RESPONSE:
		return DCA_CAUSE_PEER_SILENT;
	case DCA_DROP_SEQUENCE:
		return DCA_CAUSE_PSN_MISMATCH;
	case DCA_DROP_NO_QP:
		return DCA_CAUSE_NO_SUCH_QP;
	case DCA_DROP_NO_ROUTE:
	case DCA_DROP_LINK_DOWN:
	case DCA_DROP_TOO_BIG:
	case DCA_DROP_POLICY:
		return DCA_CAUSE_UNREACHABLE;
	default:
		return DCA_CAUSE_PEER_DROPPED;
	}
}

static void fail_oldest(struct dca_qp *qp, enum ib_wc_status status, struct dca_failure *failure)
{
	dca_requester_fail(qp, dca_requester_oldest(&qp->req), status, failure);
}

/* Returns false, having failed the QP, if it has no retry left. Progress gives them all back. */
static bool spend_retry(struct dca_qp *qp)
{
	struct dca_requester *req = &qp->req;
	struct dca_failure failure = { .cause = timeout_cause(req), .drop = req->drop };

	if (req->retries < qp->attr.retry_cnt) {
		req->retries++;
		return true;
	}

	if (req->psn_mismatch)
		dca_blame_amount(&failure, DCA_CAUSE_PSN_MISMATCH, req->peer_psn, req->una);
	fail_oldest(qp, IB_WC_RETRY_EXC_ERR, &failure);
	return false;
}

static void retry(struct dca_qp *qp, enum dca_retransmit reason)
{
	qp->req.recovering = true;
	go_back(qp, reason);
}

/*
 * The packet at @una, or its response, was lost. One loss causes many NAKs, and rxe
 * follows an RNR NAK with one too. So we go back once; if that fails, the timer tries
 * again.
 */
static void recover(struct dca_qp *qp)
{
	struct dca_requester *req = &qp->req;

	if (!req->recovering && !req->rnr_wait && req->una != req->high_psn && spend_retry(qp))
		retry(qp, DCA_RETRANSMIT_SEQUENCE);
}

/* Asks again for the response that later requests have passed. That uses no retry. */
void dca_requester_repeat_read(struct dca_qp *qp)
{
	lockdep_assert_held(&qp->req.lock);

	qp->req.passed = false;
	qp->req.recovering = false;
	go_back(qp, DCA_RETRANSMIT_SEQUENCE);
}

/*
 * The packet at @psn, or its response, has missed a page. We wait for that, with no
 * time-out, and then send it again. Returns what dca_stall() does.
 */
int dca_requester_stall(struct dca_qp *qp, u32 psn, struct dca_failure *failure)
{
	const int err = dca_stall(qp, &qp->req.stall, failure);

	lockdep_assert_held(&qp->req.lock);

	if (err)
		return err;
	if (!dca_qp_is_reliable(qp)) {
		qp->req.una = psn;
		qp->req.high_psn = psn;
	}
	retry(qp, DCA_RETRANSMIT_PAGE);
	return 0;
}

void dca_requester_take_rnr_nak(struct dca_qp *qp, u8 code)
{
	struct dca_requester *req = &qp->req;

	lockdep_assert_held(&qp->req.lock);

	if (req->rnr_wait)
		return;

	req->rnr_naks++;
	req->rnr_retries += req->rnr_retries < U8_MAX;
	if (qp->attr.rnr_retry != RNR_RETRY_FOREVER && req->rnr_retries > qp->attr.rnr_retry) {
		fail_oldest(qp, IB_WC_RNR_RETRY_EXC_ERR,
			    &(struct dca_failure){ .cause = DCA_CAUSE_RNR_RETRIES,
						 .granted = qp->attr.rnr_retry });
		return;
	}

	/* The peer is responding, so the retry count starts again. */
	req->retries = 0;
	req->recovering = false;
	req->rnr_wait = true;
	req->rnr_code = code;
	go_back(qp, DCA_RETRANSMIT_RNR);
}

static void take_fatal_nak(struct dca_qp *qp, const struct dca_packet *pkt, enum dca_nak nak)
{
	static const enum ib_wc_status status[] = {
		[DCA_NAK_INVALID_REQUEST] = IB_WC_REM_INV_REQ_ERR,
		[DCA_NAK_REMOTE_ACCESS] = IB_WC_REM_ACCESS_ERR,
		[DCA_NAK_REMOTE_OPERATION] = IB_WC_REM_OP_ERR,
	};
	struct dca_failure failure = { .cause = DCA_CAUSE_REMOTE_NAK };

	if (pkt->failure)
		failure = *pkt->failure;
	failure.side = DCA_SIDE_PEER;
	dca_requester_fail(qp, dca_requester_find(&qp->req, pkt->hdr.psn), status[nak], &failure);
}

/* Whether @psn is from @una up to, but not including, the first that was never sent. */
static bool is_outstanding(const struct dca_requester *req, u32 psn)
{
	return !dca_psn_before(psn, req->una) && dca_psn_before(psn, req->high_psn);
}

/*
 * Notes a response to a PSN that we never sent. A delayed duplicate can look the same,
 * so this only explains a later failure and never causes one.
 */
static enum dca_drop suspect_mismatch(struct dca_requester *req, u32 peer_psn)
{
	if (req->una != req->high_psn) {
		req->psn_mismatch = true;
		req->peer_psn = peer_psn;
	}
	return DCA_DROP_UNEXPECTED_RESPONSE;
}

static enum dca_drop take_nak(struct dca_qp *qp, const struct dca_packet *pkt, enum dca_nak nak)
{
	struct dca_requester *req = &qp->req;
	const u32 psn = pkt->hdr.psn;

	dca_count(dca_qp_dev(qp)->account, DCA_CNT_RX_NAK(nak));
	trace_dca_nak(qp, false, psn, nak);

	if (!is_outstanding(req, psn) && (nak != DCA_NAK_SEQUENCE || psn != req->high_psn))
		return nak == DCA_NAK_SEQUENCE ? suspect_mismatch(req, psn) :
						 DCA_DROP_UNEXPECTED_RESPONSE;

	/* After a fatal NAK the peer is in ERR, so a request that lacks its response is flushed. */
	if (!acknowledge(req, psn) && (nak == DCA_NAK_SEQUENCE || nak == DCA_NAK_RNR))
		nak = DCA_NAK_SEQUENCE;

	if (nak == DCA_NAK_SEQUENCE)
		recover(qp);
	else if (nak == DCA_NAK_RNR)
		dca_requester_take_rnr_nak(qp, pkt->hdr.syndrome & DCA_SYNDROME_VALUE);
	else
		take_fatal_nak(qp, pkt, nak);
	return DCA_DROP_NONE;
}

/* The peer has all up to @psn, which is outstanding. */
__always_inline void dca_requester_take_ack(struct dca_qp *qp, u32 psn)
{
	lockdep_assert_held(&qp->req.lock);

	if (!acknowledge(&qp->req, dca_psn_add(psn, 1)))
		recover(qp);
}

static enum dca_drop take_ack(struct dca_qp *qp, const struct dca_packet *pkt)
{
	const u8 value = pkt->hdr.syndrome & DCA_SYNDROME_VALUE;
	const u32 next = dca_psn_add(pkt->hdr.psn, 1);
	struct dca_requester *req = &qp->req;

	switch (pkt->hdr.syndrome & DCA_SYNDROME_CLASS) {
	case DCA_SYNDROME_ACK:
		break;
	case DCA_SYNDROME_RNR:
		return take_nak(qp, pkt, DCA_NAK_RNR);
	case DCA_SYNDROME_NAK:
		if (value <= DCA_NAK_REMOTE_OPERATION)
			return take_nak(qp, pkt, value);
		fallthrough;
	default:
		return DCA_DROP_MALFORMED;
	}

	if (dca_psn_before(req->high_psn, next))
		return suspect_mismatch(req, next);
	if (!is_outstanding(req, pkt->hdr.psn))
		return DCA_DROP_UNEXPECTED_RESPONSE;

	dca_requester_take_ack(qp, pkt->hdr.psn);
	return DCA_DROP_NONE;
}

/* Whether a READ response shows that the peer's path MTU is not ours. */
static bool has_other_mtu(const struct dca_qp *qp, const struct dca_packet *pkt)
{
	const struct dca_header *hdr = &pkt->hdr;

	if (hdr->kind != DCA_KIND_READ_RESPONSE)
		return false;
	if (pkt->mtu)
		return pkt->mtu != qp->attr.mtu;
	return hdr->flags & DCA_LAST ? hdr->length > qp->attr.mtu : hdr->length != qp->attr.mtu;
}

/*
 * Scatters a response that starts at @una. Its offset comes from its PSN. Its opcode
 * is ignored, since peers differ on that of a retried READ's first packet.
 */
static enum ib_wc_status store(struct dca_qp *qp, struct dca_send_wqe *wqe,
			       const struct dca_packet *pkt, struct dca_failure *failure)
{
	const struct dca_header *hdr = &pkt->hdr;
	const u32 offset = dca_psn_distance(wqe->psn, hdr->psn) * qp->attr.mtu;
	struct dca_buffer data = pkt->payload;
	u64 original = hdr->operand;
	u32 length = 0;

	if (wqe->op->kind == DCA_KIND_READ)
		length = min(wqe->length - offset, pkt->span * qp->attr.mtu);

	if (hdr->kind != wqe->op->response || hdr->length != length ||
	    pkt->span > dca_psn_distance(hdr->psn, wqe->end_psn)) {
		if (has_other_mtu(qp, pkt))
			dca_blame_amount(failure, DCA_CAUSE_MTU_MISMATCH, pkt->mtu ?: hdr->length,
					 qp->attr.mtu);
		else
			dca_blame_amount(failure, DCA_CAUSE_BAD_RESPONSE, length, hdr->length);
		return IB_WC_BAD_RESP_ERR;
	}

	if (hdr->kind == DCA_KIND_ATOMIC_ACK) {
		data = dca_buffer_flat(&original);
		length = sizeof(original);
	}
	return dca_sgl_write(&qp->ibqp, &wqe->sgl, offset, &data, length, failure) ?
		       IB_WC_LOC_PROT_ERR :
		       IB_WC_SUCCESS;
}

static enum dca_drop take_data(struct dca_qp *qp, const struct dca_packet *pkt)
{
	struct dca_requester *req = &qp->req;
	struct dca_failure failure = {};
	struct dca_send_wqe *wqe;
	enum ib_wc_status status;
	int err;

	if (!is_outstanding(req, pkt->hdr.psn))
		return DCA_DROP_UNEXPECTED_RESPONSE;
	if (pkt->hdr.syndrome & DCA_SYNDROME_CLASS)
		return DCA_DROP_MALFORMED;

	if (!acknowledge(req, pkt->hdr.psn)) {
		dca_count_add(dca_qp_dev(qp)->account, DCA_CNT_OUT_OF_SEQUENCE, pkt->span);
		recover(qp);
		return DCA_DROP_NONE;
	}

	/* As if it were lost. Until we go back, the ACKs of later requests change nothing. */
	if (dca_is_strict(qp) && pkt->requester && dca_strict_passes_read(qp)) {
		req->passed = true;
		req->recovering = true;
		return DCA_DROP_NONE;
	}

	wqe = dca_requester_oldest(req);
	status = store(qp, wqe, pkt, &failure);
	if (status) {
		err = failure.paging ? dca_requester_stall(qp, req->una, &failure) : -EFAULT;
		if (err != -EFAULT)
			return err ? DCA_DROP_NO_MEMORY : DCA_DROP_NONE;
		dca_requester_fail(qp, wqe, status, &failure);
		return DCA_DROP_NONE;
	}

	set_una(req, dca_psn_add(req->una, pkt->span));
	if (req->una == wqe->end_psn)
		req->reads--;
	return DCA_DROP_NONE;
}

/* Takes a response. Unless it is dropped, dca_requester_run() has work after it. */
enum dca_drop dca_requester_receive(struct dca_qp *qp, const struct dca_packet *pkt)
{
	lockdep_assert_held(&qp->req.lock);

	if (dca_qp_state(qp) == IB_QPS_RTR)
		return DCA_DROP_QP_STATE;
	return pkt->hdr.kind == DCA_KIND_ACK ? take_ack(qp, pkt) : take_data(qp, pkt);
}

/* The specification's table: 10 us, then 20 and 30 doubled in turn, and 0 stands for 32. */
static unsigned long rnr_jiffies(u8 code)
{
	const unsigned int rank = code ?: 32;

	return usecs_to_jiffies(rank == 1 ? 10 : (rank % 2 ? 30 : 20) << (rank / 2 - 1));
}

/* Returns whether the QP may try again. */
bool dca_requester_time_out(struct dca_qp *qp)
{
	lockdep_assert_held(&qp->req.lock);

	qp->req.timeouts++;
	dca_count(dca_qp_dev(qp)->account, DCA_CNT_TIMEOUTS);
	return spend_retry(qp);
}

/*
 * The requester is waiting. Returns whether that has a deadline, and when it is. A flow
 * times the responses itself.
 */
static bool has_deadline(const struct dca_burst *burst, unsigned long *when)
{
	const struct dca_qp *qp = burst->qp;
	const struct dca_requester *req = &qp->req;

	if (req->rnr_wait) {
		*when = req->stamp + rnr_jiffies(req->rnr_code);
		return true;
	}
	if (!qp->attr.timeout || dca_burst_has_flow(burst))
		return false;

	*when = req->stamp + 1 + nsecs_to_jiffies(dca_qp_timeout_ns(qp) + TICK_NSEC - 1);
	return true;
}

void dca_requester_check_timers(struct dca_burst *burst)
{
	struct dca_qp *qp = burst->qp;
	unsigned long when;

	lockdep_assert_held(&qp->req.lock);

	if (!has_deadline(burst, &when) || time_before_eq(jiffies, when))
		return;

	if (qp->req.rnr_wait)
		qp->req.rnr_wait = false;
	else if (dca_requester_time_out(qp))
		retry(qp, DCA_RETRANSMIT_TIMEOUT);
}

/* Progress does not reset the timer. One that fires too soon is set again from here. */
void dca_requester_arm_timers(struct dca_burst *burst)
{
	unsigned long when;

	lockdep_assert_held(&burst->qp->req.lock);

	if (has_deadline(burst, &when))
		dca_engine_wake_at(burst->qp, when);
}
