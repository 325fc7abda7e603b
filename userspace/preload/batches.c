// SPDX-License-Identifier: GPL-2.0
/*
 * The ibv_wr_*() calls, in strict mode. The provider refuses a batch whole, and none of it
 * reaches the module, so this keeps what a finding needs.
 */
#include <errno.h>

#include "preload.h"

/* A thread may be building for several QPs at once. */
#define OPEN_BATCHES 4

/* Of the requests since ibv_wr_start(): the last, and those with most SGEs and inline bytes. */
struct batch {
	uint32_t count;
	struct dca_abi_call last;
	struct dca_abi_call widest;
	struct dca_abi_call longest;
};

static THREAD_LOCAL struct batch batches[OPEN_BATCHES];
static struct ibv_qp_ex provider;

static struct batch *batch_of(const struct ibv_qp_ex *qp)
{
	return &batches[qp->qp_base.qp_num % OPEN_BATCHES];
}

static void wr_start(struct ibv_qp_ex *qp)
{
	pthread_mutex_lock(&qp->qp_base.mutex);
	*batch_of(qp) = (struct batch){};
	provider.wr_start(qp);
}

static void add_request(const struct ibv_qp_ex *qp, enum ibv_wr_opcode opcode)
{
	struct batch *batch = batch_of(qp);

	note_opcode(opcode);
	batch->count++;
	batch->last = (struct dca_abi_call){ .wr_id = qp->wr_id, .opcode = opcode };
}

#define LIST(...) __VA_ARGS__
#define BUILDERS(X)										\
	X(wr_send, SEND, (), ())								\
	X(wr_send_imm, SEND_WITH_IMM, (, __be32 imm), (, imm))					\
	X(wr_send_inv, SEND_WITH_INV, (, uint32_t key), (, key))				\
	X(wr_local_inv, LOCAL_INV, (, uint32_t key), (, key))					\
	X(wr_rdma_read, RDMA_READ, (, uint32_t key, uint64_t at), (, key, at))			\
	X(wr_rdma_write, RDMA_WRITE, (, uint32_t key, uint64_t at), (, key, at))		\
	X(wr_rdma_write_imm, RDMA_WRITE_WITH_IMM, (, uint32_t key, uint64_t at, __be32 imm),	\
	  (, key, at, imm))									\
	X(wr_atomic_fetch_add, ATOMIC_FETCH_AND_ADD, (, uint32_t key, uint64_t at, uint64_t add), \
	  (, key, at, add))									\
	X(wr_atomic_cmp_swp, ATOMIC_CMP_AND_SWP,						\
	  (, uint32_t key, uint64_t at, uint64_t compare, uint64_t swap),			\
	  (, key, at, compare, swap))								\
	X(wr_bind_mw, BIND_MW,									\
	  (, struct ibv_mw *mw, uint32_t key, const struct ibv_mw_bind_info *info),		\
	  (, mw, key, info))

#define DEFINE_BUILDER(name, opcode, parameters, arguments)		\
	static void name(struct ibv_qp_ex *qp LIST parameters)		\
	{								\
		add_request(qp, IBV_WR_##opcode);			\
		provider.name(qp LIST arguments);			\
	}

BUILDERS(DEFINE_BUILDER)

static void wr_set_sge_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *list)
{
	struct batch *batch = batch_of(qp);

	batch->last.num_sge = count;
	if (count > batch->widest.num_sge)
		batch->widest = batch->last;
	provider.wr_set_sge_list(qp, count, list);
}

static void add_inline_data(const struct ibv_qp_ex *qp, const void *data, size_t length)
{
	struct batch *batch = batch_of(qp);

	batch->last.value += length;
	if (batch->last.value > batch->longest.value)
		batch->longest = batch->last;
	if (process_has_read())
		tell(attachment_of(qp->qp_base.context), DCA_ABI_INLINE,
		     &(struct dca_abi_call){ .wr_id = batch->last.wr_id,
					     .sges = (uintptr_t)data,
					     .site = call_site(attachment_of(qp->qp_base.context)),
					     .qpn = qp->qp_base.qp_num,
					     .opcode = batch->last.opcode,
					     .value = length });
}

static void wr_set_inline_data(struct ibv_qp_ex *qp, void *data, size_t length)
{
	add_inline_data(qp, data, length);
	provider.wr_set_inline_data(qp, data, length);
}

static void wr_set_inline_data_list(struct ibv_qp_ex *qp, size_t count,
				    const struct ibv_data_buf *list)
{
	size_t i;

	for (i = 0; i < count; i++)
		add_inline_data(qp, list[i].addr, list[i].length);
	provider.wr_set_inline_data_list(qp, count, list);
}

static bool report(const struct ibv_qp *qp, unsigned long command, struct dca_abi_call call,
		   uint32_t site)
{
	call.site = site;
	call.qpn = qp->qp_num;
	return tell(attachment_of(qp->context), command, &call) > 0;
}

/* The provider has one error for a request that is too large and for a queue that is full. */
static void report_refusal(const struct ibv_qp *qp, struct batch *batch, uint32_t site)
{
	batch->last.value = batch->count ? batch->count - 1 : 0;
	if (!report(qp, DCA_ABI_SEND_REFUSED, batch->widest, site) &&
	    !report(qp, DCA_ABI_SEND_REFUSED, batch->longest, site))
		report(qp, DCA_ABI_SQ_FULL, batch->last, site);
}

static int wr_complete(struct ibv_qp_ex *qp)
{
	const uint32_t site = announce_send(&qp->qp_base);
	int err;

	THEN_UNLOCK(&qp->qp_base, err = provider.wr_complete(qp));
	if (err == ENOSPC)
		report_refusal(&qp->qp_base, batch_of(qp), site);
	return err;
}

static void wr_abort(struct ibv_qp_ex *qp)
{
	provider.wr_abort(qp);
	pthread_mutex_unlock(&qp->qp_base.mutex);
}

/* A QP has only the builders that it asked for. */
#define WRAP(op) (qp->op = qp->op ? (provider.op = qp->op, op) : NULL)
#define WRAP_BUILDER(op, ...) WRAP(op),

void wrap_extended_qp(struct ibv_qp_ex *qp)
{
	BUILDERS(WRAP_BUILDER)
	WRAP(wr_start);
	WRAP(wr_set_sge_list);
	WRAP(wr_set_inline_data);
	WRAP(wr_set_inline_data_list);
	WRAP(wr_complete);
	WRAP(wr_abort);
}
