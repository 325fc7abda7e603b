// SPDX-License-Identifier: GPL-2.0
/* Two QPs of one process, connected to each other. */
#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>

#include "gallery.h"

#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)
#define ROOMY 64

/* Seconds. A twin never waits for them to pass, however slow the machine. */
#define patience (buggy ? 0.5 : 30)

struct end a, b;
struct ibv_pd *pd;
struct ibv_ah *ah;
struct ibv_send_wr *bad_send;
struct ibv_recv_wr *bad_recv;
struct ibv_ah_attr address = { .is_global = 1, .port_num = 1, .grh.hop_limit = 1 };

static void *need(void *object, const char *what)
{
	if (!object)
		err(2, "%s", what);
	return object;
}

void open_device(const char *name, int gid_index)
{
	struct ibv_device **device = need(ibv_get_device_list(NULL), "devices");

	while (*device && strcmp(ibv_get_device_name(*device), name))
		device++;
	pd = need(ibv_alloc_pd(need(ibv_open_device(need(*device, name)), name)), "PD");
	address.grh.sgid_index = gid_index;
	ibv_query_gid(pd->context, 1, gid_index, &address.grh.dgid);
	ah = need(ibv_create_ah(pd, &address), "AH");
}

struct ibv_mr *register_memory(void *memory)
{
	return need(ibv_reg_mr(pd, memory, SIZE, ACCESS), "MR");
}

static void create_end(struct end *end, struct shape shape)
{
	struct ibv_cq_init_attr_ex cq = { shape.cqe ?: 2 * ROOMY };
	struct ibv_qp_init_attr_ex init = {
		.srq = shape.srq,
		.qp_type = shape.type ?: IBV_QPT_RC,
		.cap = { shape.send_wr ?: ROOMY, shape.recv_wr ?: ROOMY, shape.sge ?: 4, 1,
			 shape.inline_data ?: ROOMY },
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ,
	};

	end->one = need(calloc(3, SIZE), "memory");
	end->two = end->one + SIZE;
	end->three = end->two + SIZE;
	end->mr = need(ibv_reg_mr(pd, end->one, 3 * SIZE, ACCESS), "MR");
	end->channel = need(ibv_create_comp_channel(pd->context), "channel");
	cq.channel = end->channel;
	if (shape.extended) {
		init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		end->cq = need(ibv_create_cq_ex(pd->context, &cq), "CQ");
	} else {
		end->cq = need(ibv_create_cq(pd->context, cq.cqe, NULL, end->channel, 0), "CQ");
	}
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	end->qp = need(ibv_create_qp_ex(pd->context, &init), "QP");
}

void create_ends(struct shape shape)
{
	create_end(&a, shape);
	create_end(&b, shape);
}

static void move(struct end *end, struct ibv_qp_attr attr, int mask, int connected, int datagram)
{
	mask |= IBV_QP_STATE | (end->qp->qp_type == IBV_QPT_UD ? datagram : connected);
	/* named: path_mtu */
	if (ibv_modify_qp(end->qp, &attr, mask))
		err(2, "state %d", attr.qp_state);
}

static void move_to_rtr(struct end *end, const struct end *peer, struct shape shape)
{
	move(end, (struct ibv_qp_attr){ IBV_QPS_INIT, .port_num = 1, .qkey = QKEY,
					.qp_access_flags = ACCESS },
	     IBV_QP_PKEY_INDEX | IBV_QP_PORT, IBV_QP_ACCESS_FLAGS, IBV_QP_QKEY);
	move(end, (struct ibv_qp_attr){ IBV_QPS_RTR, .path_mtu = shape.mtu ?: IBV_MTU_1024,
					.dest_qp_num = peer->qp->qp_num, .ah_attr = address,
					.max_dest_rd_atomic = shape.dest_rd_atomic ?: 16,
					.min_rnr_timer = 12 },
	     0, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER, 0);
}

void ready_to_receive(struct shape shape)
{
	move_to_rtr(&a, &b, shape);
	move_to_rtr(&b, &a, shape);
}

void ready_to_send(void)
{
	const struct ibv_qp_attr attr = { IBV_QPS_RTS, .timeout = 16, .retry_cnt = 7,
					  .rnr_retry = 7, .max_rd_atomic = 16 };
	const int connected = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			      IBV_QP_MAX_QP_RD_ATOMIC;

	move(&a, attr, IBV_QP_SQ_PSN, connected, 0);
	move(&b, attr, IBV_QP_SQ_PSN, connected, 0);
}

void connect_ends(struct shape shape)
{
	create_ends(shape);
	ready_to_receive(shape);
	ready_to_send();
}

struct ibv_send_wr *request(enum ibv_wr_opcode opcode, void *local, void *remote,
			    unsigned int flags)
{
	static struct ibv_send_wr requests[4];
	static struct ibv_sge sges[4];
	static unsigned int count;
	const unsigned int i = count++ % 4;

	sges[i] = (struct ibv_sge){ (uintptr_t)local, SIZE, a.mr->lkey };
	requests[i] = (struct ibv_send_wr){ count, NULL, &sges[i], 1, opcode, flags,
					    .wr.rdma = { (uintptr_t)remote, b.mr->rkey } };
	if (a.qp->qp_type == IBV_QPT_UD) {
		sges[i].length = 512;
		requests[i].wr.ud.ah = ah;
		requests[i].wr.ud.remote_qpn = b.qp->qp_num;
		requests[i].wr.ud.remote_qkey = QKEY;
	}
	return &requests[i];
}

struct ibv_recv_wr *receive(void *buffer, uint32_t length)
{
	static struct ibv_recv_wr wr = { 100 };
	static struct ibv_sge sge;

	sge = (struct ibv_sge){ (uintptr_t)buffer, length, b.mr->lkey };
	wr = (struct ibv_recv_wr){ wr.wr_id + 1, NULL, &sge, 1 };
	return &wr;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

bool completes(struct end *end, int count)
{
	const double deadline = now() + patience;
	struct ibv_wc wc;

	while (count && now() < deadline) {
		if (ibv_poll_cq(end->cq, 1, &wc) != 1)
			continue;
		if (wc.status)
			return false;
		count--;
	}
	return !count;
}

bool wakes(struct end *end)
{
	struct pollfd readable = { end->channel->fd, POLLIN };
	struct ibv_cq *cq;
	void *context;

	/* named: armed_late not_rearmed */
	if (poll(&readable, 1, patience * 1000) != 1 ||
	    ibv_get_cq_event(end->channel, &cq, &context))
		return false;

	ibv_ack_cq_events(cq, 1);
	return true;
}
