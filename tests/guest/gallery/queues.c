// SPDX-License-Identifier: GPL-2.0
/* More than a queue was asked to take, and requests that come too soon. */
#include "gallery.h"

static struct ibv_send_wr *write_one(unsigned int flags)
{
	return request(IBV_WR_RDMA_WRITE, a.one, b.one, flags);
}

PROGRAM(never_signals, "sq-overflow")
{
	bool signals;
	int i;

	connect_ends((struct shape){ .send_wr = 16 });
	for (i = 1; i <= 24; i++) {
		signals = i == 24 || (!buggy && i == 16);
		/* named: never_signals */
		if (ibv_post_send(a.qp, write_one(signals ? IBV_SEND_SIGNALED : 0), &bad_send) ||
		    (signals && !completes(&a, 1)))
			return false;
	}
	return true;
}

PROGRAM(polls_late, "sq-overflow")
{
	int i;

	connect_ends((struct shape){ .send_wr = buggy ? 16 : 17 });
	for (i = 0; i < 17; i++)
		/* named: polls_late */
		ibv_post_send(a.qp, write_one(IBV_SEND_SIGNALED), &bad_send);
	return completes(&a, 17);
}

PROGRAM(small_cq, "cq-overflow")
{
	int i;

	connect_ends((struct shape){ .cqe = buggy ? 8 : 9 });
	for (i = 0; i < 9; i++)
		/* named: small_cq */
		ibv_post_send(a.qp, write_one(IBV_SEND_SIGNALED), &bad_send);
	return completes(&a, 9);
}

PROGRAM(long_inline, "over-limit")
{
	struct ibv_send_wr *wr;

	connect_ends((struct shape){ .inline_data = buggy ? 16 : 48 });
	wr = write_one(IBV_SEND_SIGNALED | IBV_SEND_INLINE);
	wr->sg_list->length = 48;
	/* named: long_inline */
	return !ibv_post_send(a.qp, wr, &bad_send) && completes(&a, 1);
}

PROGRAM(many_sges, "over-limit")
{
	struct ibv_send_wr *wr;
	struct ibv_sge both[2];

	connect_ends((struct shape){ .sge = buggy ? 1 : 2 });
	wr = write_one(IBV_SEND_SIGNALED);
	both[0] = *wr->sg_list;
	both[1] = *wr->sg_list;
	wr->sg_list = both;
	wr->num_sge = 2;
	/* named: many_sges */
	return !ibv_post_send(a.qp, wr, &bad_send) && completes(&a, 1);
}

PROGRAM(many_receives, "over-limit")
{
	int i, err = 0;

	connect_ends((struct shape){ .recv_wr = buggy ? 8 : 9 });
	/* At exit the kernel takes this away before the QP, which is no misuse. */
	b.mr = register_memory(b.one);
	for (i = 0; i < 9; i++)
		/* named: many_receives */
		err |= ibv_post_recv(b.qp, receive(b.one, SIZE), &bad_recv);
	return !err;
}

PROGRAM(deep_reads, "over-limit")
{
	int i;

	connect_ends((struct shape){ .dest_rd_atomic = buggy ? 1 : 4 });
	for (i = 0; i < 4; i++)
		/* named: deep_reads */
		ibv_post_send(a.qp, request(IBV_WR_RDMA_READ, a.one, b.one, IBV_SEND_SIGNALED),
			      &bad_send);
	return completes(&a, 4);
}

PROGRAM(path_mtu, "over-limit")
{
	struct ibv_port_attr port;

	ibv_query_port(pd->context, 1, &port);
	connect_ends((struct shape){ .mtu = buggy ? IBV_MTU_4096 : port.active_mtu });
	return !ibv_post_send(a.qp, write_one(IBV_SEND_SIGNALED), &bad_send) && completes(&a, 1);
}

PROGRAM(posts_in_rtr, "not-ready")
{
	create_ends((struct shape){});
	ready_to_receive((struct shape){});
	if (!buggy)
		ready_to_send();
	/* named: posts_in_rtr */
	ibv_post_send(a.qp, write_one(IBV_SEND_SIGNALED), &bad_send);
	if (buggy)
		ready_to_send();
	return completes(&a, 1);
}
