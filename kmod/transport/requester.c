// SPDX-License-Identifier: GPL-2.0
/* Taking requests from the send ring, sending them, and completing them in order. */
#include <rdma/ib_mad.h>

#include "base/intercept.h"
#include "base/observe.h"
#include "transport/copies.h"
#include "transport/engine.h"
#include "transport/flow.h"
#include "transport/trace.h"
#include "wire/psn.h"

/* With no flow: the PSNs that may be unacknowledged, and how often to ask for an ACK. */
#define FIXED_WINDOW 128
#define ACK_EVERY 32

/* No requester has more outstanding: a window, and the READ that overshot it. */
#define MAX_OUTSTANDING (2 * DCA_MAX_WINDOW)

/* WQEs that may be copied out of the ring at once. */
#define MAX_FETCHED 128

/* A request's Q_Key with this bit set stands for the QP's own. */
#define QKEY_CONTROLLED 0x80000000

/* Whether @wqe has started, and all its PSNs come before @psn. */
static bool is_behind(const struct dca_send_wqe *wqe, u32 psn)
{
	return wqe->started && !dca_psn_before(psn, wqe->end_psn);
}

/* Moves the cursor past whatever has been sent. */
void dca_requester_seek(struct dca_requester *req)
{
	struct dca_send_wqe *wqe = req->cursor;

	lockdep_assert_held(&req->lock);

	while (wqe && is_behind(wqe, req->next_psn))
		wqe = list_is_last(&wqe->link, &req->wqes) ? NULL : list_next_entry(wqe, link);
	req->cursor = wqe;
}

/* The first request that does not lie behind @psn, or NULL. */
struct dca_send_wqe *dca_requester_find(struct dca_requester *req, u32 psn)
{
	struct dca_send_wqe *wqe;

	lockdep_assert_held(&req->lock);

	list_for_each_entry(wqe, &req->wqes, link)
		if (!is_behind(wqe, psn))
			return wqe;
	return NULL;
}

/* @wqe will complete with @status, and the others that are not done be flushed. */
void dca_requester_fail(struct dca_qp *qp, struct dca_send_wqe *wqe, enum ib_wc_status status,
			struct dca_failure *failure)
{
	lockdep_assert_held(&qp->req.lock);

	wqe->status = status;
	failure->status = status;
	failure->wr_id = wqe->wr.wr_id;
	failure->opcode = min_t(u32, wqe->wr.opcode, U8_MAX);
	if (failure->side != DCA_SIDE_PEER)
		failure->side = DCA_SIDE_REQUESTER;
	if (!failure->key && !failure->length) {
		dca_send_wqe_target(wqe, &failure->addr, &failure->key);
		failure->length = wqe->length;
		failure->remote_key = failure->key;
	}
	dca_intercept_failure(qp, failure);

	dca_qp_fail(qp, dca_qp_is_reliable(qp) ? IB_QPS_ERR : IB_QPS_SQE, failure);
}

static bool is_signalled(const struct dca_qp *qp, const struct rxe_send_wr *wr)
{
	return qp->signal_all || wr->send_flags & IB_SEND_SIGNALED;
}

/* Polling a CQ makes no system call, so we look again. See cqe.c. Returns false. */
static bool wait_for_cq(struct dca_qp *qp)
{
	if (!qp->req.cq_looks)
		dca_count(dca_qp_dev(qp)->account, DCA_CNT_CQ_WAITS);
	dca_engine_look_again(qp, &qp->req.cq_looks);
	return false;
}

/* Consumes the ring's oldest WQE, which is @wr. Returns false if its CQE must wait. */
static __always_inline bool complete_oldest(struct dca_qp *qp, const struct rxe_send_wr *wr,
					    enum ib_wc_status status, u32 length)
{
	if (status || is_signalled(qp, wr)) {
		struct ib_wc wc = {
			.wr_id = wr->wr_id,
			.status = status,
			.opcode = dca_wc_opcode(wr->opcode),
			.byte_len = status ? 0 : length,
			.wc_flags = dca_wc_flags(wr->opcode),
		};

		if (!dca_engine_complete_send(qp, &wc))
			return wait_for_cq(qp);
		qp->req.unsignalled = 0;
		qp->req.cq_looks = 0;
	} else {
		dca_ring_consume(qp->sq);
		qp->req.unsignalled++;
	}
	if (dca_is_strict(qp))
		dca_strict_consumed(qp);
	return true;
}

