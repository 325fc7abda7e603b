// SPDX-License-Identifier: GPL-2.0
/*
 * Executing a request that is in sequence. Unless the verdict is DCA_DONE the expected
 * PSN does not advance, so the same packet may come again.
 */
#include <linux/ip.h>

#include "base/intercept.h"
#include "transport/copies.h"
#include "transport/engine.h"
#include "transport/trace.h"
#include "verbs/srq.h"

/*
 * Fetches a receive WQE for at least @length bytes, unless one is in use. Allocates first:
 * a pop cannot be undone.
 */
static enum dca_verdict fetch_recv_wqe(struct dca_qp *qp, u32 length, struct dca_failure *failure)
{
	const size_t size = dca_recv_wqe_size(qp->max_recv_sge);
	struct dca_srq *srq = qp->rq ? NULL : to_dca_srq(qp->ibqp.srq);
	struct dca_cq *cq = to_dca_cq(qp->ibqp.recv_cq);
	struct dca_recv_wqe *recv_wqe;
	u32 num_sge;
	int index;

	/* An RC sender can be told to wait, where the CQE would be lost. See cqe.c. */
	if (dca_qp_is_reliable(qp) && dca_cq_holds_recv(cq))
		return DCA_NOT_READY;
	if (!dca_cq_prepare(cq))
		return DCA_NO_MEMORY;
	if (qp->resp.recv_wqe)
		return DCA_DONE;

	if (qp->reserve)
		recv_wqe = qp->reserve->recv_wqe;
	else
		recv_wqe = dca_copy_alloc(DCA_COPY_RECV, dca_recv_wqe_copy_size(qp->max_recv_sge));
	if (!recv_wqe)
		return DCA_NO_MEMORY;

	index = srq ? dca_srq_pop(srq, &recv_wqe->raw) : dca_ring_pop(qp->rq, &recv_wqe->raw, size);
	if (index < 0) {
		dca_qp_free(qp, recv_wqe);
		return DCA_NOT_READY;
	}

	num_sge = recv_wqe->raw.dma.num_sge;
	recv_wqe->sgl.pd = srq ? srq->ibsrq.pd : qp->ibqp.pd;
	recv_wqe->sgl.sge = recv_wqe->raw.dma.sge;
	recv_wqe->sgl.ref = (void *)&recv_wqe->raw + size;
	recv_wqe->sgl.count = min_t(u32, num_sge, qp->max_recv_sge);
	recv_wqe->length = dca_sgl_length(&recv_wqe->sgl);
	recv_wqe->reported = false;
	qp->resp.recv_wqe = recv_wqe;
	qp->resp.total++;

	if (srq)
		trace_dca_srq_wqe(qp, srq->handle->num, recv_wqe, index);
	else
		trace_dca_rq_wqe(qp, recv_wqe, index);

	if (dca_is_strict(qp))
		dca_strict_receive(qp, recv_wqe, length);
	if (num_sge <= qp->max_recv_sge)
		return DCA_DONE;
	dca_blame_amount(failure, DCA_CAUSE_BAD_SGE_COUNT, num_sge, qp->max_recv_sge);
	failure->status = IB_WC_LOC_QP_OP_ERR;
	return DCA_BROKEN;
}

/* Completes the receive in use with @wc, and frees it. */
int dca_recv_wqe_complete(struct dca_qp *qp, struct ib_wc *wc, bool solicited)
{
	lockdep_assert_held(&qp->resp.lock);

	wc->wr_id = qp->resp.recv_wqe->raw.wr_id;
	wc->opcode |= IB_WC_RECV;
	if (!qp->reserve)
		dca_copy_free(DCA_COPY_RECV, qp->resp.recv_wqe);
	qp->resp.recv_wqe = NULL;
	return dca_engine_complete_recv(qp, wc, solicited);
}

/* What the CM needs to find the GID that a datagram came to, and the way back. */
static void describe_datagram(struct dca_qp *qp, const struct dca_packet *pkt, struct ib_wc *wc)
{
	const u16 vlan_id = dca_pool_is_kernel(qp->pool) ? dca_vlan_id(pkt->netdev) : DCA_NO_VLAN;
	const struct iphdr *ip = pkt->ip;

	wc->src_qp = pkt->hdr.src_qpn;
	wc->wc_flags |= IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = ip->version == 4 ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6;
	if (vlan_id != DCA_NO_VLAN) {
		wc->wc_flags |= IB_WC_WITH_VLAN;
		wc->vlan_id = vlan_id;
	}
}

