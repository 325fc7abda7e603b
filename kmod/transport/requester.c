// SPDX-License-Identifier: GPL-2.0
/* Taking requests from the send ring, sending them, and completing them in order. */
#include <rdma/ib_mad.h>

#include "diag/trace.h"
#include "transport/engine.h"
#include "transport/psn.h"
#include "transport/transmit.h"

/* rxe acknowledges only when asked. Asking this often keeps the window from closing. */
#define ACK_EVERY (DCA_WINDOW / 4)

/* A request's Q_Key with this bit set stands for the QP's own. */
#define QKEY_CONTROLLED 0x80000000

/* Whether nothing of @request lies at or past @psn. */
static bool is_behind(const struct dca_request *request, u32 psn)
{
	return request->started && !dca_psn_before(psn, request->end_psn);
}

/* Moves the cursor past whatever has been sent. */
void dca_requester_seek(struct dca_requester *req)
{
	struct dca_request *request = req->cursor;

	while (request && is_behind(request, req->next_psn))
		request = list_is_last(&request->link, &req->requests) ?
				  NULL : list_next_entry(request, link);
	req->cursor = request;
}

/* The first request that is not done, or NULL. */
struct dca_request *dca_requester_oldest(struct dca_requester *req)
{
	struct dca_request *request;

	list_for_each_entry(request, &req->requests, link)
		if (!is_behind(request, req->una))
			return request;
	return NULL;
}

/* @request, which is the oldest, will complete with @status, and the rest be flushed. */
void dca_requester_fail(struct dca_qp *qp, struct dca_request *request, enum ib_wc_status status,
			struct dca_fault *fault)
{
	request->status = status;
	fault->status = status;
	fault->wr_id = request->wr.wr_id;
	fault->opcode = min_t(u32, request->wr.opcode, U8_MAX);
	if (fault->side != DCA_SIDE_PEER)
		fault->side = DCA_SIDE_REQUESTER;
	if (!fault->key && !fault->length) {
		dca_request_address(request, &fault->addr, &fault->key);
		fault->length = request->length;
		fault->remote_key = fault->key;
	}
	dca_inject_attribute(qp, fault);

	dca_qp_fail(qp, dca_qp_is_reliable(qp) ? IB_QPS_ERR : IB_QPS_SQE, fault);
}

/* The slot is freed first, or a program that reposts at once would find the ring full. */
static void complete_oldest(struct dca_qp *qp, const struct rxe_send_wr *wr,
			    enum ib_wc_status status, u32 length)
{
	dca_ring_consume(qp->sq);

	if (status || qp->signal_all || wr->send_flags & IB_SEND_SIGNALED) {
		struct ib_wc wc = {
			.wr_id = wr->wr_id,
			.status = status,
			.opcode = dca_request_wc_opcode(wr->opcode),
			.byte_len = status ? 0 : length,
		};

		qp->req.unsignalled = 0;
		dca_engine_complete(qp, qp->ibqp.send_cq, &wc, false);
	} else {
		qp->req.unsignalled++;
	}
}

static __always_inline void finish(struct dca_qp *qp, struct dca_request *request,
				   enum ib_wc_status status)
{
	list_del(&request->link);
	qp->req.taken--;
	complete_oldest(qp, &request->wr, status, request->length);
	kfree(request);
}

static __always_inline void retire(struct dca_qp *qp)
{
	struct dca_request *request, *next;

	list_for_each_entry_safe(request, next, &qp->req.requests, link) {
		if (request->status || !is_behind(request, qp->req.una))
			break;
		finish(qp, request, IB_WC_SUCCESS);
	}
}

/* Completes everything in error, but for what was done. Returns whether more is left. */
static bool flush(struct dca_qp *qp, u32 budget)
{
	const struct dca_ring_state ring = dca_ring_state(qp->sq);
	struct dca_requester *req = &qp->req;
	struct dca_request *request, *next;
	struct rxe_send_wr wr;

	if (!req->flushed || ring.pending)
		trace_dca_sq_flush_cqe(qp, ring.producer);
	req->flushed = true;
	req->draining = false;
	req->cursor = NULL;

	retire(qp);
	list_for_each_entry_safe(request, next, &req->requests, link)
		finish(qp, request, request->status ?: IB_WC_WR_FLUSH_ERR);

	for (; budget && dca_ring_peek(qp->sq, 0, &wr, sizeof(wr)).left; budget--)
		complete_oldest(qp, &wr, IB_WC_WR_FLUSH_ERR, 0);
	return !budget;
}

