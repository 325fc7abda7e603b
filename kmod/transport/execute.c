// SPDX-License-Identifier: GPL-2.0
/*
 * Carrying out a request that is in sequence. Until a verdict is DCA_DONE the
 * responder's place does not move, so the same packet may come again.
 */
#include <linux/if_vlan.h>
#include <linux/ip.h>

#include "diag/trace.h"
#include "transport/engine.h"
#include "verbs/srq.h"

/* Makes sure of a receive in resp.receive. The memory comes first: a receive cannot go back. */
static enum dca_verdict take_receive(struct dca_qp *qp, struct dca_fault *fault)
{
	const size_t size = dca_recv_wqe_size(qp->max_recv_sge);
	struct dca_srq *srq = qp->rq ? NULL : to_dca_srq(qp->ibqp.srq);
	struct dca_receive *receive;
	u32 num_sge;
	int index;

	if (qp->resp.receive)
		return DCA_DONE;

	receive = kmalloc(offsetof(struct dca_receive, wqe) + size +
				  qp->max_recv_sge * sizeof(struct dca_pin),
			  GFP_ATOMIC | __GFP_NOWARN);
	if (!receive)
		return DCA_NO_MEMORY;

	index = srq ? dca_srq_pop(srq, &receive->wqe) : dca_ring_pop(qp->rq, &receive->wqe, size);
	if (index < 0) {
		kfree(receive);
		return DCA_NOT_READY;
	}

	num_sge = receive->wqe.dma.num_sge;
	receive->sgl.pd = srq ? srq->ibsrq.pd : qp->ibqp.pd;
	receive->sgl.sge = receive->wqe.dma.sge;
	receive->sgl.pin = (void *)&receive->wqe + size;
	receive->sgl.count = min_t(u32, num_sge, qp->max_recv_sge);
	receive->length = dca_sgl_length(&receive->sgl);
	qp->resp.receive = receive;
	qp->resp.total++;

	if (srq)
		trace_dca_srq_wqe(qp, srq->handle->num, receive, index);
	else
		trace_dca_rq_wqe(qp, receive, index);

	if (num_sge <= qp->max_recv_sge)
		return DCA_DONE;
	dca_blame_amount(fault, DCA_CAUSE_BAD_SGE_COUNT, num_sge, qp->max_recv_sge);
	fault->status = IB_WC_LOC_QP_OP_ERR;
	return DCA_BROKEN;
}

/* Completes the receive in use with @wc, and frees it. */
int dca_receive_complete(struct dca_qp *qp, struct ib_wc *wc, bool solicited)
{
	wc->wr_id = qp->resp.receive->wqe.wr_id;
	wc->opcode |= IB_WC_RECV;
	kfree(qp->resp.receive);
	qp->resp.receive = NULL;
	return dca_engine_complete(qp, qp->ibqp.recv_cq, wc, solicited);
}

/* What the CM needs to find the GID that a datagram came to, and the way back. */
static void describe_datagram(struct dca_qp *qp, const struct dca_packet *pkt, struct ib_wc *wc)
{
	struct net_device *netdev = dev_get_by_index_rcu(dca_qp_dev(qp)->net, pkt->ifindex);
	const struct iphdr *ip = pkt->ip;

	wc->src_qp = pkt->hdr.src_qpn;
	wc->wc_flags |= IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = ip->version == 4 ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6;
	if (netdev && is_vlan_dev(netdev)) {
		wc->wc_flags |= IB_WC_WITH_VLAN;
		wc->vlan_id = vlan_dev_vlan_id(netdev);
	}
}

static enum dca_verdict deliver(struct dca_qp *qp, const struct dca_packet *pkt,
				struct dca_fault *fault)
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

	if (!dca_receive_complete(qp, &wc, hdr->solicited))
		return DCA_DONE;
	dca_blame(fault, DCA_CAUSE_CQ_OVERRUN);
	return DCA_BROKEN;
}

static int append(struct dca_qp *qp, const struct dca_buffer *data, u32 len,
		  struct dca_fault *fault)
{
	struct dca_responder *resp = &qp->resp;
	int err = dca_sgl_write(qp, &resp->receive->sgl, resp->offset, data, len, fault);

	resp->offset += len;
	return err;
}