static enum dca_verdict deliver(struct dca_qp *qp, const struct dca_packet *pkt,
				struct dca_failure *failure)
{
	const struct dca_header *hdr = &pkt->hdr;
	struct ib_wc wc = {
		.opcode = hdr->kind == DCA_KIND_SEND ? IB_WC_RECV : IB_WC_RECV_RDMA_WITH_IMM,
		.byte_len = qp->resp.offset,
		.src_qp = qp->attr.dest_qpn,
	};

	if (hdr->flags & DCA_IMMEDIATE) {
		wc.wc_flags = IB_WC_WITH_IMM;
		wc.ex.imm_data = cpu_to_be32(hdr->immediate);
	} else if (hdr->flags & DCA_IETH) {
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = hdr->immediate;
	}
	if (hdr->flags & DCA_DETH)
		describe_datagram(qp, pkt, &wc);

	if (!dca_recv_wqe_complete(qp, &wc, hdr->solicited))
		return DCA_DONE;
	dca_blame(failure, DCA_CAUSE_CQ_OVERRUN);
	return DCA_BROKEN;
}

static int append(struct dca_qp *qp, const struct dca_buffer *data, u32 len,
		  struct dca_failure *failure)
{
	struct dca_responder *resp = &qp->resp;
	int err = dca_sgl_write(&qp->ibqp, &resp->recv_wqe->sgl, resp->offset, data, len, failure);

	if (!err)
		resp->offset += len;
	return err;
}

/* For IPv4 the 40 bytes are 20 zeros and the header, less any options. */
static int append_grh(struct dca_qp *qp, const struct dca_packet *pkt, struct dca_failure *failure)
{
	const struct iphdr *ip = pkt->ip;
	union rdma_network_hdr grh = {};
	struct dca_buffer data = dca_buffer_flat(&grh);

	if (ip->version == 4)
		grh.roce4grh = *ip;
	else
		memcpy(&grh, pkt->ip, sizeof(grh));
	return append(qp, &data, sizeof(grh), failure);
}

static enum dca_verdict execute_send(struct dca_qp *qp, const struct dca_packet *pkt,
				     struct dca_failure *failure)
{
	const struct dca_header *hdr = &pkt->hdr;
	const bool datagram = hdr->flags & DCA_DETH;
	struct dca_responder *resp = &qp->resp;
	enum dca_verdict verdict = fetch_recv_wqe(qp, hdr->length, failure);
	u64 total;

	if (verdict)
		return verdict;

	total = (u64)resp->offset + hdr->length + (datagram ? DCA_GRH_LEN : 0);
	if (total > min_t(u64, resp->recv_wqe->length, DCA_MAX_MESSAGE)) {
		dca_blame_amount(failure, DCA_CAUSE_RECEIVE_TOO_SMALL, total,
				 resp->recv_wqe->length);
		failure->status = IB_WC_LOC_LEN_ERR;
		return DCA_INVALID;
	}

	if ((datagram && append_grh(qp, pkt, failure)) ||
	    append(qp, &pkt->payload, hdr->length, failure)) {
		failure->status = IB_WC_LOC_PROT_ERR;
		return DCA_BROKEN;
	}

	if (hdr->flags & DCA_IETH &&
	    dca_mkey_invalidate(&qp->ibqp, hdr->immediate, true, failure)) {
		failure->remote_key = true;
		failure->status = IB_WC_REM_INV_REQ_ERR;
		return DCA_DENIED;
	}
	return hdr->flags & DCA_LAST ? deliver(qp, pkt, failure) : DCA_DONE;
}

static int check_qp_access(const struct dca_qp *qp, u32 access, struct dca_failure *failure)
{
	if (!(access & ~qp->attr.access))
		return 0;
	return dca_blame_amount(failure, DCA_CAUSE_QP_PERMISSION, access, qp->attr.access);
}

/* The key is checked for every packet: it may be taken away in the middle of a message. */
static enum dca_verdict execute_write(struct dca_qp *qp, const struct dca_packet *pkt,
				      struct dca_failure *failure)
{
	const struct dca_header *hdr = &pkt->hdr;
	struct dca_responder *resp = &qp->resp;
	const u64 total = (u64)resp->offset + hdr->length;
	enum dca_verdict verdict = DCA_DONE;
	struct dca_buffer to;
	struct dca_mr_ref ref;
	const struct dca_sgl target = { qp->ibqp.pd, &resp->target, &ref, 1 };

	if (hdr->flags & DCA_FIRST)
		resp->target = (struct rxe_sge){ hdr->va, hdr->dma_length, hdr->rkey };

