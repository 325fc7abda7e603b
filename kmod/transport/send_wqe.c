// SPDX-License-Identifier: GPL-2.0
#include <linux/nospec.h>
#include <linux/sched/mm.h>

#include "base/trace.h"
#include "core/port.h"
#include "transport/copies.h"
#include "transport/engine.h"
#include "transport/send_wqe.h"

#define SERVICE_BIT(service) BIT((service) >> 5)
#define RC SERVICE_BIT(DCA_SERVICE_RC)
#define UC SERVICE_BIT(DCA_SERVICE_UC)
#define UD SERVICE_BIT(DCA_SERVICE_UD)

/* The provider passes any opcode through. What is not here is refused. */
static const struct dca_operation operations[] = {
	[IB_WR_SEND] = { RC | UC | UD, DCA_KIND_SEND, 0, 0, IB_WC_SEND },
	[IB_WR_SEND_WITH_IMM] = { RC | UC | UD, DCA_KIND_SEND, DCA_IMMEDIATE, 0, IB_WC_SEND },
	[IB_WR_SEND_WITH_INV] = { RC, DCA_KIND_SEND, DCA_IETH, 0, IB_WC_SEND },
	[IB_WR_RDMA_WRITE] = { RC | UC, DCA_KIND_WRITE, 0, 0, IB_WC_RDMA_WRITE },
	[IB_WR_RDMA_WRITE_WITH_IMM] = { RC | UC, DCA_KIND_WRITE, DCA_IMMEDIATE, 0,
					IB_WC_RDMA_WRITE },
	[IB_WR_RDMA_READ] = { RC, DCA_KIND_READ, 0, DCA_KIND_READ_RESPONSE, IB_WC_RDMA_READ },
	[IB_WR_ATOMIC_CMP_AND_SWP] = { RC, DCA_KIND_COMPARE_SWAP, 0, DCA_KIND_ATOMIC_ACK,
				       IB_WC_COMP_SWAP },
	[IB_WR_ATOMIC_FETCH_AND_ADD] = { RC, DCA_KIND_FETCH_ADD, 0, DCA_KIND_ATOMIC_ACK,
					 IB_WC_FETCH_ADD },
	[IB_WR_ATOMIC_WRITE] = { RC, DCA_KIND_ATOMIC_WRITE, 0, DCA_KIND_READ_RESPONSE,
				 IB_WC_ATOMIC_WRITE },
	[IB_WR_FLUSH] = { RC, DCA_KIND_FLUSH, 0, DCA_KIND_READ_RESPONSE, IB_WC_FLUSH },
	[IB_WR_LOCAL_INV] = { RC | UC, .wc_opcode = IB_WC_LOCAL_INV },
	[IB_WR_BIND_MW] = { RC | UC, .wc_opcode = IB_WC_BIND_MW },
	[IB_WR_REG_MR] = { RC | UC, .wc_opcode = IB_WC_REG_MR },
};

static const struct dca_operation no_operation;

static const struct dca_operation *operation_of(u32 opcode)
{
	if (opcode >= ARRAY_SIZE(operations))
		return &no_operation;
	return &operations[array_index_nospec(opcode, ARRAY_SIZE(operations))];
}

const char *dca_opcode_name(u32 opcode)
{
#define OPCODE_NAME(prefix, name) [prefix##name] = #name,
	static const char *const names[] = { DCA_WR_WORDS(OPCODE_NAME) };

	return opcode < ARRAY_SIZE(names) && names[opcode] ? names[opcode] : "request";
}

enum ib_wc_opcode dca_wc_opcode(u32 opcode)
{
	return operation_of(opcode)->wc_opcode;
}

/* As on rxe and Mellanox cards, the sender's completion also tells of immediate data. */
int dca_wc_flags(u32 opcode)
{
	return operation_of(opcode)->trailer == DCA_IMMEDIATE ? IB_WC_WITH_IMM : 0;
}

/* Whether @qp's service has the operation, and its owner may use it. */
static __always_inline bool is_offered(const struct dca_qp *qp, const struct dca_operation *op)
{
	return op->services & SERVICE_BIT(dca_qp_service(qp)) &&
	       (op->wc_opcode != IB_WC_REG_MR || dca_pool_is_kernel(qp->pool)) &&
	       (op->response != DCA_KIND_ATOMIC_ACK || qp->pool->caps.atomics);
}

bool dca_opcode_is_offered(const struct dca_qp *qp, u32 opcode)
{
	return is_offered(qp, operation_of(opcode));
}

/* Every slot has room for one SGE, and most requests need no more. */
union head {
	struct rxe_send_wqe raw;
	u8 bytes[sizeof(struct rxe_send_wqe) + sizeof(struct rxe_sge)];
};

static_assert(sizeof(struct dca_send_wqe) + sizeof(struct rxe_sge) + sizeof(struct dca_mr_ref) <=
	      DCA_SMALL_COPY);