/* For IPv4 the 40 bytes are 20 zeros and the header, less any options. */
static int append_grh(struct dca_qp *qp, const struct dca_packet *pkt, struct dca_fault *fault)
{
	const struct iphdr *ip = pkt->ip;
	union rdma_network_hdr grh = {};
	struct dca_buffer data = dca_buffer_flat(&grh);

	if (ip->version == 4)
		grh.roce4grh = *ip;
	else
		memcpy(&grh, pkt->ip, sizeof(grh));
	return append(qp, &data, sizeof(grh), fault);
}

static enum dca_verdict execute_send(struct dca_qp *qp, const struct dca_packet *pkt,
				     struct dca_fault *fault)
{
	const struct dca_header *hdr = &pkt->hdr;
	const bool datagram = hdr->flags & DCA_DETH;
	struct dca_responder *resp = &qp->resp;
	enum dca_verdict verdict = take_receive(qp, fault);
	u64 total;

	if (verdict)
		return verdict;

	total = (u64)resp->offset + hdr->length + (datagram ? DCA_GRH_LEN : 0);
	if (total > min_t(u64, resp->receive->length, DCA_MAX_MESSAGE)) {
		dca_blame_amount(fault, DCA_CAUSE_RECEIVE_TOO_SMALL, total, resp->receive->length);
		fault->status = IB_WC_LOC_LEN_ERR;
		return DCA_INVALID;
	}

	if ((datagram && append_grh(qp, pkt, fault)) ||
	    append(qp, &pkt->payload, hdr->length, fault)) {
		fault->status = IB_WC_LOC_PROT_ERR;
		return DCA_BROKEN;
	}

	if (hdr->flags & DCA_IETH && dca_key_invalidate(qp, hdr->immediate, fault)) {
		fault->remote_key = true;
		fault->status = IB_WC_REM_INV_REQ_ERR;
		return DCA_INVALID;
	}
	return hdr->flags & DCA_LAST ? deliver(qp, pkt, fault) : DCA_DONE;
}

static int check_qp_access(const struct dca_qp *qp, u32 access, struct dca_fault *fault)
{
	if (!(access & ~qp->attr.access))
		return 0;
	return dca_blame_amount(fault, DCA_CAUSE_QP_PERMISSION, access, qp->attr.access);
}

/* The key is checked for every packet: it may be taken away in the middle of a message. */
static enum dca_verdict execute_write(struct dca_qp *qp, const struct dca_packet *pkt,
				      struct dca_fault *fault)
{
	const struct dca_header *hdr = &pkt->hdr;
	struct dca_responder *resp = &qp->resp;
	const u64 total = (u64)resp->offset + hdr->length;
	enum dca_verdict verdict = DCA_DONE;
	struct dca_buffer to;
	struct dca_pin pin;
	const struct dca_sgl target = { qp->ibqp.pd, &resp->target, &pin, 1 };

	if (hdr->flags & DCA_FIRST)
		resp->target = (struct rxe_sge){ hdr->va, hdr->dma_length, hdr->rkey };

	if (check_qp_access(qp, IB_ACCESS_REMOTE_WRITE, fault))
		return DCA_INVALID;
	if (hdr->flags & DCA_LAST ? total != resp->target.length : total >= resp->target.length) {
		dca_blame_amount(fault, DCA_CAUSE_BAD_LENGTH, total, resp->target.length);
		return DCA_INVALID;
	}
	if (dca_buffer_open(&to, qp, &target, resp->offset, hdr->length, IB_ACCESS_REMOTE_WRITE,
			    fault))
		return DCA_DENIED;

	if (hdr->flags & DCA_IMMEDIATE)
		verdict = take_receive(qp, fault);
	if (!verdict) {
		dca_buffer_copy(&to, &pkt->payload, hdr->length);
		resp->offset = total;
	}
	dca_buffer_close(&to);

	return !verdict && hdr->flags & DCA_IMMEDIATE ? deliver(qp, pkt, fault) : verdict;
}

/* Reads and atomics need a place in the RDB. A read's key is checked as it is answered. */
static enum dca_verdict admit_with_replay(struct dca_qp *qp, u32 access, struct dca_fault *fault)
{
	if (check_qp_access(qp, access, fault))
		return DCA_INVALID;
	if (!qp->attr.max_dest_rd_atomic) {
		dca_blame(fault, DCA_CAUSE_NO_READ_DEPTH);
		return DCA_INVALID;
	}
	return dca_rdb_prepare(qp) ? DCA_NO_MEMORY : DCA_DONE;
}

