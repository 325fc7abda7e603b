// SPDX-License-Identifier: GPL-2.0
/* The ibv_wr_*() calls, extended CQs and SRQs. */
#include "../gallery.h"

static struct ibv_qp_ex *start_batch(void)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(a.qp);

	ibv_wr_start(qp);
	return qp;
}

static void add_write(struct ibv_qp_ex *qp, uint64_t id)
{
	qp->wr_id = id;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_write(qp, b.mr->rkey, (uintptr_t)b.one);
}

static void add_plain_write(struct ibv_qp_ex *qp, uint64_t id)
{
	add_write(qp, id);
	ibv_wr_set_sge(qp, a.mr->lkey, (uintptr_t)a.one, 8);
}

PROGRAM(long_batch, "sq-overflow")
{
	struct ibv_qp_ex *qp;
	int i;

	connect_ends((struct shape){ .send_wr = buggy ? 8 : 40, .extended = true });
	qp = start_batch();
	for (i = 0; i < 40; i++)
		add_plain_write(qp, i);
	/* named: long_batch */
	return !ibv_wr_complete(qp) && completes(&a, 40);
}

PROGRAM(wide_in_batch, "over-limit")
{
	struct ibv_sge list[8];
	struct ibv_qp_ex *qp;
	int i;

	connect_ends((struct shape){ .sge = buggy ? 4 : 8, .extended = true });
	for (i = 0; i < 8; i++)
		list[i] = (struct ibv_sge){ (uintptr_t)a.one, 8, a.mr->lkey };
	qp = start_batch();
	add_write(qp, 1);
	ibv_wr_set_sge_list(qp, 8, list);
	add_plain_write(qp, 2);
	/* named: wide_in_batch */
	return !ibv_wr_complete(qp) && completes(&a, 2);
}

PROGRAM(inline_in_batch, "over-limit")
{
	struct ibv_qp_ex *qp;

	connect_ends((struct shape){ .inline_data = buggy ? 64 : 200, .extended = true });
	qp = start_batch();
	add_write(qp, 1);
	ibv_wr_set_inline_data(qp, a.one, 200);
	add_plain_write(qp, 2);
	/* named: inline_in_batch */
	return !ibv_wr_complete(qp) && completes(&a, 2);
}

/* The twin has as much in flight as its queues hold, and refills them inside an open poll. */
PROGRAM(refills_early, "cq-overflow")
{
	struct ibv_cq_ex *cq;
	struct ibv_qp_ex *qp;
	int i;

	connect_ends((struct shape){ .cqe = buggy ? 3 : 4, .send_wr = 4, .extended = true });
	cq = (struct ibv_cq_ex *)a.cq;
	for (i = 0; i < 8; i++) {
		while (i >= 4 && ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}))
			;
		qp = start_batch();
		add_plain_write(qp, i);
		/* named: refills_early */
		ibv_wr_complete(qp);
		if (i >= 4)
			ibv_end_poll(cq);
		if (buggy && i == 3)
			return false;
	}
	return completes(&a, 4);
}

static void read_into_one(void)
{
	connect_ends((struct shape){ .extended = true });
	memset(b.two, 'x', SIZE);
	ibv_post_send(a.qp, request(IBV_WR_RDMA_READ, a.one, b.two, buggy ? 0 : IBV_SEND_SIGNALED),
		      &bad_send);
	if (!buggy)
		completes(&a, 1);
}

PROGRAM(inlined_read, "missing-fence")
{
	struct ibv_send_wr *wr;

	read_into_one();
	wr = request(IBV_WR_RDMA_WRITE, a.one, b.one,
		     IBV_SEND_SIGNALED | IBV_SEND_INLINE | IBV_SEND_FENCE);
	wr->sg_list->length = 8;
	/* named: inlined_read */
	return !ibv_post_send(a.qp, wr, &bad_send) && completes(&a, 1) && *b.one == 'x';
}

PROGRAM(built_from_read, "missing-fence")
{
	struct ibv_qp_ex *qp;

	read_into_one();
	qp = start_batch();
	add_write(qp, 2);
	/* named: built_from_read */
	ibv_wr_set_inline_data(qp, a.one, 8);
	return !ibv_wr_complete(qp) && completes(&a, 1) && *b.one == 'x';
}

PROGRAM(shared_receive, "buffer-modified")
{
	struct ibv_srq *srq = ibv_create_srq(pd, &(struct ibv_srq_init_attr){ .attr = { 1, 1 } });

	connect_ends((struct shape){ .srq = srq });
	/* named: shared_receive */
	ibv_post_srq_recv(srq, receive(b.one, SIZE), &bad_recv);
	if (buggy)
		b.one[0] = '-';
	ibv_post_send(a.qp, request(IBV_WR_SEND, a.one, NULL, IBV_SEND_SIGNALED), &bad_send);
	return completes(&a, 1) && completes(&b, 1);
}
