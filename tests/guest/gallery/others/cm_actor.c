// SPDX-License-Identifier: GPL-2.0
/*
 * cm-actor ROLE ADDRESS PORT: one end of an rdma_cm connection that goes wrong. A server
 * is "reject", "ignore", "bad-receive", "forget-ack" or "serve"; a client is "hang-up"
 * or "chat". "refusals" asks for what the device does not have.
 */
#include <err.h>
#include <rdma/rdma_verbs.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static const char *role;
static char buffer[64];

static bool plays(const char *name)
{
	return !strcmp(role, name);
}

static struct rdma_cm_id *endpoint(char **argv, int flags)
{
	struct ibv_qp_init_attr init = { .cap = { 4, 4, 1, 1 }, .sq_sig_all = 1 };
	struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP }, *info;
	struct rdma_cm_id *id;

	if (rdma_getaddrinfo(argv[2], argv[3], &hints, &info) ||
	    rdma_create_ep(&id, info, NULL, &init))
		err(2, "cannot resolve %s", argv[2]);
	return id;
}

static void forget_ack(struct rdma_cm_id *id)
{
	struct ibv_cq *cq;
	sigset_t go_on;
	void *context;

	sigemptyset(&go_on);
	sigaddset(&go_on, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go_on, NULL);
	ibv_get_cq_event(id->recv_cq_channel, &cq, &context);
	sigwaitinfo(&go_on, NULL);
	ibv_destroy_qp(id->qp);
	ibv_destroy_cq(cq);
}

static int serve(struct rdma_cm_id *listener)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;
	struct ibv_mr *mr;

	if (rdma_listen(listener, 1) || rdma_get_request(listener, &id))
		err(2, "no request");
	if (plays("reject"))
		rdma_reject(id, NULL, 0);
	if (plays("reject") || plays("ignore"))
		return pause();

	mr = rdma_reg_msgs(id, buffer, sizeof(buffer));
	mr->lkey += plays("bad-receive");
	rdma_post_recv(id, NULL, buffer, sizeof(buffer), mr);
	if (plays("forget-ack"))
		ibv_req_notify_cq(id->recv_cq, 0);
	if (rdma_accept(id, NULL))
		err(2, "cannot accept");
	if (plays("forget-ack"))
		forget_ack(id);
	if (!rdma_get_cm_event(id->channel, &event))
		rdma_disconnect(id);
	return pause();
}

static int call(struct rdma_cm_id *id)
{
	struct ibv_mr *mr = rdma_reg_msgs(id, buffer, sizeof(buffer));
	struct ibv_wc wc;

	if (rdma_connect(id, NULL))
		err(1, "cannot connect");

	rdma_post_send(id, NULL, buffer, sizeof(buffer), mr, 0);
	if (rdma_get_send_comp(id, &wc) != 1 || wc.status)
		errx(1, "the send failed");
	return plays("hang-up") ? rdma_disconnect(id) : pause();
}

static int ask_for_too_much(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr init = { NULL, id->send_cq, id->send_cq, NULL, { 1, 1, 14, 1 },
					 IBV_QPT_RC };
	struct ibv_qp_attr attr = { IBV_QPS_RTR };
	struct ibv_device_attr device;

	ibv_query_device(id->verbs, &device);
	printf("max_sge %d max_srq %d, and 14 SGEs are %s\n", device.max_sge, !!device.max_srq,
	       ibv_create_qp(id->pd, &init) ? "granted" : "refused");
	init.cap = (struct ibv_qp_cap){ 1, 1, 1, 1, 600 };
	return ibv_create_qp(id->pd, &init) || !ibv_modify_qp(id->qp, &attr, IBV_QP_STATE) ||
	       ibv_reg_mr(id->pd, (void *)4096, 100, IBV_ACCESS_LOCAL_WRITE);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: cm-actor ROLE ADDRESS PORT");

	role = argv[1];
	prctl(PR_SET_NAME, role);
	if (plays("refusals"))
		return ask_for_too_much(endpoint(argv, 0));
	if (plays("hang-up") || plays("chat"))
		return call(endpoint(argv, 0));
	return serve(endpoint(argv, RAI_PASSIVE));
}