static __always_inline bool finish(struct dca_qp *qp, struct dca_send_wqe *wqe,
				   enum ib_wc_status status)
{
	if (!complete_oldest(qp, &wqe->wr, status, wqe->length))
		return false;

	list_del(&wqe->link);
	qp->req.taken--;
	if (wqe->recyclable)
		dca_copy_free(DCA_COPY_SEND, wqe);
	else
		dca_qp_free(qp, wqe);
	return true;
}

/* Completes the WQEs that are done. Returns false if one must wait for room in the CQ. */
static __always_inline bool retire(struct dca_qp *qp)
{
	struct dca_send_wqe *wqe, *next;

	list_for_each_entry_safe(wqe, next, &qp->req.wqes, link) {
		if (wqe->status || !is_behind(wqe, qp->req.una))
			break;
		if (!finish(qp, wqe, IB_WC_SUCCESS))
			return false;
	}
	return true;
}

/*
 * Completes a turn's worth of WQEs in error, but for those that were done. Returns 0 if
 * none is left, -EAGAIN if more are, or -EBUSY if they wait for room in the CQ.
 */
int dca_requester_flush(struct dca_qp *qp)
{
	const struct dca_ring_state ring = dca_ring_state(qp->sq);
	struct dca_requester *req = &qp->req;
	struct dca_send_wqe *wqe, *next;
	struct rxe_send_wr wr;
	u32 budget;

	lockdep_assert_held(&req->lock);

	if (!req->flushed || (ring.pending && !req->cq_looks))
		trace_dca_sq_flush_cqe(qp, ring.producer);
	if (!req->flushed)
		dca_flow_stop_requests(qp);
	req->flushed = true;
	req->draining = false;
	req->cursor = NULL;

	if (!retire(qp))
		return -EBUSY;
	list_for_each_entry_safe(wqe, next, &req->wqes, link)
		if (!finish(qp, wqe, wqe->status ?: IB_WC_WR_FLUSH_ERR))
			return -EBUSY;

	for (budget = DCA_BUDGET; dca_ring_peek(qp->sq, 0, &wr, sizeof(wr)).left; budget--) {
		if (!budget)
			return -EAGAIN;
		if (!complete_oldest(qp, &wr, IB_WC_WR_FLUSH_ERR, 0))
			return -EBUSY;
	}
	return 0;
}

static u32 wqe_span(const struct dca_qp *qp, const struct dca_send_wqe *wqe)
{
	switch (wqe->op->kind) {
	case DCA_KIND_NONE:
		return 0;
	case DCA_KIND_SEND:
	case DCA_KIND_WRITE:
	case DCA_KIND_READ:
		return dca_qp_is_datagram(qp) ? 1 : dca_psn_span(wqe->length, qp->attr.mtu);
	default:
		return 1;
	}
}

/*
 * Copies the next WQE from the ring, and makes it the cursor. CQEs must keep their
 * order, so a bad WQE stays in the ring until those before it are done.
 */
static __always_inline bool fetch_wqe(struct dca_burst *burst)
{
	struct dca_qp *qp = burst->qp;
	struct dca_requester *req = &qp->req;
	struct dca_ring_slot slot;
	struct dca_failure failure = {};
	struct dca_send_wqe *wqe;
	u32 span;

	/* Binds and invalidations use no PSN, so the send window is no bound on this. */
	if (req->taken == MAX_FETCHED || (dca_is_strict(qp) && dca_strict_holds(qp)))
		return false;

	wqe = dca_send_wqe_read(qp, req->taken, &slot, &failure);
	if (IS_ERR(wqe))
		dca_engine_wake_at(qp, jiffies + 1);
	if (IS_ERR_OR_NULL(wqe))
		return false;

	/* PSNs can be compared only within half their range, which the longest message fills. */
	span = wqe_span(qp, wqe);
	if (req->taken && (failure.status || span > DCA_PSN_HALF - MAX_OUTSTANDING)) {
		dca_qp_free(qp, wqe);
		return false;
	}

	wqe->psn = req->end_psn;
	wqe->end_psn = dca_psn_add(wqe->psn, span);
	req->end_psn = wqe->end_psn;
	list_add_tail(&wqe->link, &req->wqes);
	req->cursor = wqe;
	req->taken++;
	req->total++;
	trace_dca_sq_wqe(qp, wqe, slot.index);

	/* A later post rings its own doorbell, so this turn need not read the ring again. */
	burst->ring_empty = slot.left == 1;

	if (failure.status)
		dca_requester_fail(qp, wqe, failure.status, &failure);
	return !failure.status;
}

