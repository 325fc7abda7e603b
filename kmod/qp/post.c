// SPDX-License-Identifier: GPL-2.0
/*
 * Posting. A program writes its own rings and only rings a doorbell. For kernel
 * users we write the same format, so that one engine serves both. They may call
 * with interrupts off and their own locks held, so their work goes to a worker.
 */
#include "qp/ops.h"
#include "transport/engine.h"
#include "verbs/srq.h"

union send_slot {
	struct rxe_send_wqe wqe;
	u8 bytes[sizeof(struct rxe_send_wqe) + DCA_MAX_INLINE];
};

union recv_slot {
	struct rxe_recv_wqe wqe;
	u8 bytes[sizeof(struct rxe_recv_wqe) + DCA_MAX_SGE * sizeof(struct rxe_sge)];
};

static_assert(sizeof(struct ib_sge) == sizeof(struct rxe_sge));
static_assert(DCA_MAX_SGE * sizeof(struct rxe_sge) == DCA_MAX_INLINE);

/* Each of these two returns the bytes that it used after @dma, or an error. */
static int put_sges(struct rxe_dma_info *dma, const struct ib_sge *sge, u32 count, u32 max_sge)
{
	u32 i;

	if (count > max_sge)
		return -EINVAL;

	dma->num_sge = count;
	for (i = 0; i < count; i++) {
		memcpy(&dma->sge[i], &sge[i], sizeof(*sge));
		if (check_add_overflow(dma->length, sge[i].length, &dma->length) ||
		    dma->length > DCA_MAX_MESSAGE)
			return -EINVAL;
	}
	return count * sizeof(*sge);
}

static int put_inline(struct rxe_dma_info *dma, const struct ib_sge *sge, int count, u32 room)
{
	for (; count > 0; count--, sge++) {
		if (sge->length > room - dma->length)
			return -EINVAL;
		memcpy(dma->inline_data + dma->length, (void *)(uintptr_t)sge->addr, sge->length);
		dma->length += sge->length;
	}
	return round_up(dma->length, sizeof(u64));
}

/* Objects are named by number, so that no ring and no dump holds a pointer to one. */
static void put_operands(struct dca_qp *qp, struct rxe_send_wr *to, const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		if (dca_qp_is_datagram(qp)) {
			to->wr.ud.remote_qpn = ud_wr(wr)->remote_qpn;
			to->wr.ud.remote_qkey = ud_wr(wr)->remote_qkey;
			to->wr.ud.ah_num = dca_ah_num(ud_wr(wr)->ah);
		}
		break;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		to->wr.rdma.remote_addr = rdma_wr(wr)->remote_addr;
		to->wr.rdma.rkey = rdma_wr(wr)->rkey;
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		to->wr.atomic.remote_addr = atomic_wr(wr)->remote_addr;
		to->wr.atomic.compare_add = atomic_wr(wr)->compare_add;
		to->wr.atomic.swap = atomic_wr(wr)->swap;
		to->wr.atomic.rkey = atomic_wr(wr)->rkey;
		break;
	case IB_WR_REG_MR:
		to->wr.reg.key = reg_wr(wr)->key;
		to->wr.reg.access = reg_wr(wr)->access;
		break;
	default:
		break;
	}
}

/* What the provider refuses for a program, so that the post fails and the QP does not. */
static int check_send(const struct dca_qp *qp, const struct ib_send_wr *wr)
{
	/* ib_drain_sq() posts an RDMA WRITE to a QP of any type, only to have it flushed. */
	if (dca_qp_state(qp) == IB_QPS_ERR)
		return 0;
	if (!dca_opcode_is_offered(qp, wr->opcode))
		return -EINVAL;

	switch (wr->opcode) {
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		if (!IS_ALIGNED(atomic_wr(wr)->remote_addr, sizeof(u64)))
			return -EINVAL;
		fallthrough;
	case IB_WR_RDMA_READ:
		return wr->send_flags & IB_SEND_INLINE ? -EINVAL : 0;
	default:
		return 0;
	}
}

