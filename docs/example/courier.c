// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: courier DEVICE GID-INDEX
 *
 * Writes numbered parcels from one RC QP to another, and claims to get every one
 * across: when the connection fails, it makes a new one and goes on. faults.sh
 * tests that claim.
 */
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PARCELS 50
#define MAX_CONNECTIONS 3

struct courier {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_cq *cq;
	struct ibv_qp *qp[2];
	struct ibv_global_route route;
	struct {
		int out[PARCELS];
		int in[PARCELS];
	} memory;
};

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **list = ibv_get_device_list(NULL), **device;
	struct ibv_context *context = NULL;

	if (!list)
		return NULL;
	for (device = list; *device && !context; device++)
		if (!strcmp(ibv_get_device_name(*device), name))
			context = ibv_open_device(*device);
	ibv_free_device_list(list);
	return context;
}

static bool aim(struct courier *c, struct ibv_qp *qp, const struct ibv_qp *peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.ah_attr = { .grh = c->route, .is_global = 1, .port_num = 1 },
		.timeout = 14,
		.retry_cnt = 7,
	};

	if (ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				     IBV_QP_ACCESS_FLAGS))
		return false;
	attr.qp_state = IBV_QPS_RTR;
	if (ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				     IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				     IBV_QP_MIN_RNR_TIMER))
		return false;
	attr.qp_state = IBV_QPS_RTS;
	return !ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
					 IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

static bool make_connection(struct courier *c)
{
	struct ibv_qp_init_attr init = {
		.send_cq = c->cq,
		.recv_cq = c->cq,
		.cap = { .max_send_wr = 1, .max_send_sge = 1 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
	};

	c->qp[0] = ibv_create_qp(c->pd, &init);
	c->qp[1] = ibv_create_qp(c->pd, &init);
	return c->qp[0] && c->qp[1] && aim(c, c->qp[0], c->qp[1]) && aim(c, c->qp[1], c->qp[0]);
}

static void end_connection(struct courier *c)
{
	for (int i = 0; i < 2; i++)
		if (c->qp[i])
			ibv_destroy_qp(c->qp[i]);
}

static bool deliver(struct courier *c, int parcel)
{
	struct ibv_sge sge = { (uintptr_t)&c->memory.out[parcel], sizeof(int), c->mr->lkey };
	struct ibv_send_wr *refused, wr = {
		.wr_id = parcel,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.wr.rdma = { (uintptr_t)&c->memory.in[parcel], c->mr->rkey },
	};
	struct ibv_wc wc;
	int polled;

	c->memory.out[parcel] = parcel + 1;
	if (ibv_post_send(c->qp[0], &wr, &refused))
		return false;
	do {
		polled = ibv_poll_cq(c->cq, 1, &wc);
	} while (!polled);

	if (polled > 0 && wc.status)
		fprintf(stderr, "parcel %d: %s\n", parcel, ibv_wc_status_str(wc.status));
	return polled > 0 && !wc.status;
}

static bool deliver_all(struct courier *c)
{
	int parcel = 0;

	for (int tries = 0; tries < MAX_CONNECTIONS && parcel < PARCELS; tries++) {
		if (make_connection(c))
			while (parcel < PARCELS && deliver(c, parcel))
				parcel++;
		end_connection(c);
	}
	return parcel == PARCELS && !memcmp(c->memory.in, c->memory.out, sizeof(c->memory.in));
}

int main(int argc, char **argv)
{
	static struct courier c;
	bool delivered = false;

	c.context = argc == 3 ? open_device(argv[1]) : NULL;
	if (!c.context) {
		fprintf(stderr, "usage: courier DEVICE GID-INDEX\n");
		return 2;
	}
	c.route.sgid_index = atoi(argv[2]);
	c.route.hop_limit = 1;

	c.cq = ibv_create_cq(c.context, 1, NULL, NULL, 0);
	c.pd = ibv_alloc_pd(c.context);
	if (c.pd)
		c.mr = ibv_reg_mr(c.pd, &c.memory, sizeof(c.memory),
				  IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	if (c.cq && c.mr && !ibv_query_gid(c.context, 1, c.route.sgid_index, &c.route.dgid))
		delivered = deliver_all(&c);
	puts(delivered ? "delivered" : "gave up");

	if (c.mr)
		ibv_dereg_mr(c.mr);
	if (c.pd)
		ibv_dealloc_pd(c.pd);
	if (c.cq)
		ibv_destroy_cq(c.cq);
	ibv_close_device(c.context);
	return !delivered;
}
