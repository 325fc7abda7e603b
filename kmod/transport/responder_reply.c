// SPDX-License-Identifier: GPL-2.0
/*
 * The responses of an RC responder. In each function @requester is the local QP that
 * sent the request, with its lock held further up the stack, or NULL for a peer on the
 * wire.
 */
#include "base/observe.h"
#include "transport/engine.h"
#include "transport/flow.h"
#include "transport/trace.h"
#include "wire/psn.h"

/* The send window of a local peer, and of rxe, in PSNs. */
#define PEER_WINDOW 128

static void build_header(struct dca_qp *qp, struct dca_packet *pkt, enum dca_kind kind,
			 unsigned int position, u32 psn)
{
	dca_header_choose(&pkt->hdr, DCA_SERVICE_RC, kind, position);
	pkt->hdr.qpn = qp->attr.dest_qpn;
	pkt->hdr.psn = psn;
	pkt->hdr.msn = qp->resp.msn;
}

/* Sends a reply of one packet. @pkt comes with its syndrome, and whatever else is special. */
static void send_reply(struct dca_qp *qp, struct dca_qp *requester, struct dca_packet *pkt,
		     enum dca_kind kind, u32 psn)
{
	struct dca_burst burst;

	pkt->span = 1;
	build_header(qp, pkt, kind, DCA_ONLY, psn);

	dca_burst_begin_replies(&burst, qp, requester);
	dca_burst_send(&burst, pkt);
	dca_burst_end(&burst);
}

static void send_success(struct dca_qp *qp, struct dca_qp *requester, enum dca_kind kind, u32 psn,
			 u64 original)
{
	struct dca_packet pkt = { .hdr = { .syndrome = DCA_PLAIN_ACK, .operand = original } };

	send_reply(qp, requester, &pkt, kind, psn);
}

void dca_reply_nak(struct dca_qp *qp, struct dca_qp *requester, u32 psn, enum dca_nak nak,
		   const struct dca_failure *failure)
{
	struct dca_packet pkt = { .failure = failure };

	lockdep_assert_held(&qp->resp.lock);

	pkt.hdr.syndrome = nak == DCA_NAK_RNR ? DCA_SYNDROME_RNR | dca_qp_rnr_timer(qp) :
						DCA_SYNDROME_NAK | nak;
	dca_count(dca_qp_dev(qp)->account, DCA_CNT_TX_NAK(nak));
	trace_dca_nak(qp, true, psn, nak);
	send_reply(qp, requester, &pkt, DCA_KIND_ACK, psn);
}

/* Allocates or grows the RDB. rxe rounds its depth up to a power of two, so we do too. */
int dca_rdb_prepare(struct dca_qp *qp)
{
	const u16 size = roundup_pow_of_two(qp->attr.max_dest_rd_atomic);
	struct dca_rdb *old = qp->resp.rdb, *rdb;

	lockdep_assert_held(&qp->resp.lock);

	if (old && old->size >= size)
		return 0;

	if (qp->reserve) {
		rdb = memset(qp->reserve->rdb, 0, struct_size(rdb, replay, DCA_MAX_READS));
		rdb->size = DCA_MAX_READS;
		qp->resp.rdb = rdb;
		return 0;
	}

	rdb = kzalloc(struct_size(rdb, replay, size), GFP_ATOMIC | __GFP_NOWARN);
	if (!rdb)
		return -ENOMEM;

	if (old) {
		memcpy(rdb->replay, old->replay, flex_array_size(old, replay, old->size));
		rdb->next = old->size;
		kfree(old);
	}
	rdb->size = size;
	qp->resp.rdb = rdb;
	return 0;
}

static u32 response_span(const struct dca_qp *qp, const struct dca_header *hdr)
{
	return hdr->kind == DCA_KIND_READ ? dca_psn_span(hdr->dma_length, qp->attr.mtu) : 1;
}

static const struct dca_replay *rdb_add(struct dca_qp *qp, const struct dca_header *hdr,
					u64 original)
{
	struct dca_rdb *rdb = qp->resp.rdb;
	struct dca_replay *replay = &rdb->replay[rdb->next];

	rdb->next = (rdb->next + 1) & (rdb->size - 1);
	*replay = (struct dca_replay){
		.va = hdr->va,
		.original = original,
		.psn = hdr->psn,
		.span = response_span(qp, hdr),
		.rkey = hdr->rkey,
		.length = hdr->kind == DCA_KIND_READ ? hdr->dma_length : sizeof(original),
		.kind = hdr->kind,
	};
	return replay;
}