	if (check_qp_access(qp, IB_ACCESS_REMOTE_WRITE, failure))
		return DCA_INVALID;
	if (hdr->flags & DCA_LAST ? total != resp->target.length : total >= resp->target.length) {
		dca_blame_amount(failure, DCA_CAUSE_BAD_LENGTH, total, resp->target.length);
		return DCA_INVALID;
	}
	if (dca_buffer_open(&to, &qp->ibqp, &target, resp->offset, hdr->length,
			    IB_ACCESS_REMOTE_WRITE, failure))
		return DCA_DENIED;

	if (hdr->flags & DCA_IMMEDIATE)
		verdict = fetch_recv_wqe(qp, 0, failure);
	if (!verdict) {
		dca_buffer_copy(&to, &pkt->payload, hdr->length);
		resp->offset = total;
	}
	dca_buffer_close(&to);

	return !verdict && hdr->flags & DCA_IMMEDIATE ? deliver(qp, pkt, failure) : verdict;
}

/* READs and atomics need an entry in the RDB. A READ's key is checked as it is answered. */
static enum dca_verdict admit_with_replay(struct dca_qp *qp, u32 access,
					  struct dca_failure *failure)
{
	if (check_qp_access(qp, access, failure))
		return DCA_INVALID;
	if (!qp->attr.max_dest_rd_atomic) {
		dca_blame(failure, DCA_CAUSE_NO_READ_DEPTH);
		return DCA_INVALID;
	}
	return dca_rdb_prepare(qp) ? DCA_NO_MEMORY : DCA_DONE;
}

static enum dca_verdict admit_read(struct dca_qp *qp, const struct dca_header *hdr,
				   struct dca_failure *failure)
{
	if (hdr->dma_length <= DCA_MAX_MESSAGE)
		return admit_with_replay(qp, IB_ACCESS_REMOTE_READ, failure);

	dca_blame_amount(failure, DCA_CAUSE_BAD_LENGTH, hdr->dma_length, DCA_MAX_MESSAGE);
	return DCA_INVALID;
}

static u64 apply_atomic(const struct dca_packet *pkt, u64 *word)
{
	struct dca_buffer to;
	u64 value = 0;

	switch (pkt->hdr.kind) {
	case DCA_KIND_COMPARE_SWAP:
		return cmpxchg64(word, pkt->hdr.compare, pkt->hdr.operand);
	case DCA_KIND_FETCH_ADD:
		return atomic64_fetch_add(pkt->hdr.operand, (atomic64_t *)word);
	default:
		to = dca_buffer_flat(&value);
		dca_buffer_copy(&to, &pkt->payload, sizeof(value));
		/* Whoever sees this word also sees the writes that came before it. */
		smp_store_release(word, value);
		return 0;
	}
}

static enum dca_verdict execute_on_word(struct dca_qp *qp, const struct dca_packet *pkt, u32 access,
					u64 *original, struct dca_failure *failure)
{
	const struct rxe_sge range = { pkt->hdr.va, sizeof(u64), pkt->hdr.rkey };
	u32 len = sizeof(u64);
	struct dca_mr_ref ref;
	bool aligned;
	u64 *word;

	if (dca_mkey_access(&qp->ibqp, qp->ibqp.pd, range, access, &ref, failure))
		return DCA_DENIED;
	if (dca_mr_ref_enter(&ref, 0, len, access, failure)) {
		dca_mr_ref_put(&ref);
		return DCA_DENIED;
	}

	/* A region's addresses need not be aligned as its memory is. */
	word = dca_mr_at(ref.mr, ref.start, &len);
	aligned = IS_ALIGNED(range.addr | (uintptr_t)word, sizeof(u64));
	if (dca_is_strict(ref.mr))
		dca_strict_write_begin(&ref);
	if (aligned)
		*original = apply_atomic(pkt, word);
	if (dca_is_strict(ref.mr))
		dca_strict_write_end(&ref, sizeof(u64));
	dca_mr_ref_put(&ref);
	if (aligned)
		return DCA_DONE;

	failure->addr = range.addr;
	dca_blame(failure, DCA_CAUSE_MISALIGNED);
	return DCA_INVALID;
}

static enum dca_verdict execute_atomic_write(struct dca_qp *qp, const struct dca_packet *pkt,
					     u64 *original, struct dca_failure *failure)
{
	if (check_qp_access(qp, IB_ACCESS_REMOTE_WRITE, failure))
		return DCA_INVALID;
	if (pkt->hdr.length == sizeof(u64))
		return execute_on_word(qp, pkt, IB_ACCESS_REMOTE_WRITE, original, failure);

	dca_blame_amount(failure, DCA_CAUSE_BAD_LENGTH, pkt->hdr.length, sizeof(u64));
	return DCA_INVALID;
}