static bool is_oldest(struct dca_qp *qp, const struct dca_send_wqe *wqe)
{
	return list_is_first(&wqe->link, &qp->req.wqes);
}

/* Fails @wqe if it is the oldest. If not, the error is found again once it is. Returns false. */
static bool fail_in_turn(struct dca_qp *qp, struct dca_send_wqe *wqe, enum ib_wc_status status,
			 struct dca_failure *failure)
{
	if (is_oldest(qp, wqe))
		dca_requester_fail(qp, wqe, status, failure);
	return false;
}

/* The memory that @wqe sends from is refused, or is not there yet. Returns false. */
static noinline bool fail_gather(struct dca_qp *qp, struct dca_send_wqe *wqe,
				 struct dca_failure *failure)
{
	int err;

	/* A stall remembers one failure, and an earlier request must get to hear of its own. */
	if (qp->req.stall && READ_ONCE(qp->req.stall->failed) && !is_oldest(qp, wqe))
		return false;

	err = failure->paging ? dca_stall(qp, &qp->req.stall, failure) : -EFAULT;
	if (err == -ENOMEM)
		dca_engine_wake_at(qp, jiffies + 1);
	return err == -EFAULT && fail_in_turn(qp, wqe, IB_WC_LOC_PROT_ERR, failure);
}

static bool may_start(struct dca_qp *qp, const struct dca_send_wqe *wqe)
{
	struct dca_cq *cq = to_dca_cq(qp->ibqp.send_cq);

	if (unlikely(READ_ONCE(cq->full)) && is_signalled(qp, &wqe->wr) &&
	    dca_cq_holds_send(cq, &qp->req.sender, qp->sq))
		return wait_for_cq(qp);
	qp->req.cq_looks = 0;

	if (wqe->wr.send_flags & IB_SEND_FENCE && qp->req.reads)
		return false;
	if (wqe->op->response)
		return !qp->req.reads || qp->req.reads < qp->attr.max_rd_atomic;

	/* An earlier request might yet be resent from the memory that loses its key. */
	return wqe->wr.opcode != IB_WR_LOCAL_INV || is_oldest(qp, wqe);
}

static bool run_local_op(struct dca_qp *qp, struct dca_send_wqe *wqe)
{
	const struct rxe_send_wr *wr = &wqe->wr;
	struct dca_failure failure = {};
	int err;

	if (wr->opcode == IB_WR_BIND_MW)
		err = dca_mw_bind(&qp->ibqp, wr, &failure);
	else if (wr->opcode == IB_WR_REG_MR)
		err = dca_mr_fast_register(&qp->ibqp, wr->wr.reg.key, wr->wr.reg.access, &failure);
	else
		err = dca_mkey_invalidate(&qp->ibqp, wr->ex.invalidate_rkey, false, &failure);

	/* This status stands for the error of any memory management operation. */
	if (err)
		return fail_in_turn(qp, wqe, IB_WC_MW_BIND_ERR, &failure);

	wqe->started = true;
	dca_requester_seek(&qp->req);
	return true;
}

/* Makes the headers of the packet that starts @offset bytes in. Returns the PSNs that it uses. */
static __always_inline u32 build_packet(struct dca_burst *burst, const struct dca_send_wqe *wqe,
					struct dca_packet *pkt, u32 offset)
{
	const struct dca_operation *op = wqe->op;
	struct dca_header *hdr = &pkt->hdr;
	struct dca_qp *qp = burst->qp;
	unsigned int position = DCA_ONLY;