/* How much of a slot follows its fixed part, and as what. */
struct tail {
	u32 sges;
	u32 inline_bytes;
	bool is_inline;
};

static int refuse(struct dca_failure *failure, enum ib_wc_status status, enum dca_cause cause,
		  u64 wanted, u64 granted)
{
	failure->status = status;
	return dca_blame_amount(failure, cause, wanted, granted);
}

static __always_inline int check_opcode(struct dca_qp *qp, const struct rxe_send_wqe *raw,
					const struct dca_operation *op, struct dca_failure *failure)
{
	if (!is_offered(qp, op))
		return refuse(failure, IB_WC_LOC_QP_OP_ERR, DCA_CAUSE_BAD_OPCODE, raw->wr.opcode,
			      0);
	if (op->response && op->kind != DCA_KIND_FLUSH && !qp->attr.max_rd_atomic)
		return refuse(failure, IB_WC_LOC_QP_OP_ERR, DCA_CAUSE_NO_READ_DEPTH, 0, 0);
	return 0;
}

static __always_inline int measure_tail(struct dca_qp *qp, const struct rxe_send_wqe *raw,
					const struct dca_operation *op, struct tail *tail,
					struct dca_failure *failure)
{
	const bool flagged = raw->wr.send_flags & IB_SEND_INLINE;

	switch (op->kind) {
	case DCA_KIND_NONE:
	case DCA_KIND_FLUSH:
		return 0;
	case DCA_KIND_ATOMIC_WRITE:
		tail->is_inline = true;
		break;
	case DCA_KIND_SEND:
	case DCA_KIND_WRITE:
		/* ibv_wr_set_inline_data() sets no flag, but leaves a length with no SGE. */
		tail->is_inline = flagged || !raw->dma.num_sge;
		break;
	default:
		/* The provider has written data over the SGEs. */
		if (flagged)
			return refuse(failure, IB_WC_LOC_QP_OP_ERR, DCA_CAUSE_BAD_OPCODE,
				      raw->wr.opcode, 0);
	}

	if (tail->is_inline && raw->dma.length > qp->max_inline)
		return refuse(failure, IB_WC_LOC_LEN_ERR, DCA_CAUSE_BAD_LENGTH, raw->dma.length,
			      qp->max_inline);
	if (!tail->is_inline && raw->dma.num_sge > qp->max_send_sge)
		return refuse(failure, IB_WC_LOC_QP_OP_ERR, DCA_CAUSE_BAD_SGE_COUNT,
			      raw->dma.num_sge, qp->max_send_sge);

	if (tail->is_inline)
		tail->inline_bytes = raw->dma.length;
	else
		tail->sges = raw->dma.num_sge;
	return 0;
}

/* The provider's dma.length can be wrong for a scatter list, so that is summed. */
static __always_inline int set_length(struct dca_qp *qp, struct dca_send_wqe *wqe, u32 stated,
				      struct dca_failure *failure)
{
	u64 length = wqe->is_inline ? stated : dca_sgl_length(&wqe->sgl);
	u64 least = 0, most = DCA_MAX_MESSAGE;

	switch (wqe->op->kind) {
	case DCA_KIND_COMPARE_SWAP:
	case DCA_KIND_FETCH_ADD:
		length = min_t(u64, length, sizeof(u64));
		fallthrough;
	case DCA_KIND_ATOMIC_WRITE:
		least = sizeof(u64);
		most = sizeof(u64);
		break;
	case DCA_KIND_FLUSH:
		length = stated;
		most = U32_MAX;
		break;
	default:
		if (dca_qp_is_datagram(qp))
			most = ib_mtu_enum_to_int(dca_port_mtu(dca_qp_dev(qp)));
	}

	if (length < least || length > most)
		return refuse(failure, IB_WC_LOC_LEN_ERR, DCA_CAUSE_BAD_LENGTH, length, most);
	wqe->length = length;
	return 0;
}

/*
 * Copies that queue up are charged to the process. The oldest is not, so that a QP can
 * move in a full cgroup, and local traffic, which has no other, pays nothing.
 */
static __always_inline struct dca_send_wqe *wqe_alloc(struct dca_qp *qp, u32 nth, size_t data_size)
{
	struct dca_send_wqe *wqe;
	struct mem_cgroup *memcg;

	if (!nth && qp->reserve)
		return qp->reserve->send_wqe;
	if (!nth)
		return dca_copy_alloc(DCA_COPY_SEND, sizeof(*wqe) + data_size);

	memcg = set_active_memcg(qp->pool->memcg);
	wqe = kmalloc(sizeof(*wqe) + data_size, GFP_NOWAIT | __GFP_NOWARN | qp->pool->gfp);
	set_active_memcg(memcg);
	return wqe;
}

/**
 * dca_send_wqe_read() - copy and check a request in the send ring
 * @qp: the QP
 * @nth: how many pending requests come before it
 * @slot: where it was found
 * @failure: if its status is set, the request is bad and good only for completing
 *
 * Return: the request, for dca_qp_free(); NULL if there is none; or -ENOMEM.
 */
