// SPDX-License-Identifier: GPL-2.0
/*
 * Ring entries as records. They are decoded here and never handed out raw, since
 * a kernel user's hold pointers. Inline data is the program's, and is left out.
 */
#include "core/conceal.h"
#include "diag/dump_rings.h"
#include "wire/psn.h"

#define SLOT_FIELDS(N)                  \
	N(slot, 4, DEC, slot)           \
	N(pending, 1, BOOL, pending)

#define SGE_FIELDS(N, B)                                \
	N(addr, 8, HEX, dca_conceal(pool, sge.addr))    \
	N(length, 4, DEC, sge.length)                   \
	N(lkey, 4, HEX, sge.lkey)

#define SEND_FIELDS(N, B)                                           \
	N(qpn, 4, DEC, qp->ibqp.qp_num)                             \
	SLOT_FIELDS(N)                                              \
	N(wr_id, 8, DEC, dca_conceal(pool, wr->wr_id))              \
	N(opcode, 4, WR, wr->opcode)                                \
	N(flags, 4, SEND_FLAGS, wr->send_flags)                     \
	N(length, 4, DEC, wqe.dma.length)                           \
	N(remote_addr, 8, HEX, dca_conceal_foreign(pool, operands.addr)) \
	N(rkey, 4, HEX, operands.rkey)                              \
	N(immediate, 4, HEX, operands.immediate)                    \
	N(compare_add, 8, HEX, dca_conceal(pool, operands.compare_add)) \
	N(swap, 8, HEX, dca_conceal(pool, operands.swap_with))      \
	N(remote_qpn, 4, DEC, datagram ? wr->wr.ud.remote_qpn : 0)  \
	N(ah, 4, DEC, datagram ? wr->wr.ud.ah_num : 0)

#define RECEIVE_FIELDS(N)                               \
	SLOT_FIELDS(N)                                  \
	N(wr_id, 8, DEC, dca_conceal(pool, wqe.wr_id))  \
	N(length, 4, DEC, wqe.dma.length)

#define RECV_FIELDS(N, B) N(qpn, 4, DEC, ring->id) RECEIVE_FIELDS(N)
#define SHARED_FIELDS(N, B) N(srqn, 4, DEC, ring->id) RECEIVE_FIELDS(N)

#define CQE_FIELDS(N, B)                                    \
	N(cqn, 4, DEC, cq->num)                             \
	SLOT_FIELDS(N)                                      \
	N(wr_id, 8, DEC, dca_conceal(cq->pool, wc.wr_id))   \
	N(opcode, 4, WC, wc.opcode)                         \
	N(status, 4, STATUS, wc.status)                     \
	N(length, 4, DEC, wc.byte_len)                      \
	N(qpn, 4, DEC, wc.qp_num)                           \
	N(src_qpn, 4, DEC, wc.src_qp)

#define REPLAY_FIELDS(N, B)                                        \
	N(qpn, 4, DEC, qp->ibqp.qp_num)                            \
	SLOT_FIELDS(N)                                             \
	N(opcode, 1, KIND, replay.kind)                            \
	N(psn, 3, DEC, replay.psn & DCA_PSN_MASK)                  \
	N(packets, 4, DEC, replay.span)                            \
	N(addr, 8, HEX, dca_conceal(qp->pool, replay.va))          \
	N(length, 4, DEC, replay.length)                           \
	N(rkey, 4, HEX, replay.rkey)                               \
	N(original, 8, HEX, dca_conceal(qp->pool, replay.original))

DCA_DEFINE_LAYOUT(sge, SGE_FIELDS, NULL);
DCA_DEFINE_LAYOUT(send, SEND_FIELDS, &dca_sge_layout);
DCA_DEFINE_LAYOUT(recv, RECV_FIELDS, &dca_sge_layout);
DCA_DEFINE_LAYOUT(shared, SHARED_FIELDS, &dca_sge_layout);
DCA_DEFINE_LAYOUT(cqe, CQE_FIELDS, NULL);
DCA_DEFINE_LAYOUT(replay, REPLAY_FIELDS, NULL);

static bool is_pending(struct dca_ring_view view, u32 slot)
{
	return ((slot - view.consumer) & (view.slots - 1)) < view.pending;
}