/* The newest request that @hdr repeats, in whole or from some packet on; or NULL. */
static const struct dca_replay *rdb_find(const struct dca_qp *qp, const struct dca_header *hdr)
{
	const struct dca_rdb *rdb = qp->resp.rdb;
	u16 age;

	if (!rdb || hdr->dma_length > DCA_MAX_MESSAGE)
		return NULL;

	for (age = 1; age <= rdb->size; age++) {
		const struct dca_replay *replay = &rdb->replay[(rdb->next - age) & (rdb->size - 1)];
		const s32 skipped = dca_psn_diff(hdr->psn, replay->psn);

		if (replay->kind == hdr->kind && replay->rkey == hdr->rkey && skipped >= 0 &&
		    skipped + response_span(qp, hdr) <= replay->span)
			return replay;
	}
	return NULL;
}

/* A read is only begun here. dca_reply_continue() sends it. */
static void answer_from(struct dca_qp *qp, const struct dca_packet *pkt,
			const struct dca_replay *replay)
{
	const struct dca_header *hdr = &pkt->hdr;

	if (hdr->kind != DCA_KIND_READ) {
		send_success(qp, pkt->requester, DCA_KIND_ATOMIC_ACK, hdr->psn, replay->original);
		return;
	}

	qp->resp.rdb->reply = (struct dca_reply){
		.range = { hdr->va, hdr->dma_length, hdr->rkey },
		.psn = hdr->psn,
		.active = true,
		.local = pkt->requester,
	};
}

static bool needs_replay(const struct dca_header *hdr)
{
	return hdr->kind == DCA_KIND_READ || hdr->flags & DCA_ATOMIC_ETH;
}

/*
 * An ACK carries the last PSN received, whichever packet asked for it. But if that is
 * the PSN of a READ or an atomic, rxe would complete that with no data. A duplicate is
 * then acknowledged with its own PSN.
 */
static u32 ack_psn(const struct dca_qp *qp, const struct dca_packet *pkt)
{
	const struct dca_rdb *rdb = qp->resp.rdb;
	const struct dca_replay *newest;

	if (rdb) {
		newest = &rdb->replay[(rdb->next - 1) & (rdb->size - 1)];
		if (newest->span && dca_psn_add(newest->psn, newest->span) == qp->resp.psn)
			return dca_psn_add(pkt->hdr.psn, pkt->span - 1);
	}
	return dca_psn_add(qp->resp.psn, -1);
}

static __always_inline void count_ack(struct dca_qp *from, struct dca_qp *to)
{
	const u32 bytes = DCA_BTH_LEN + DCA_AETH_LEN + DCA_ICRC_LEN;

	from->resp.traffic.tx_pkts++;
	from->resp.traffic.tx_bytes += bytes;
	dca_count(dca_qp_dev(from)->account, DCA_CNT_TX_PKTS);
	dca_count_add(dca_qp_dev(from)->account, DCA_CNT_TX_BYTES, bytes);
	to->req.traffic.rx_pkts++;
	to->req.traffic.rx_bytes += bytes;
	dca_count(dca_qp_dev(to)->account, DCA_CNT_RX_PKTS);
	dca_count_add(dca_qp_dev(to)->account, DCA_CNT_RX_BYTES, bytes);
}

/*
 * Half of all local packets are ACKs. One for a request that has just passed the checks
 * of its addresses would pass them too, so unless somebody is looking it is only counted.
 */
static __always_inline void send_new_ack(struct dca_qp *qp, struct dca_qp *requester, u32 psn)
{
	if (requester && requester->ibqp.qp_num == qp->attr.dest_qpn && !dca_intercepting() &&
	    !dca_capturing()) {
		count_ack(qp, requester);
		dca_requester_take_ack(requester, psn);
	} else {
		send_success(qp, requester, DCA_KIND_ACK, psn, 0);
	}
}

static bool has_empty_response(const struct dca_header *hdr)
{
	return hdr->kind == DCA_KIND_FLUSH || hdr->kind == DCA_KIND_ATOMIC_WRITE;
}