static u32 request_span(const struct dca_qp *qp, const struct dca_request *request)
{
	switch (request->op->kind) {
	case DCA_KIND_NONE:
		return 0;
	case DCA_KIND_SEND:
	case DCA_KIND_WRITE:
	case DCA_KIND_READ:
		return dca_qp_is_datagram(qp) ? 1 : dca_psn_span(request->length, qp->attr.mtu);
	default:
		return 1;
	}
}

/*
 * Takes the next request from the ring, as the cursor. Errors complete in order
 * too, so a bad request stays there until those before it are done.
 */
static bool take_request(struct dca_burst *burst)
{
	struct dca_qp *qp = burst->qp;
	struct dca_requester *req = &qp->req;
	struct dca_ring_place place;
	struct dca_fault fault = {};
	struct dca_request *request;

	/* Binds and invalidations use no PSN, so the window alone would not bound the copies. */
	if (req->taken == DCA_WINDOW)
		return false;

	request = dca_request_read(qp, req->taken, &place, &fault);
	if (IS_ERR(request))
		dca_engine_wake_at(qp, jiffies + 1);
	if (IS_ERR_OR_NULL(request))
		return false;
	if (fault.status && req->taken) {
		kfree(request);
		return false;
	}

	request->psn = req->end_psn;
	request->end_psn = dca_psn_add(request->psn, request_span(qp, request));
	req->end_psn = request->end_psn;
	list_add_tail(&request->link, &req->requests);
	req->cursor = request;
	req->taken++;
	req->total++;
	trace_dca_sq_wqe(qp, request, place.index);

	/* A later post rings its own doorbell, so this turn need not look again. */
	burst->ring_empty = place.left == 1;

	if (fault.status)
		dca_requester_fail(qp, request, fault.status, &fault);
	return !fault.status;
}

static bool is_oldest(struct dca_qp *qp, const struct dca_request *request)
{
	return list_is_first(&request->link, &qp->req.requests);
}

/* As in take_request(), the error will be found again when its turn has come. Returns false. */
static bool fail_in_turn(struct dca_qp *qp, struct dca_request *request, enum ib_wc_status status,
			 struct dca_fault *fault)
{
	if (is_oldest(qp, request))
		dca_requester_fail(qp, request, status, fault);
	return false;
}

static bool may_start(struct dca_qp *qp, const struct dca_request *request)
{
	if (request->wr.send_flags & IB_SEND_FENCE && qp->req.reads)
		return false;
	if (request->op->response)
		return qp->req.reads < qp->attr.max_rd_atomic;

	/* An earlier request might yet be resent from the memory that loses its key. */
	return request->wr.opcode != IB_WR_LOCAL_INV || is_oldest(qp, request);
}

static bool carry_out(struct dca_qp *qp, struct dca_request *request)
{
	const struct rxe_send_wr *wr = &request->wr;
	enum ib_wc_status status = IB_WC_LOC_QP_OP_ERR;
	struct dca_fault fault = {};
	int err;

	if (wr->opcode == IB_WR_BIND_MW) {
		status = IB_WC_MW_BIND_ERR;
		err = dca_mw_bind(qp, wr, &fault);
	} else if (wr->opcode == IB_WR_REG_MR) {
		err = dca_mr_fast_register(qp, wr->wr.reg.key, wr->wr.reg.access, &fault);
	} else {
		err = dca_key_invalidate(qp, wr->ex.invalidate_rkey, &fault);
		if (!err && dca_key_is_pinned(qp, wr->ex.invalidate_rkey)) {
			dca_engine_kick(qp);
			return false;
		}
	}
	if (err)
		return fail_in_turn(qp, request, status, &fault);

	request->started = true;
	dca_requester_seek(&qp->req);
	return true;
}