/* Fills @count items at @buf, from the SGEs that start @offset bytes into a slot. */
static void fill_sges(void *buf, struct dca_ring *ring, u32 slot, u32 offset, u32 count)
{
	const struct dca_pool *pool = ring->mapping.pool;
	struct rxe_sge sge;

	for (; count; count--, offset += sizeof(sge), buf += dca_sge_layout.size) {
		dca_ring_read(ring, slot, offset, &sge, sizeof(sge));
		DCA_FILL(sge, SGE_FIELDS, buf);
	}
}

struct operands {
	u64 addr;
	u64 compare_add;
	u64 swap_with;
	u32 rkey;
	u32 immediate;
};

static struct operands operands_of(const struct rxe_send_wr *wr)
{
	const struct dca_flush_operands *flush = (const void *)&wr->wr;
	const u32 immediate = be32_to_cpu(wr->ex.imm_data);

	switch (wr->opcode) {
	case IB_WR_SEND_WITH_IMM:
		return (struct operands){ .immediate = immediate };
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return (struct operands){ .addr = wr->wr.rdma.remote_addr,
					  .rkey = wr->wr.rdma.rkey, .immediate = immediate };
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_READ:
	case IB_WR_ATOMIC_WRITE:
		return (struct operands){ .addr = wr->wr.rdma.remote_addr,
					  .rkey = wr->wr.rdma.rkey };
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return (struct operands){ wr->wr.atomic.remote_addr, wr->wr.atomic.compare_add,
					  wr->wr.atomic.swap, wr->wr.atomic.rkey };
	case IB_WR_FLUSH:
		return (struct operands){ .addr = flush->remote_addr, .rkey = flush->rkey };
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return (struct operands){ .rkey = wr->ex.invalidate_rkey };
	case IB_WR_BIND_MW:
		return (struct operands){ .addr = wr->wr.mw.addr, .rkey = wr->wr.mw.rkey };
	case IB_WR_REG_MR:
		return (struct operands){ .rkey = wr->wr.reg.key };
	default:
		return (struct operands){};
	}
}

static struct dca_ring_view view_sq(void *qp)
{
	return dca_view_ring(((struct dca_qp *)qp)->sq);
}

static bool stage_send(struct dca_stage *stage, void *object, u32 slot)
{
	struct dca_qp *qp = object;
	const bool datagram = dca_qp_is_datagram(qp);
	const struct dca_pool *pool = qp->pool;
	struct rxe_send_wqe wqe;
	const struct rxe_send_wr *wr = &wqe.wr;
	struct operands operands;
	u32 sges = 0;
	bool pending;
	void *buf;

	slot &= qp->sq->mask;
	dca_ring_read(qp->sq, slot, 0, &wqe, sizeof(wqe));
	operands = operands_of(wr);
	if (!(wr->send_flags & IB_SEND_INLINE) && wr->opcode != IB_WR_ATOMIC_WRITE)
		sges = min_t(u32, wqe.dma.num_sge, qp->max_send_sge);

	buf = dca_stage_record(stage, DCA_DUMP_SND_BUFF, &dca_send_layout, sges);
	fill_sges(buf + dca_send_layout.size, qp->sq, slot, sizeof(wqe), sges);
	pending = is_pending(dca_view_ring(qp->sq), slot);
	DCA_FILL(send, SEND_FIELDS, buf);
	return pending;
}

/* A shared receive's record is the same but for the name of its first field. */
static bool stage_receive(struct dca_stage *stage, enum dca_dump_resource resource,
			  struct dca_ring *ring, u32 max_sge, u32 slot)
{
	const struct dca_pool *pool = ring->mapping.pool;
	struct rxe_recv_wqe wqe;
	bool pending;
	void *buf;
	u32 sges;

	slot &= ring->mask;
	dca_ring_read(ring, slot, 0, &wqe, sizeof(wqe));
	sges = min(wqe.dma.num_sge, max_sge);

	buf = dca_stage_record(stage, resource, &dca_recv_layout, sges);
	fill_sges(buf + dca_recv_layout.size, ring, slot, sizeof(wqe), sges);
	pending = is_pending(dca_view_ring(ring), slot);
	DCA_FILL(recv, RECV_FIELDS, buf);
	return pending;
}