__always_inline struct dca_send_wqe *dca_send_wqe_read(struct dca_qp *qp, u32 nth,
						       struct dca_ring_slot *slot,
						       struct dca_failure *failure)
{
	const struct dca_operation *op;
	struct dca_send_wqe *wqe;
	struct tail tail = {};
	size_t tail_size;
	union head head;
	const struct rxe_send_wqe *raw = &head.raw;
	int err;

	lockdep_assert_held(&qp->req.lock);

	*slot = dca_ring_peek(qp->sq, nth, &head, sizeof(head));
	if (!slot->left)
		return NULL;

	op = operation_of(raw->wr.opcode);
	err = check_opcode(qp, raw, op, failure) ?: measure_tail(qp, raw, op, &tail, failure);

	tail_size = round_up(tail.inline_bytes, sizeof(u64)) + tail.sges * sizeof(struct rxe_sge);
	tail_size = max(tail_size, sizeof(head) - sizeof(*raw));
	wqe = wqe_alloc(qp, nth, tail_size + tail.sges * sizeof(struct dca_mr_ref));
	if (!wqe)
		return ERR_PTR(-ENOMEM);

	wqe->op = op;
	wqe->wr = raw->wr;
	wqe->length = 0;
	wqe->status = IB_WC_SUCCESS;
	wqe->started = false;
	wqe->is_inline = tail.is_inline;
	wqe->recyclable = !nth && !qp->reserve;
	wqe->sgl.pd = qp->ibqp.pd;
	wqe->sgl.sge = (void *)wqe->data;
	wqe->sgl.ref = (void *)wqe->data + tail_size;
	wqe->sgl.count = tail.sges;
	if (tail_size > sizeof(head) - sizeof(*raw))
		dca_ring_read(qp->sq, slot->index, sizeof(*raw), wqe->data, tail_size);
	else
		memcpy(wqe->data, head.bytes + sizeof(*raw), sizeof(head) - sizeof(*raw));

	if (err || set_length(qp, wqe, raw->dma.length, failure))
		wqe->op = &no_operation;
	return wqe;
}

static const struct dca_flush_operands *flush_operands(const struct dca_send_wqe *wqe)
{
	return (const void *)&wqe->wr.wr;
}

/* The peer's memory that the request names; zeros if it names none. */
__always_inline void dca_send_wqe_target(const struct dca_send_wqe *wqe, u64 *addr, u32 *rkey)
{
	const struct rxe_send_wr *wr = &wqe->wr;

	switch (wqe->op->kind) {
	case DCA_KIND_WRITE:
	case DCA_KIND_READ:
	case DCA_KIND_ATOMIC_WRITE:
		*addr = wr->wr.rdma.remote_addr;
		*rkey = wr->wr.rdma.rkey;
		break;
	case DCA_KIND_COMPARE_SWAP:
	case DCA_KIND_FETCH_ADD:
		*addr = wr->wr.atomic.remote_addr;
		*rkey = wr->wr.atomic.rkey;
		break;
	case DCA_KIND_FLUSH:
		*addr = flush_operands(wqe)->remote_addr;
		*rkey = flush_operands(wqe)->rkey;
		break;
	default:
		*addr = 0;
		*rkey = 0;
	}
}

/* Fills in the operands of the packet, its opcode chosen, that starts @offset bytes in. */
__always_inline void dca_send_wqe_fill(const struct dca_send_wqe *wqe, struct dca_header *hdr,
				       u32 offset)
{
	const struct rxe_send_wr *wr = &wqe->wr;

	dca_send_wqe_target(wqe, &hdr->va, &hdr->rkey);
	hdr->va += offset;
	hdr->dma_length = wqe->length - offset;

	if (hdr->kind == DCA_KIND_COMPARE_SWAP) {
		hdr->operand = wr->wr.atomic.swap;
		hdr->compare = wr->wr.atomic.compare_add;
	} else if (hdr->kind == DCA_KIND_FETCH_ADD) {
		hdr->operand = wr->wr.atomic.compare_add;
	} else if (hdr->kind == DCA_KIND_FLUSH) {
		hdr->placement = flush_operands(wqe)->placement & 0xf;
		hdr->selectivity = flush_operands(wqe)->selectivity & 3;
	}

	if (hdr->flags & DCA_IMMEDIATE)
		hdr->immediate = be32_to_cpu(wr->ex.imm_data);
	else if (hdr->flags & DCA_IETH)
		hdr->immediate = wr->ex.invalidate_rkey;

	/* Only a packet that consumes a receive can ask for an event. */
	hdr->solicited = wr->send_flags & IB_SEND_SOLICITED && hdr->flags & DCA_LAST &&
			 (hdr->kind == DCA_KIND_SEND || hdr->flags & DCA_IMMEDIATE);
}