/* No region is granted persistence, so all that a flush can ask for is visibility. */
static enum dca_verdict execute_flush(struct dca_qp *qp, const struct dca_header *hdr,
				      struct dca_failure *failure)
{
	const u32 access = (hdr->placement & IB_FLUSH_GLOBAL ? IB_ACCESS_FLUSH_GLOBAL : 0) |
			   (hdr->placement & IB_FLUSH_PERSISTENT ? IB_ACCESS_FLUSH_PERSISTENT : 0);
	const struct rxe_sge range = {
		hdr->va, hdr->selectivity == IB_FLUSH_RANGE ? hdr->dma_length : 0, hdr->rkey
	};
	struct dca_mr_ref ref;

	if (!access || hdr->selectivity > IB_FLUSH_MR) {
		dca_blame(failure, DCA_CAUSE_BAD_OPCODE);
		return DCA_INVALID;
	}
	if (check_qp_access(qp, access, failure))
		return DCA_INVALID;
	if (dca_mkey_access(&qp->ibqp, qp->ibqp.pd, range, access, &ref, failure))
		return DCA_DENIED;

	/* Earlier writes reach every observer before the response tells the peer so. */
	wmb();
	dca_mr_ref_put(&ref);
	return DCA_DONE;
}

static enum dca_verdict execute(struct dca_qp *qp, const struct dca_packet *pkt, u64 *original,
				struct dca_failure *failure)
{
	if (pkt->hdr.flags & DCA_FIRST)
		qp->resp.offset = 0;

	switch (pkt->hdr.kind) {
	case DCA_KIND_SEND:
		return execute_send(qp, pkt, failure);
	case DCA_KIND_WRITE:
		return execute_write(qp, pkt, failure);
	case DCA_KIND_READ:
		return admit_read(qp, &pkt->hdr, failure);
	case DCA_KIND_ATOMIC_WRITE:
		return execute_atomic_write(qp, pkt, original, failure);
	case DCA_KIND_FLUSH:
		return execute_flush(qp, &pkt->hdr, failure);
	default:
		return admit_with_replay(qp, IB_ACCESS_REMOTE_ATOMIC, failure) ?:
		       execute_on_word(qp, pkt, IB_ACCESS_REMOTE_ATOMIC, original, failure);
	}
}

/* An RC WRITE with immediate that is denied still consumes a receive, which reports the error. */
static void blame_receive(struct dca_qp *qp, const struct dca_header *hdr,
			  struct dca_failure *failure)
{
	struct dca_failure ignored = {};

	if (hdr->kind != DCA_KIND_WRITE || !(hdr->flags & DCA_IMMEDIATE) || !dca_qp_is_reliable(qp))
		return;

	fetch_recv_wqe(qp, 0, &ignored);
	if (qp->resp.recv_wqe)
		failure->status = IB_WC_LOC_ACCESS_ERR;
}

/* @pkt has missed a page. @verdict stands only if that cannot be had. */
static enum dca_verdict await_page(struct dca_qp *qp, const struct dca_packet *pkt,
				   enum dca_verdict verdict, struct dca_failure *failure)
{
	/* A datagram's sender has other peers, who must not wait for this one. */
	struct dca_qp *requester = dca_qp_is_datagram(qp) ? NULL : pkt->requester;
	int err = dca_responder_stall(qp, requester, pkt->hdr.psn, failure);

	if (err == -EFAULT)
		return verdict;

	*failure = (struct dca_failure){};
	if (!err && !requester)
		err = dca_backlog_add(qp, pkt, true);
	return err ? DCA_NO_MEMORY : DCA_STALLED;
}

/* For an atomic, which only RC has, @original gets the value that it found. */
enum dca_verdict dca_execute(struct dca_qp *qp, const struct dca_packet *pkt, u64 *original,
			     struct dca_failure *failure)
{
	enum dca_verdict verdict = dca_intercepting() ? dca_intercept_execute(qp, pkt, failure) : 0;

	lockdep_assert_held(&qp->resp.lock);

	if (!verdict)
		verdict = execute(qp, pkt, original, failure);
	if (unlikely(verdict) && failure->paging)
		verdict = await_page(qp, pkt, verdict, failure);
	if (unlikely(verdict == DCA_DENIED))
		blame_receive(qp, &pkt->hdr, failure);
	return verdict;
}
