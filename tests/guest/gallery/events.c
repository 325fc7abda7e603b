// SPDX-License-Identifier: GPL-2.0
/* Completions and datagrams that nobody hears of. */
#include "gallery.h"

static void write_one(void)
{
	ibv_post_send(a.qp, request(IBV_WR_RDMA_WRITE, a.one, b.one, IBV_SEND_SIGNALED), &bad_send);
}

PROGRAM(armed_late, "lost-wakeup")
{
	struct ibv_wc wc;

	connect_ends((struct shape){});
	write_one();
	ibv_req_notify_cq(a.cq, 0);
	if (!buggy && ibv_poll_cq(a.cq, 1, &wc))
		return true;
	return wakes(&a) && completes(&a, 1);
}

PROGRAM(not_rearmed, "lost-wakeup")
{
	int i;

	connect_ends((struct shape){});
	for (i = 0; i < 2; i++) {
		if (!buggy || !i)
			ibv_req_notify_cq(a.cq, 0);
		write_one();
		if (!wakes(&a) || !completes(&a, 1))
			return false;
	}
	return true;
}

PROGRAM(wrong_qkey, "ud-dropped")
{
	struct ibv_send_wr *wr;

	connect_ends((struct shape){ IBV_QPT_UD });
	ibv_post_recv(b.qp, receive(b.one, SIZE), &bad_recv);
	wr = request(IBV_WR_SEND, a.one, NULL, IBV_SEND_SIGNALED);
	wr->wr.ud.remote_qkey += buggy;
	/* named: wrong_qkey */
	ibv_post_send(a.qp, wr, &bad_send);
	return completes(&a, 1) && completes(&b, 1);
}

PROGRAM(late_receive, "ud-dropped")
{
	connect_ends((struct shape){ IBV_QPT_UD });
	if (!buggy)
		ibv_post_recv(b.qp, receive(b.one, SIZE), &bad_recv);
	/* named: late_receive */
	ibv_post_send(a.qp, request(IBV_WR_SEND, a.one, NULL, IBV_SEND_SIGNALED), &bad_send);
	if (buggy)
		ibv_post_recv(b.qp, receive(b.one, SIZE), &bad_recv);
	return completes(&a, 1) && completes(&b, 1);
}

PROGRAM(no_room_for_grh, "ud-dropped")
{
	connect_ends((struct shape){ IBV_QPT_UD });
	/* named: no_room_for_grh */
	ibv_post_recv(b.qp, receive(b.one, buggy ? 512 : 552), &bad_recv);
	ibv_post_send(a.qp, request(IBV_WR_SEND, a.one, NULL, IBV_SEND_SIGNALED), &bad_send);
	return completes(&a, 1) && completes(&b, 1);
}

/* Nor can this be named: it reads fields that a failed completion does not define. */
PROGRAM(flushed_opcode, "none")
{
	struct ibv_qp_attr attr = { IBV_QPS_ERR };
	struct ibv_recv_wr *wr;
	struct ibv_wc wc;

	connect_ends((struct shape){});
	wr = receive(b.one, SIZE);
	ibv_post_recv(b.qp, wr, &bad_recv);
	ibv_modify_qp(b.qp, &attr, IBV_QP_STATE);
	while (!ibv_poll_cq(b.cq, 1, &wc))
		;
	return buggy ? wc.opcode & IBV_WC_RECV && !wc.byte_len : wc.wr_id == wr->wr_id;
}