/* Makes the headers of the packet that starts @offset bytes in. Returns the PSNs that it uses. */
static u32 shape_packet(struct dca_burst *burst, const struct dca_request *request,
			struct dca_packet *pkt, u32 offset)
{
	const struct dca_operation *op = request->op;
	struct dca_header *hdr = &pkt->hdr;
	struct dca_qp *qp = burst->qp;
	unsigned int place = DCA_ONLY;

	pkt->span = 1;
	if (op->kind == DCA_KIND_ATOMIC_WRITE || dca_qp_is_datagram(qp))
		hdr->length = request->length;
	else if (!op->response)
		place = dca_burst_cut(burst, pkt, offset, request->length);

	dca_header_choose(hdr, dca_qp_service(qp), op->kind, place | op->trailer);
	dca_request_fill(request, hdr, offset);
	hdr->qpn = qp->attr.dest_qpn;
	hdr->psn = qp->req.next_psn;
	hdr->ack_request = dca_qp_is_reliable(qp) &&
			   (place & DCA_LAST || pkt->span > 1 || !((hdr->psn + 1) % ACK_EVERY));

	/* A read uses the PSNs of all its responses. */
	return op->response ? dca_psn_diff(request->end_psn, hdr->psn) : pkt->span;
}

static int address_datagram(struct dca_burst *burst, const struct dca_request *request,
			    struct dca_header *hdr, struct dca_av *av, struct dca_fault *fault)
{
	const struct rxe_send_wr *wr = &request->wr;
	struct dca_qp *qp = burst->qp;

	if (dca_ah_lookup(qp->ibqp.pd, wr->wr.ud.ah_num, av)) {
		fault->key = wr->wr.ud.ah_num;
		return dca_blame(fault, DCA_CAUSE_BAD_AH);
	}
	dca_burst_aim(burst, av);

	hdr->qpn = wr->wr.ud.remote_qpn & IB_QPN_MASK;
	hdr->src_qpn = qp->ibqp.qp_num;
	if (qp->ibqp.qp_type == IB_QPT_GSI)
		hdr->qkey = IB_QP1_QKEY;
	else if (wr->wr.ud.remote_qkey & QKEY_CONTROLLED)
		hdr->qkey = qp->attr.qkey;
	else
		hdr->qkey = wr->wr.ud.remote_qkey;
	return 0;
}

/* Comes before sending, since a local response would find its PSN unsent. */
static void advance(struct dca_qp *qp, struct dca_request *request, const struct dca_packet *pkt,
		    u32 psns)
{
	struct dca_requester *req = &qp->req;

	if (!request->started && request->op->response)
		req->reads++;
	request->started = true;

	if (req->una == req->high_psn)
		req->since = jiffies;
	if (req->una == req->next_psn)
		req->stamp = jiffies;
	if (unlikely(req->next_psn != req->high_psn)) {
		req->retransmits += pkt->span;
		dca_count_add(dca_qp_dev(qp)->account, DCA_CNT_RETRANSMITS, pkt->span);
	}

	req->next_psn = dca_psn_add(req->next_psn, psns);
	if (dca_psn_before(req->high_psn, req->next_psn))
		req->high_psn = req->next_psn;
	if (!dca_qp_is_reliable(qp))
		req->una = req->next_psn;
	dca_requester_seek(req);
}

static __always_inline bool send_packet(struct dca_burst *burst, struct dca_request *request)
{
	struct dca_qp *qp = burst->qp;
	const u32 offset = dca_psn_diff(qp->req.next_psn, request->psn) * qp->attr.mtu;
	struct dca_fault fault = {};
	struct dca_packet pkt = {};
	struct dca_av av;
	u32 psns;

	psns = shape_packet(burst, request, &pkt, offset);
	if (dca_qp_is_datagram(qp) && address_datagram(burst, request, &pkt.hdr, &av, &fault))
		return fail_in_turn(qp, request, IB_WC_LOC_QP_OP_ERR, &fault);

	if (request->is_inline)
		pkt.payload = dca_buffer_flat((void *)request->data + offset);
	else if (dca_buffer_open(&pkt.payload, qp, &request->sgl, offset, pkt.hdr.length, 0, &fault))
		return fail_in_turn(qp, request, IB_WC_LOC_PROT_ERR, &fault);

	advance(qp, request, &pkt, psns);
	dca_requester_note_drop(&qp->req, dca_burst_send(burst, &pkt));
	dca_buffer_close(&pkt.payload);
	return true;
}