static struct dca_ring_view view_rq(void *qp)
{
	return dca_view_ring(((struct dca_qp *)qp)->rq);
}

static bool stage_recv(struct dca_stage *stage, void *object, u32 slot)
{
	struct dca_qp *qp = object;

	return qp->rq && stage_receive(stage, DCA_DUMP_RCV_BUFF, qp->rq, qp->max_recv_sge, slot);
}

static struct dca_ring_view view_srq(void *srq)
{
	return dca_view_srq(srq);
}

static bool stage_shared(struct dca_stage *stage, void *object, u32 slot)
{
	struct dca_srq *srq = object;
	bool pending;

	spin_lock_irq(&srq->lock);
	pending = stage_receive(stage, DCA_DUMP_SRQ_BUFF, srq->ring, srq->max_sge, slot);
	spin_unlock_irq(&srq->lock);
	return pending;
}

static struct dca_ring_view view_cq(void *object)
{
	struct dca_cq *cq = object;
	struct dca_ring_view view;

	spin_lock_irq(&cq->lock);
	view = dca_view_cq_locked(cq);
	spin_unlock_irq(&cq->lock);
	return view;
}

/* The QP of an entry that has been polled may be gone. */
static struct ib_uverbs_wc from_kernel_entry(const struct ib_wc *wc, bool pending)
{
	return (struct ib_uverbs_wc){
		.wr_id = wc->wr_id,
		.status = wc->status,
		.opcode = wc->opcode,
		.byte_len = wc->byte_len,
		.qp_num = pending ? wc->qp->qp_num : 0,
		.src_qp = wc->src_qp,
	};
}

static bool stage_completion(struct dca_stage *stage, void *object, u32 slot)
{
	struct dca_cq *cq = object;
	struct ib_uverbs_wc wc;
	struct ib_wc entry;
	bool pending;

	spin_lock_irq(&cq->lock);
	slot &= cq->ring->mask;
	pending = is_pending(dca_view_cq_locked(cq), slot);
	if (dca_pool_is_kernel(cq->pool)) {
		dca_ring_read(cq->ring, slot, 0, &entry, sizeof(entry));
		wc = from_kernel_entry(&entry, pending);
	} else {
		dca_ring_read(cq->ring, slot, 0, &wc, sizeof(wc));
	}
	spin_unlock_irq(&cq->lock);

	DCA_FILL(cqe, CQE_FIELDS, dca_stage_record(stage, DCA_DUMP_CQ_BUFF, &dca_cqe_layout, 0));
	return pending;
}

/* The oldest place is the next to be used. Those that hold a request count as pending. */
static struct dca_ring_view view_rdb(void *object)
{
	struct dca_qp *qp = object;
	struct dca_ring_view view = {};

	spin_lock_bh(&qp->resp.lock);
	if (qp->resp.rdb)
		view = (struct dca_ring_view){ qp->resp.rdb->size, qp->resp.rdb->next,
					  qp->resp.rdb->size };
	spin_unlock_bh(&qp->resp.lock);
	return view;
}

static bool stage_replay(struct dca_stage *stage, void *object, u32 slot)
{
	struct dca_replay replay = {};
	struct dca_qp *qp = object;
	bool pending;

	spin_lock_bh(&qp->resp.lock);
	if (qp->resp.rdb) {
		slot &= qp->resp.rdb->size - 1;
		replay = qp->resp.rdb->replay[slot];
	}
	spin_unlock_bh(&qp->resp.lock);

	pending = replay.kind;
	DCA_FILL(replay, REPLAY_FIELDS,
		 dca_stage_record(stage, DCA_DUMP_RDB, &dca_replay_layout, 0));
	return pending;
}

const struct dca_entry_ops dca_sq_entries = { view_sq, stage_send };
const struct dca_entry_ops dca_rq_entries = { view_rq, stage_recv };
const struct dca_entry_ops dca_srq_entries = { view_srq, stage_shared };
const struct dca_entry_ops dca_cq_entries = { view_cq, stage_completion };
const struct dca_entry_ops dca_rdb_entries = { view_rdb, stage_replay };