/* Answers a request that has just been carried out. */
__always_inline void dca_reply_new(struct dca_qp *qp, const struct dca_packet *pkt, u64 original)
{
	lockdep_assert_held(&qp->resp.lock);

	if (needs_replay(&pkt->hdr))
		answer_from(qp, pkt, rdb_add(qp, &pkt->hdr, original));
	else if (has_empty_response(&pkt->hdr))
		send_success(qp, pkt->requester, DCA_KIND_READ_RESPONSE, pkt->hdr.psn, 0);
	else if (pkt->hdr.ack_request)
		send_new_ack(qp, pkt->requester, dca_psn_add(qp->resp.psn, -1));
}

/*
 * Answers a duplicate, even one that asks for no ACK: its sender does not know how far it
 * has got. Returns false if it repeats nothing that we remember.
 */
bool dca_reply_again(struct dca_qp *qp, const struct dca_packet *pkt)
{
	const struct dca_replay *replay;

	lockdep_assert_held(&qp->resp.lock);

	if (has_empty_response(&pkt->hdr)) {
		send_success(qp, pkt->requester, DCA_KIND_READ_RESPONSE, pkt->hdr.psn, 0);
		return true;
	}
	if (!needs_replay(&pkt->hdr)) {
		send_success(qp, pkt->requester, DCA_KIND_ACK, ack_psn(qp, pkt), 0);
		return true;
	}

	replay = rdb_find(qp, &pkt->hdr);
	if (replay)
		answer_from(qp, pkt, replay);
	return replay;
}

static int send_read_packet(struct dca_burst *burst, struct dca_reply *reply,
			    struct dca_failure *failure)
{
	struct dca_packet pkt = { .hdr.syndrome = DCA_PLAIN_ACK };
	unsigned int position =
		dca_burst_size_packet(burst, &pkt, reply->offset, reply->range.length);
	struct dca_mr_ref ref;
	const struct dca_sgl source = { burst->qp->ibqp.pd, &reply->range, &ref, 1 };
	int err;

	err = dca_buffer_open(&pkt.payload, &burst->qp->ibqp, &source, reply->offset,
			      pkt.hdr.length, IB_ACCESS_REMOTE_READ, failure);
	if (err)
		return err;

	build_header(burst->qp, &pkt, DCA_KIND_READ_RESPONSE, position, reply->psn);
	dca_burst_send(burst, &pkt);
	dca_buffer_close(&pkt.payload);
	if (burst->waits)
		return 0;

	if (dca_burst_has_flow(burst))
		dca_flow_sent(burst, &pkt.hdr, 1);
	reply->offset += pkt.hdr.length;
	reply->psn = dca_psn_add(reply->psn, pkt.span);
	reply->active = !(position & DCA_LAST);
	return 0;
}

/* Pausing only while a common peer can send nothing new keeps the backlog empty. */
static bool may_pause(const struct dca_qp *qp, const struct dca_reply *reply)
{
	return reply->range.length - reply->offset > PEER_WINDOW * qp->attr.mtu;
}

static bool may_send(struct dca_burst *burst, const struct dca_reply *reply)
{
	if (burst->waits || (burst->budget <= 0 && may_pause(burst->qp, reply)))
		return false;
	if (!burst->local && dca_is_stalled(burst->qp->resp.stall))
		return false;
	return !dca_burst_has_flow(burst) || dca_flow_admit(burst);
}

/* A local requester asks anew for the rest, once the page is there. Returns 0, or -EFAULT. */
static int await_read_page(struct dca_qp *qp, struct dca_qp *requester, struct dca_failure *failure)
{
	struct dca_reply *reply = &qp->resp.rdb->reply;
	const int err = dca_responder_stall(qp, requester, reply->psn, failure);

	if (requester)
		reply->active = false;
	else if (err == -ENOMEM)
		dca_engine_wake_at(qp, jiffies + 1);
	return err == -EFAULT ? err : 0;
}

/* Sends a turn's worth of the read under way. If its key fails, it ends at reply->psn. */
int dca_reply_continue(struct dca_qp *qp, struct dca_qp *requester, struct dca_failure *failure)
{
	struct dca_reply *reply = &qp->resp.rdb->reply;
	struct dca_burst burst;
	int err = 0;

	lockdep_assert_held(&qp->resp.lock);

	dca_burst_begin_replies(&burst, qp, requester);
	while (!err && reply->active && may_send(&burst, reply))
		err = send_read_packet(&burst, reply, failure);
	if (dca_burst_has_flow(&burst))
		dca_flow_end_turn(&burst);
	dca_burst_end(&burst);

	if (err && failure->paging)
		err = await_read_page(qp, requester, failure);
	if (err)
		reply->active = false;
	return err;
}