/* Sends one packet, or carries out one request. Returns false if we must wait. */
static __always_inline bool step(struct dca_burst *burst)
{
	struct dca_qp *qp = burst->qp;
	struct dca_requester *req = &qp->req;
	struct dca_request *request;

	if (req->rnr_wait || dca_psn_diff(req->next_psn, req->una) >= DCA_WINDOW)
		return false;
	if (!req->cursor &&
	    (burst->ring_empty || dca_qp_state(qp) != IB_QPS_RTS || !take_request(burst)))
		return false;

	request = req->cursor;
	if (!request->started && !may_start(qp, request))
		return false;
	if (dca_injecting() && dca_inject_withholds(burst, request))
		return false;
	if (request->op->kind)
		return send_packet(burst, request);

	burst->budget--;
	return carry_out(qp, request);
}

static bool is_sending(const struct dca_qp *qp)
{
	return dca_qp_state(qp) == IB_QPS_RTS || dca_qp_state(qp) == IB_QPS_SQD;
}

/* Between two local QPs nothing is left waiting, as a rule. */
static bool is_waiting(const struct dca_requester *req)
{
	return req->rnr_wait || req->una != req->next_psn;
}

static bool transmit(struct dca_qp *qp)
{
	struct dca_requester *req = &qp->req;
	struct dca_burst burst;
	bool more;

	if (is_waiting(req))
		dca_requester_check_timers(qp);

	dca_burst_begin_requests(&burst, qp);
	do {
		retire(qp);
	} while (burst.budget > 0 && is_sending(qp) && step(&burst));
	dca_burst_end(&burst);

	more = burst.budget <= 0;
	if (!more && req->reads && burst.local && is_sending(qp))
		more = dca_responder_pull(burst.local, qp);

	if (req->draining && !req->taken) {
		req->draining = false;
		if (req->notify_drained)
			dca_qp_event(qp, IB_EVENT_SQ_DRAINED);
	}
	if (is_waiting(req))
		dca_requester_arm_timers(qp);
	return more;
}

/* Does a turn's worth of whatever is due. Returns whether more is. */
bool dca_requester_run(struct dca_qp *qp)
{
	bool more = false;

	lockdep_assert_held(&qp->req.lock);

	if (is_sending(qp))
		more = transmit(qp);
	if (dca_qp_state(qp) >= IB_QPS_SQE)
		more = flush(qp, DCA_BUDGET);
	return more;
}

/* With nothing in flight, makes @psn the next. */
void dca_requester_start(struct dca_qp *qp, u32 psn)
{
	struct dca_requester *req = &qp->req;

	req->una = psn;
	req->next_psn = psn;
	req->high_psn = psn;
	req->end_psn = psn;
}

/* The program has moved the QP out of @old, and not to RESET or ERR. */
void dca_requester_enter(struct dca_qp *qp, enum ib_qp_state old, bool notify)
{
	struct dca_requester *req = &qp->req;

	if (old == IB_QPS_SQE) {
		flush(qp, qp->sq->mask);
		req->flushed = false;
		dca_requester_start(qp, req->end_psn);
	}
	req->draining = dca_qp_state(qp) == IB_QPS_SQD;
	req->notify_drained = notify;
}

/* Forgets all but the counters. Requests get no completion, and their slots stay. */
void dca_requester_clear(struct dca_qp *qp)
{
	struct dca_requester *req = &qp->req;
	struct dca_request *request, *next;

	list_for_each_entry_safe(request, next, &req->requests, link)
		kfree(request);
	INIT_LIST_HEAD(&req->requests);
	memset(&req->connection, 0, sizeof(req->connection));
}