static enum dca_verdict admit_read(struct dca_qp *qp, const struct dca_header *hdr,
				   struct dca_fault *fault)
{
	if (hdr->dma_length <= DCA_MAX_MESSAGE)
		return admit_with_replay(qp, IB_ACCESS_REMOTE_READ, fault);

	dca_blame_amount(fault, DCA_CAUSE_BAD_LENGTH, hdr->dma_length, DCA_MAX_MESSAGE);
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
					u64 *original, struct dca_fault *fault)
{
	const struct rxe_sge range = { pkt->hdr.va, sizeof(u64), pkt->hdr.rkey };
	u32 len = sizeof(u64);
	struct dca_pin pin;
	bool aligned;
	u64 *word;

	if (dca_key_pin(qp, qp->ibqp.pd, &range, access, &pin, fault))
		return DCA_DENIED;

	/* A region's addresses need not be aligned as its memory is. */
	word = dca_mr_at(pin.mr, pin.start, &len);
	aligned = IS_ALIGNED(range.addr | (uintptr_t)word, sizeof(u64));
	if (aligned)
		*original = apply_atomic(pkt, word);
	dca_unpin(&pin);
	if (aligned)
		return DCA_DONE;

	fault->addr = range.addr;
	dca_blame(fault, DCA_CAUSE_MISALIGNED);
	return DCA_INVALID;
}

static enum dca_verdict execute_atomic_write(struct dca_qp *qp, const struct dca_packet *pkt,
					     u64 *original, struct dca_fault *fault)
{
	if (check_qp_access(qp, IB_ACCESS_REMOTE_WRITE, fault))
		return DCA_INVALID;
	if (pkt->hdr.length == sizeof(u64))
		return execute_on_word(qp, pkt, IB_ACCESS_REMOTE_WRITE, original, fault);

	dca_blame_amount(fault, DCA_CAUSE_BAD_LENGTH, pkt->hdr.length, sizeof(u64));
	return DCA_INVALID;
}

/* No region is granted persistence, so all that a flush can ask for is visibility. */
static enum dca_verdict execute_flush(struct dca_qp *qp, const struct dca_header *hdr,
				      struct dca_fault *fault)
{
	const u32 access = (hdr->placement & IB_FLUSH_GLOBAL ? IB_ACCESS_FLUSH_GLOBAL : 0) |
			   (hdr->placement & IB_FLUSH_PERSISTENT ? IB_ACCESS_FLUSH_PERSISTENT : 0);
	const struct rxe_sge range = {
		hdr->va, hdr->selectivity == IB_FLUSH_RANGE ? hdr->dma_length : 0, hdr->rkey
	};
	struct dca_pin pin;

	if (!access || hdr->selectivity > IB_FLUSH_MR) {
		dca_blame(fault, DCA_CAUSE_BAD_OPCODE);
		return DCA_INVALID;
	}
	if (check_qp_access(qp, access, fault))
		return DCA_INVALID;
	if (dca_key_pin(qp, qp->ibqp.pd, &range, access, &pin, fault))
		return DCA_DENIED;

	/* Earlier writes reach every observer before the response tells the peer so. */
	wmb();
	dca_unpin(&pin);
	return DCA_DONE;
}

/* For an atomic, which only RC has, @original gets the value that it found. */
enum dca_verdict dca_execute(struct dca_qp *qp, const struct dca_packet *pkt, u64 *original,
			     struct dca_fault *fault)
{
	const enum dca_verdict injected = dca_injecting() ? dca_inject_verdict(qp, pkt, fault) : 0;

	if (injected)
		return injected;
	if (pkt->hdr.flags & DCA_FIRST)
		qp->resp.offset = 0;

	switch (pkt->hdr.kind) {
	case DCA_KIND_SEND:
		return execute_send(qp, pkt, fault);
	case DCA_KIND_WRITE:
		return execute_write(qp, pkt, fault);
	case DCA_KIND_READ:
		return admit_read(qp, &pkt->hdr, fault);
	case DCA_KIND_ATOMIC_WRITE:
		return execute_atomic_write(qp, pkt, original, fault);
	case DCA_KIND_FLUSH:
		return execute_flush(qp, &pkt->hdr, fault);
	default:
		return admit_with_replay(qp, IB_ACCESS_REMOTE_ATOMIC, fault) ?:
		       execute_on_word(qp, pkt, IB_ACCESS_REMOTE_ATOMIC, original, fault);
	}
}