static int post_one_send(struct dca_qp *qp, const struct ib_send_wr *wr)
{
	union send_slot slot = {};
	struct rxe_send_wqe *wqe = &slot.wqe;
	int tail = check_send(qp, wr);

	if (tail)
		return tail;

	wqe->wr.wr_id = wr->wr_id;
	wqe->wr.opcode = wr->opcode;
	wqe->wr.send_flags = wr->send_flags;
	wqe->wr.ex.imm_data = wr->ex.imm_data;
	put_operands(qp, &wqe->wr, wr);

	if (wr->send_flags & IB_SEND_INLINE)
		tail = put_inline(&wqe->dma, wr->sg_list, wr->num_sge, qp->max_inline);
	else if (wr->opcode != IB_WR_REG_MR && wr->opcode != IB_WR_LOCAL_INV)
		tail = put_sges(&wqe->dma, wr->sg_list, wr->num_sge, qp->max_send_sge);
	return tail < 0 ? tail : dca_ring_push_locked(qp->sq, &slot, sizeof(*wqe) + tail);
}

static int doorbell(struct dca_qp *qp)
{
	if (dca_is_strict(qp) && dca_qp_state(qp) < IB_QPS_RTS)
		dca_strict_early_doorbell(qp);

	/* WQEs that were posted before RTS are in the ring already, and must not run later. */
	if (unlikely(dca_qp_state(qp) < IB_QPS_RTS) && dca_qp_discard(qp, qp->sq, IB_QPS_RTS))
		return -EINVAL;

	if (dca_is_strict(qp))
		dca_strict_doorbell(qp);
	dca_engine_doorbell(qp);
	return 0;
}

/*
 * Each post function sets *@bad_wr only if it fails, as RDS requires. It holds the ring's
 * lock over the whole chain, so that two threads' chains do not interleave.
 */
static int dca_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			 const struct ib_send_wr **bad_wr)
{
	struct dca_qp *qp = to_dca_qp(ibqp);
	unsigned long flags;
	int err = -EINVAL;

	if (!dca_pool_is_kernel(qp->pool)) {
		if (!wr)
			err = doorbell(qp);
	} else if (dca_qp_state(qp) >= IB_QPS_RTS) {
		spin_lock_irqsave(&qp->sq->lock, flags);
		for (err = 0; wr && !(err = post_one_send(qp, wr));)
			wr = wr->next;
		spin_unlock_irqrestore(&qp->sq->lock, flags);
		dca_engine_kick(qp);
	}

	if (err)
		*bad_wr = wr;
	return err;
}

static int post_one_recv(struct dca_ring *ring, u32 max_sge, const struct ib_recv_wr *wr)
{
	union recv_slot slot = {};
	int tail;

	slot.wqe.wr_id = wr->wr_id;
	tail = put_sges(&slot.wqe.dma, wr->sg_list, wr->num_sge, max_sge);
	return tail < 0 ? tail : dca_ring_push_locked(ring, &slot, sizeof(slot.wqe) + tail);
}

/* @ring is NULL if no receive may be posted now. */
static int post_receives(struct dca_ring *ring, u32 max_sge, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = -EINVAL;

	if (ring && dca_pool_is_kernel(ring->mapping.pool)) {
		spin_lock_irqsave(&ring->lock, flags);
		for (err = 0; wr && !(err = post_one_recv(ring, max_sge, wr));)
			wr = wr->next;
		spin_unlock_irqrestore(&ring->lock, flags);
	}

	if (err)
		*bad_wr = wr;
	return err;
}

static int dca_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	struct dca_qp *qp = to_dca_qp(ibqp);
	struct dca_ring *ring = dca_qp_state(qp) == IB_QPS_RESET ? NULL : qp->rq;
	int err;

	/* The ring's lock orders this against a flush: it sees our posts, or we see ERR. */
	err = post_receives(ring, qp->max_recv_sge, wr, bad_wr);
	if (dca_qp_state(qp) == IB_QPS_ERR)
		dca_engine_kick(qp);
	return err;
}

static int dca_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			     const struct ib_recv_wr **bad_wr)
{
	struct dca_srq *srq = to_dca_srq(ibsrq);
	unsigned long flags;
	int err;

	spin_lock_irqsave(&srq->lock, flags);
	err = post_receives(srq->moved ? NULL : srq->ring, srq->max_sge, wr, bad_wr);
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

const struct ib_device_ops dca_post_ops = {
	.post_send = dca_post_send,
	.post_recv = dca_post_recv,
	.post_srq_recv = dca_post_srq_recv,
};