	pkt->span = 1;
	if (op->kind == DCA_KIND_ATOMIC_WRITE || dca_qp_is_datagram(qp))
		hdr->length = wqe->length;
	else if (!op->response)
		position = dca_burst_size_packet(burst, pkt, offset, wqe->length);

	dca_header_choose(hdr, dca_qp_service(qp), op->kind, position | op->trailer);
	dca_send_wqe_fill(wqe, hdr, offset);
	hdr->qpn = qp->attr.dest_qpn;
	hdr->psn = qp->req.next_psn;
	hdr->ack_request = dca_qp_is_reliable(qp) &&
			   (position & DCA_LAST || pkt->span > 1 || !((hdr->psn + 1) % ACK_EVERY));

	/* A read uses the PSNs of all its responses. */
	return op->response ? dca_psn_distance(hdr->psn, wqe->end_psn) : pkt->span;
}

static int address_datagram(struct dca_burst *burst, const struct dca_send_wqe *wqe,
			    struct dca_header *hdr, struct dca_av *av, struct dca_failure *failure)
{
	const struct rxe_send_wr *wr = &wqe->wr;
	struct dca_qp *qp = burst->qp;

	if (wr->wr.ud.ah_num ? dca_ah_lookup(qp->ibqp.pd, wr->wr.ud.ah_num, av) :
			       dca_av_from_wqe(qp->ibqp.device, &wr->wr.ud.av, av)) {
		failure->key = wr->wr.ud.ah_num;
		return dca_blame(failure, DCA_CAUSE_BAD_AH);
	}
	dca_burst_set_dest(burst, av);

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

/* Marks the packet's PSNs as sent. A local response arrives during the send, so do it first. */
static __always_inline void advance(struct dca_qp *qp, struct dca_send_wqe *wqe,
				    const struct dca_packet *pkt, u32 psns)
{
	struct dca_requester *req = &qp->req;

	if (!wqe->started && wqe->op->response)
		req->reads++;
	wqe->started = true;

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

/*
 * A responder sends all that a READ asks for at once, so a long READ asks for a window's
 * worth at a time. Each piece waits for the last, and so a READ never takes more than one
 * of the responder's resources. A retry must not reach past the piece that it repeats.
 */
static u32 read_piece(const struct dca_qp *qp, u32 psns)
{
	const struct dca_requester *req = &qp->req;

	return min(psns, dca_psn_distance(req->next_psn, req->high_psn) ?: qp->flow->read_size);
}

/* Fits the packet, which uses *@psns, to what the flow admits. Returns false if it must wait. */
static noinline bool pace(struct dca_burst *burst, const struct dca_send_wqe *wqe,
			  struct dca_header *hdr, u32 *psns)
{
	struct dca_qp *qp = burst->qp;
	const bool read = hdr->kind == DCA_KIND_READ;
	bool last;

	if (read && hdr->psn != wqe->psn && hdr->psn != qp->req.una)
		return false;
	if (!dca_flow_admit(burst))
		return false;

	if (read) {
		*psns = read_piece(qp, *psns);
		hdr->dma_length = min_t(u64, hdr->dma_length, (u64)*psns * qp->attr.mtu);
	}
	/*
	 * rxe acknowledges only when asked, so the last packet of a turn asks. One that turns
	 * out to be the last is followed by a probe, which a QP with no retries may not send.
	 */
	last = hdr->flags & DCA_LAST || burst->credits <= 1 || burst->budget <= DCA_WIRE_PACKET_COST;
	hdr->ack_request = dca_qp_is_reliable(qp) && (last || !qp->attr.retry_cnt);
	return true;
}

/* No response can come while we hold the lock, so the packet may go before it counts as sent. */
static noinline bool send_paced(struct dca_burst *burst, struct dca_send_wqe *wqe,
				struct dca_packet *pkt, u32 psns)
{
	const enum dca_drop drop = dca_burst_send(burst, pkt);

	if (burst->waits)
		return false;

	dca_flow_sent(burst, &pkt->hdr, psns);
	advance(burst->qp, wqe, pkt, psns);
	dca_requester_note_drop(&burst->qp->req, drop);
	return true;
}

static __always_inline bool send_packet(struct dca_burst *burst, struct dca_send_wqe *wqe)
{
	struct dca_qp *qp = burst->qp;
	const u32 offset = dca_psn_distance(wqe->psn, qp->req.next_psn) * qp->attr.mtu;
	struct dca_failure failure = {};
	struct dca_packet pkt = {};
	struct dca_av av;
	bool sent = true;
	u32 psns;

	psns = build_packet(burst, wqe, &pkt, offset);
	if (dca_qp_is_datagram(qp) && address_datagram(burst, wqe, &pkt.hdr, &av, &failure))
		return fail_in_turn(qp, wqe, IB_WC_LOC_QP_OP_ERR, &failure);
	if (dca_burst_has_flow(burst) && !pace(burst, wqe, &pkt.hdr, &psns))
		return false;

	if (wqe->is_inline)
		pkt.payload = dca_buffer_flat((void *)wqe->data + offset);
	else if (dca_buffer_open(&pkt.payload, &qp->ibqp, &wqe->sgl, offset, pkt.hdr.length, 0,
				 &failure))
		return fail_gather(qp, wqe, &failure);

	if (unlikely(qp->ibqp.qp_type == IB_QPT_GSI) && wqe->length == IB_MGMT_MAD_SIZE)
		dca_observe_mad(dca_qp_dev(qp), &pkt.payload, &av.sgid, &av.dgid, true);

	if (dca_burst_has_flow(burst)) {
		sent = send_paced(burst, wqe, &pkt, psns);
	} else {
		advance(qp, wqe, &pkt, psns);
		dca_requester_note_drop(&qp->req, dca_burst_send(burst, &pkt));
	}
	dca_buffer_close(&pkt.payload);
	return sent;
}

/* Sends one packet, or runs one local operation. Returns false if the requester must wait. */
static __always_inline bool step(struct dca_burst *burst)
{
	struct dca_qp *qp = burst->qp;
	struct dca_requester *req = &qp->req;
	struct dca_send_wqe *wqe;

	if (req->rnr_wait || dca_is_stalled(req->stall) ||
	    (dca_psn_distance(req->una, req->next_psn) >= FIXED_WINDOW && !dca_burst_has_flow(burst)))
		return false;
	if (!req->cursor &&
	    (burst->ring_empty || dca_qp_state(qp) != IB_QPS_RTS || !fetch_wqe(burst)))
		return false;

	wqe = req->cursor;
	if (!wqe->started && !may_start(qp, wqe))
		return false;
	if (dca_intercepting() && dca_intercept_send_wqe(burst, wqe))
		return false;
	if (dca_is_strict(qp))
		dca_strict_transmit(qp, wqe);
	if (wqe->op->kind)
		return send_packet(burst, wqe);

	burst->budget--;
	return run_local_op(qp, wqe);
}

static bool is_sending(const struct dca_qp *qp)
{
	return dca_qp_state(qp) == IB_QPS_RTS || dca_qp_state(qp) == IB_QPS_SQD;
}

/* Whether a response or an RNR timer is outstanding, which is rare for local traffic. */
static bool is_waiting(const struct dca_requester *req)
{
	return req->rnr_wait || req->una != req->next_psn;
}

/*
 * Sends the packet at @psn again, out of turn and without going back. A READ is repeated
 * from its first missing byte, since rxe refuses to go back before a repeat.
 */
static noinline void repeat(struct dca_burst *burst, u32 psn)
{
	struct dca_requester *req = &burst->qp->req;
	struct dca_send_wqe *cursor = req->cursor, *oldest = dca_requester_oldest(req);
	const u32 next_psn = req->next_psn;

	req->next_psn = psn;
	req->cursor = oldest;
	dca_requester_seek(req);
	if (req->cursor->op->response && req->cursor != oldest)
		req->next_psn = req->cursor->psn;

	if (psn == req->una || !oldest->op->response || req->cursor != oldest) {
		burst->urgent = true;
		send_packet(burst, req->cursor);
		burst->urgent = false;
	}
	req->next_psn = next_psn;
	req->cursor = cursor;
}

/*
 * An answer is overdue, but the path may only be slow, so we do not send it all again.
 * Whatever the peer has, it answers the oldest packet. If it lacks any after that, it
 * answers the newest with a NAK, and we go back then.
 */
static void probe(struct dca_burst *burst, enum dca_retransmit reason)
{
	struct dca_qp *qp = burst->qp;
	const u32 newest = dca_psn_add(qp->req.next_psn, -1);

	trace_dca_retransmit(qp, qp->req.una, reason);
	repeat(burst, qp->req.una);
	if (newest != qp->req.una && is_sending(qp))
		repeat(burst, newest);
}

static noinline void begin_turn_on_wire(struct dca_burst *burst)
{
	struct dca_qp *qp = burst->qp;

	switch (dca_flow_begin_turn(burst)) {
	case DCA_ALARM_NONE:
		break;
	case DCA_ALARM_QUEUED:
		qp->req.retries = 0;
		break;
	case DCA_ALARM_PROBE:
		/* Under a rule that drops packets, each try must cost a retry, as a test expects. */
		if (!qp->attr.retry_cnt || (dca_intercepting() && dca_intercept_single_packets()))
			break;
		dca_count(dca_qp_dev(qp)->account, DCA_CNT_PROBES);
		probe(burst, DCA_RETRANSMIT_PROBE);
		break;
	case DCA_ALARM_TIMEOUT:
		if (!dca_is_stalled(qp->req.stall) && dca_requester_time_out(qp))
			probe(burst, DCA_RETRANSMIT_TIMEOUT);
		break;
	case DCA_ALARM_STARVED:
		burst->urgent = true;
		break;
	}
}

static bool transmit(struct dca_qp *qp)
{
	struct dca_requester *req = &qp->req;
	struct dca_burst burst;
	bool more;

	dca_burst_begin_requests(&burst, qp);
	if (is_waiting(req))
		dca_requester_check_timers(&burst);
	if (dca_burst_has_flow(&burst) && dca_qp_is_reliable(qp))
		begin_turn_on_wire(&burst);

	do {
		/* Packets that were lost are sent again even while a CQE waits. */
		if (!retire(qp) && req->next_psn == req->high_psn)
			break;
	} while (burst.budget > 0 && is_sending(qp) && step(&burst));
	if (qp->flow)
		dca_flow_end_turn(&burst);
	dca_burst_end(&burst);

	more = burst.budget <= 0 || req->passed;
	if (unlikely(req->passed))
		dca_requester_repeat_read(qp);
	if (!more && req->reads && burst.local && is_sending(qp) && !dca_is_stalled(req->stall))
		more = dca_responder_pull(burst.local, qp);

	if (req->draining && !req->taken) {
		req->draining = false;
		if (req->notify_drained)
			dca_qp_event(qp, IB_EVENT_SQ_DRAINED);
	}
	if (is_waiting(req))
		dca_requester_arm_timers(&burst);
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
		more = dca_requester_flush(qp) == -EAGAIN;
	return more;
}

/* With nothing in flight, makes @psn the next. */
void dca_requester_start(struct dca_qp *qp, u32 psn)
{
	struct dca_requester *req = &qp->req;

	lockdep_assert_held(&qp->req.lock);

	req->una = psn;
	req->next_psn = psn;
	req->high_psn = psn;
	req->end_psn = psn;
}

/* The program has moved the QP out of @old, and not to RESET or ERR. SQE has been flushed. */
void dca_requester_enter(struct dca_qp *qp, enum ib_qp_state old, bool notify)
{
	struct dca_requester *req = &qp->req;

	lockdep_assert_held(&qp->req.lock);

	if (old == IB_QPS_SQE) {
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
	struct dca_send_wqe *wqe, *next;

	lockdep_assert_held(&qp->req.lock);

	list_for_each_entry_safe(wqe, next, &req->wqes, link)
		dca_qp_free(qp, wqe);
	INIT_LIST_HEAD(&req->wqes);
	dca_stall_abandon(req->stall);
	memset(&req->connection, 0, sizeof(req->connection));
}
