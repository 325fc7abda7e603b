// SPDX-License-Identifier: GPL-2.0
/*
 * mishaps DEVICE GID-INDEX ROLE. "refused" makes calls that must all fail, "overreach" fails
 * five QPs, four of them alike, and "hoard" posts more than strict mode can track.
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "../gallery.h"

#define TO_INIT (IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define TO_RTR (IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | \
		IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)

bool buggy;

static void expect(bool holds, int line)
{
	if (!holds)
		errx(1, "line %d did not go as planned", line);
}

#define EXPECT(condition) expect(condition, __LINE__)

static int to_rtr(struct ibv_ah_attr path, int more)
{
	struct ibv_qp_attr attr = { IBV_QPS_RTR, .path_mtu = IBV_MTU_1024, .ah_attr = path };

	return ibv_modify_qp(a.qp, &attr, TO_RTR | more);
}

static void make_bad_moves(void)
{
	struct ibv_qp_attr init = { IBV_QPS_INIT, .qkey = 0x80010000, .port_num = 2 };
	struct ibv_ah_attr path = address;

	EXPECT(ibv_modify_qp(a.qp, &init, TO_INIT | IBV_QP_ACCESS_FLAGS));
	init.port_num = 1;
	EXPECT(ibv_modify_qp(a.qp, &init, TO_INIT | IBV_QP_QKEY));
	EXPECT(to_rtr(path, 0));
	EXPECT(!ibv_modify_qp(a.qp, &init, TO_INIT | IBV_QP_ACCESS_FLAGS));

	EXPECT(to_rtr((struct ibv_ah_attr){}, 0));
	EXPECT(to_rtr((struct ibv_ah_attr){ .dlid = 1, .port_num = 1 }, 0));
	path.grh.sgid_index = 9;
	EXPECT(to_rtr(path, 0));
	path.grh = (struct ibv_global_route){ .sgid_index = address.grh.sgid_index };
	EXPECT(to_rtr(path, 0));
	path.grh = (struct ibv_global_route){ address.grh.dgid };
	EXPECT(to_rtr(path, 0));
	inet_pton(AF_INET6, "2001:db8::1", path.grh.dgid.raw);
	EXPECT(to_rtr(path, 0));
	path = address;
	path.grh.dgid.raw[15] = 99;
	EXPECT(to_rtr(path, 0));
	EXPECT(to_rtr(address, IBV_QP_ALT_PATH));
	path = address;
	path.is_global = 0;
	EXPECT(!ibv_create_ah(pd, &path));
}

static void make_bad_objects(void)
{
	struct ibv_qp_init_attr init = { .send_cq = a.cq, .recv_cq = a.cq, .cap = { 1, 1, 99, 1 } };
	struct ibv_qp_init_attr_ex tso = {
		.send_cq = a.cq, .recv_cq = a.cq, .qp_type = IBV_QPT_RC, .pd = pd,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.send_ops_flags = IBV_QP_EX_WITH_TSO,
	};
	const size_t much = 2 << 20;
	void *memory = aligned_alloc(much, much);

	EXPECT(!ibv_create_qp(pd, &init));
	EXPECT(!ibv_create_qp_ex(pd->context, &tso));
	EXPECT(!ibv_create_cq(pd->context, 1, NULL, NULL, 999));
	EXPECT(!ibv_reg_mr(pd, memory, SIZE, IBV_ACCESS_REMOTE_WRITE));
	EXPECT(!ibv_reg_mr(pd, memory, SIZE, IBV_ACCESS_ON_DEMAND));
	EXPECT(!ibv_reg_mr(pd, memory, SIZE, 0x8001));
	EXPECT(!ibv_reg_mr_iova(pd, memory, SIZE, 1, 0));
	EXPECT(!ibv_reg_mr(pd, memory, much, 0));
	init.qp_type = IBV_QPT_RC;
	EXPECT(!ibv_create_qp(pd, &init));
	free(memory);
}

static void overreach(void)
{
	static char memory[SIZE];
	struct ibv_mr *mr = register_memory(memory);
	int i;

	for (i = 0; i < 5; i++) {
		connect_ends((struct shape){});
		b.mr = mr;
		ibv_post_send(a.qp, request(i == 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, a.one,
					    memory + 8, IBV_SEND_SIGNALED), &bad_send);
		EXPECT(!completes(&a, 1));
	}
	printf("the request is from %p to %#lx, and the MR from %p to %p\n", memory + 8,
	       (uintptr_t)memory + 8 + SIZE, memory, memory + SIZE);
}

static void hoard(void)
{
	static struct ibv_sge empty[32];
	struct ibv_recv_wr wr = { .sg_list = empty, .num_sge = 32 };
	struct ibv_srq_init_attr init = { .attr = { 16000, 32 } };
	struct ibv_srq *srq = ibv_create_srq(pd, &init);
	uint32_t i;

	EXPECT(srq);
	for (i = 0; i < init.attr.max_wr; i++)
		EXPECT(!ibv_post_srq_recv(srq, &wr, &bad_recv));
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: mishaps DEVICE GID-INDEX refused|overreach|hoard");

	prctl(PR_SET_NAME, argv[3]);
	open_device(argv[1], atoi(argv[2]));
	if (!strcmp(argv[3], "overreach")) {
		overreach();
	} else if (!strcmp(argv[3], "hoard")) {
		hoard();
	} else {
		create_ends((struct shape){});
		make_bad_moves();
		make_bad_objects();
	}
	return 0;
}
