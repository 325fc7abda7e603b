// SPDX-License-Identifier: GPL-2.0
/*
 * Checks what the kernel's own verbs users assume of a driver. Loading it runs the check
 * that "test" names on a fresh pair of RC QPs, and fails, with a log line, if that does.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>

#define DEPTH 256
#define PATIENCE (20 * HZ)
#define MEMORY_PAGES 1024
#define CHAIN 8

static char *device = "dca0";
module_param(device, charp, 0444);
static uint gid_index;
module_param(gid_index, uint, 0444);
static char *test = "";
module_param(test, charp, 0444);

/* A QP and its CQ. ends[0] and ends[1] start connected to each other. */
struct end {
	struct ib_qp *qp;
	struct ib_cq *cq;
};

static struct ib_pd *pd;
static struct end ends[4];
static struct ib_mr *mr;
static u8 *source, *target;
static bool failed;
static int result = -ENODEV;

#define expect(condition)                                                \
	({                                                               \
		const bool holds_ = (condition);                         \
		if (!holds_) {                                           \
			pr_err("line %d: not %s\n", __LINE__, #condition); \
			failed = true;                                   \
		}                                                        \
		holds_;                                                  \
	})

/* The task that is inside a verb, and what the handlers have seen. */
static struct task_struct *in_verb;
static atomic_t handlers_running, completion_calls, event_calls;

static void on_completion(struct ib_cq *cq, void *context)
{
	expect(current != READ_ONCE(in_verb));
	if (context) {
		expect(atomic_inc_return(&handlers_running) == 1);
		ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
		udelay(200);
		atomic_dec(&handlers_running);
	}
	atomic_inc(&completion_calls);
}

static void on_event(struct ib_event *event, void *context)
{
	expect(current != READ_ONCE(in_verb));
	atomic_inc(&event_calls);
}

static struct ib_qp_init_attr qp_shape(struct ib_cq *cq)
{
	return (struct ib_qp_init_attr){
		.event_handler = on_event,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { DEPTH, DEPTH, 1, 1 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
		.port_num = 1,
	};
}

static int connect_to(struct ib_qp *qp, struct ib_qp *peer)
{
	struct ib_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 12,
		.timeout = 16,
		.retry_cnt = 2,
		.rnr_retry = 7,
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE,
	};
	static const int masks[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_SQ_PSN |
			       IB_QP_MAX_QP_RD_ATOMIC,
	};
	const struct ib_gid_attr *gid = rdma_get_gid_attr(qp->device, 1, gid_index);
	int err;

	if (IS_ERR(gid))
		return PTR_ERR(gid);
	rdma_ah_set_port_num(&attr.ah_attr, 1);
	rdma_ah_set_grh(&attr.ah_attr, (union ib_gid *)&gid->gid, 0, gid_index, 64, 0);
	err = rdma_read_gid_l2_fields(gid, NULL, attr.ah_attr.roce.dmac);
	rdma_put_gid_attr(gid);

	err = err ?: ib_modify_qp(qp, &attr, IB_QP_STATE);
	for (attr.qp_state = IB_QPS_INIT; !err && attr.qp_state <= IB_QPS_RTS; attr.qp_state++)
		err = ib_modify_qp(qp, &attr, IB_QP_STATE | masks[attr.qp_state]);
	return err;
}

static int connect_pair(struct end *pair)
{
	return connect_to(pair[0].qp, pair[1].qp) ?: connect_to(pair[1].qp, pair[0].qp);
}

/* The next completion; one with a general error if none comes. */
static struct ib_wc next_wc(struct end *end)
{
	const unsigned long deadline = jiffies + PATIENCE;
	struct ib_wc wc = { .status = IB_WC_GENERAL_ERR };

	while (ib_poll_cq(end->cq, 1, &wc) < 1 && time_before(jiffies, deadline))
		cond_resched();
	return wc;
}

static enum ib_wc_status perform(struct end *end, struct ib_send_wr *wr)
{
	wr->send_flags = IB_SEND_SIGNALED;
	return ib_post_send(end->qp, wr, NULL) ? IB_WC_GENERAL_ERR : next_wc(end).status;
}

/* An RDMA WRITE or READ between the start of "source" and the MR. */
static enum ib_wc_status transfer(struct end *end, enum ib_wr_opcode opcode, u64 offset, u32 length)
{
	struct ib_sge sge = { (uintptr_t)source, length, pd->local_dma_lkey };
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = mr->iova + offset,
		.rkey = mr->rkey,
	};

	return perform(end, &wr.wr);
}

static int post_empty_receive(struct end *end)
{
	return ib_post_recv(end->qp, &(struct ib_recv_wr){}, NULL);
}

/* Fast-registers the first @pages of "target". */
static bool register_target(struct end *end, unsigned int pages)
{
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR,
		.mr = mr,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ,
	};
	struct scatterlist sg;

	sg_init_one(&sg, target, pages * PAGE_SIZE);
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	wr.key = mr->rkey;
	return expect(ib_dma_map_sg(pd->device, &sg, 1, DMA_BIDIRECTIONAL) == 1) &&
	       expect(ib_map_mr_sg(mr, &sg, 1, NULL, PAGE_SIZE) == 1) &&
	       expect(perform(end, &wr.wr) == IB_WC_SUCCESS);
}

/* RDS hits a BUG if a post that succeeds changes it. */
static void bad_wr(void)
{
	static struct ib_sge too_many[99];
	struct ib_send_wr second = { .sg_list = too_many, .num_sge = ARRAY_SIZE(too_many) };
	struct ib_rdma_wr first = { .wr.opcode = IB_WR_RDMA_WRITE };
	const struct ib_send_wr *bad_send = &first.wr;
	struct ib_recv_wr receive = {};
	const struct ib_recv_wr *bad_receive = &receive;

	expect(!ib_post_send(ends[0].qp, &first.wr, &bad_send) && bad_send == &first.wr);
	expect(!ib_post_recv(ends[0].qp, &receive, &bad_receive) && bad_receive == &receive);

	second.opcode = IB_WR_SEND;
	first.wr.next = &second;
	expect(ib_post_send(ends[0].qp, &first.wr, &bad_send) == -EINVAL && bad_send == &second);
}

static void bad_opcode(void)
{
	struct ib_atomic_wr masked = { .wr.opcode = IB_WR_MASKED_ATOMIC_CMP_AND_SWP };
	struct ib_rdma_wr write = { .wr.opcode = IB_WR_RDMA_WRITE };

	expect(ib_post_send(ends[0].qp, &masked.wr, NULL) == -EINVAL);
	expect(perform(&ends[0], &write.wr) == IB_WC_SUCCESS);
}

/* ib_core sizes a target's pool of MRs by this, after the driver has seen it. */
static void rdma_ctxs(void)
{
	struct ib_qp_init_attr init = qp_shape(ends[0].cq);
	struct ib_qp *qp;

	init.cap.max_rdma_ctxs = 7;
	qp = ib_create_qp(pd, &init);
	if (!expect(!IS_ERR(qp)))
		return;
	expect(init.cap.max_rdma_ctxs == 7);
	ib_destroy_qp(qp);
}

/* SMC-R's buffers are longer than max_fast_reg_page_list_len. */
static void long_mr(void)
{
	const size_t offset = MEMORY_PAGES * PAGE_SIZE - 100;

	if (register_target(&ends[1], MEMORY_PAGES) &&
	    expect(transfer(&ends[0], IB_WR_RDMA_WRITE, offset, 100) == IB_WC_SUCCESS))
		expect(!memcmp(target + offset, source, 100));
}

static bool becomes_set(atomic_t *count)
{
	const unsigned long deadline = jiffies + PATIENCE;

	while (!atomic_read(count) && time_before(jiffies, deadline))
		msleep(20);
	return atomic_read(count);
}

/* Draining raises an event, and an error flushes a receive: both can be done in modify_qp. */
static void handlers_outside_verbs(void)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_SQD, .en_sqd_async_notify = 1 };

	expect(!post_empty_receive(&ends[0]));
	ib_req_notify_cq(ends[0].cq, IB_CQ_NEXT_COMP);
	WRITE_ONCE(in_verb, current);
	expect(!ib_modify_qp(ends[0].qp, &attr, IB_QP_STATE | IB_QP_EN_SQD_ASYNC_NOTIFY));
	attr.qp_state = IB_QPS_ERR;
	expect(!ib_modify_qp(ends[0].qp, &attr, IB_QP_STATE));
	WRITE_ONCE(in_verb, NULL);
	expect(becomes_set(&event_calls));
	expect(becomes_set(&completion_calls));
}

/* Posts chains of empty WRITEs, numbered from @first_id, on another CPU. */
struct poster {
	struct work_struct work;
	struct ib_qp *qp;
	u64 first_id;
};

static void post_chains(struct work_struct *work)
{
	struct poster *poster = container_of(work, struct poster, work);
	struct ib_rdma_wr wrs[CHAIN] = {};
	int i;

	for (i = 0; i < CHAIN; i++) {
		wrs[i].wr.next = i + 1 < CHAIN ? &wrs[i + 1].wr : NULL;
		wrs[i].wr.wr_id = poster->first_id + i;
		wrs[i].wr.opcode = IB_WR_RDMA_WRITE;
		wrs[i].wr.send_flags = IB_SEND_SIGNALED;
	}
	for (i = 0; i < DEPTH / CHAIN / 2; i++)
		expect(!ib_post_send(poster->qp, &wrs[0].wr, NULL));
}

/* Has two CPUs post DEPTH requests between them. */
static void post_from_two_cpus(struct ib_qp *first, struct ib_qp *second)
{
	struct poster posters[] = { { .qp = first }, { .qp = second, .first_id = CHAIN } };
	int cpu;

	for (cpu = 0; cpu < 2; cpu++) {
		INIT_WORK_ONSTACK(&posters[cpu].work, post_chains);
		queue_work_on(cpu, system_highpri_wq, &posters[cpu].work);
	}
	for (cpu = 0; cpu < 2; cpu++) {
		flush_work(&posters[cpu].work);
		destroy_work_on_stack(&posters[cpu].work);
	}
}

static void whole_chains(void)
{
	u64 id, last = 0;
	int i;

	for (i = 0; i < 40 * DEPTH && !failed; i++, last = id) {
		if (i % DEPTH == 0)
			post_from_two_cpus(ends[0].qp, ends[0].qp);
		id = next_wc(&ends[0]).wr_id;
		expect(i % CHAIN ? id == last + 1 : id % CHAIN == 0);
	}
}

/* Two QPs complete into one CQ, whose handler arms it again and then lingers. */
static void one_handler_at_a_time(void)
{
	struct ib_qp_init_attr init = qp_shape(ends[0].cq);
	struct ib_qp *other = ib_create_qp(pd, &init);
	int i;

	if (!expect(!IS_ERR(other)))
		return;
	expect(!connect_to(other, ends[3].qp) && !connect_to(ends[3].qp, other));

	ends[0].cq->cq_context = &handlers_running;
	ib_req_notify_cq(ends[0].cq, IB_CQ_NEXT_COMP);
	for (i = 0; i < 10 * DEPTH && !failed; i++) {
		if (i % DEPTH == 0)
			post_from_two_cpus(ends[0].qp, other);
		expect(next_wc(&ends[0]).status == IB_WC_SUCCESS);
	}
	expect(becomes_set(&completion_calls));
	ib_destroy_qp(other);
}

static void write_until_refused(struct work_struct *work)
{
	while (transfer(&ends[2], IB_WR_RDMA_WRITE, 0, SZ_64K) == IB_WC_SUCCESS)
		;
}

static DECLARE_WORK(writer, write_until_refused);
static struct workqueue_struct *writer_wq;

/* One pair of QPs WRITEs into an MR, which the other revokes. Its owner then reuses the memory. */
static void race_invalidation(enum ib_wr_opcode opcode)
{
	u8 *last = target + SZ_64K - 1;
	unsigned long deadline;
	int trial;

	for (trial = 0; trial < 60 && !failed; trial++) {
		struct ib_send_wr wr = { .opcode = opcode, .send_flags = IB_SEND_SIGNALED };

		if (!expect(!connect_pair(ends + 2)) || !register_target(&ends[1], 16))
			return;
		wr.ex.invalidate_rkey = mr->rkey;
		WRITE_ONCE(*last, 0);
		queue_work(writer_wq, &writer);
		for (deadline = jiffies + PATIENCE; !READ_ONCE(*last); cond_resched())
			if (!expect(time_before(jiffies, deadline)))
				break;

		if (opcode == IB_WR_SEND_WITH_INV)
			expect(!post_empty_receive(&ends[1]));
		expect(!ib_post_send(ends[opcode == IB_WR_LOCAL_INV].qp, &wr, NULL));
		expect(next_wc(&ends[1]).status == IB_WC_SUCCESS);
		WRITE_ONCE(*last, 0);
		flush_work(&writer);
		expect(!READ_ONCE(*last));
	}
}

static void local_invalidate(void)
{
	race_invalidation(IB_WR_LOCAL_INV);
}

static void send_with_invalidate(void)
{
	race_invalidation(IB_WR_SEND_WITH_INV);
}

/* What a storage request does. The case runs this while atomic allocations fail. */
static void storage_request(void)
{
	struct ib_send_wr send = { .opcode = IB_WR_SEND_WITH_INV };

	if (!register_target(&ends[1], 16))
		return;
	expect(transfer(&ends[0], IB_WR_RDMA_WRITE, 0, SZ_64K) == IB_WC_SUCCESS);
	expect(transfer(&ends[0], IB_WR_RDMA_READ, 0, SZ_64K) == IB_WC_SUCCESS);
	expect(!memcmp(target, source, SZ_64K));

	send.ex.invalidate_rkey = mr->rkey;
	expect(!post_empty_receive(&ends[1]));
	expect(perform(&ends[0], &send) == IB_WC_SUCCESS);
	expect(next_wc(&ends[1]).wc_flags & IB_WC_WITH_INVALIDATE);
}

#define TEST(name) { #name, name }

static const struct {
	const char *name;
	void (*run)(void);
} tests[] = {
	TEST(bad_wr), TEST(bad_opcode), TEST(rdma_ctxs), TEST(long_mr),
	TEST(handlers_outside_verbs), TEST(one_handler_at_a_time), TEST(whole_chains),
	TEST(local_invalidate), TEST(send_with_invalidate), TEST(storage_request),
};

static int create_end(struct end *end)
{
	const struct ib_cq_init_attr attr = { .cqe = 4 * DEPTH };
	struct ib_cq *cq = ib_create_cq(pd->device, on_completion, NULL, NULL, &attr);
	struct ib_qp_init_attr init = qp_shape(cq);
	struct ib_qp *qp;

	if (IS_ERR(cq))
		return PTR_ERR(cq);
	end->cq = cq;

	qp = ib_create_qp(pd, &init);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	end->qp = qp;
	return 0;
}

static int run_on_new_qps(void (*run)(void))
{
	struct end *end;
	int err = 0;

	for (end = ends; !err && end < ends + ARRAY_SIZE(ends); end++)
		err = create_end(end);
	err = err ?: connect_pair(ends);
	if (!err)
		run();

	for (end = ends; end < ends + ARRAY_SIZE(ends); end++) {
		if (end->qp)
			ib_destroy_qp(end->qp);
		if (end->cq)
			ib_destroy_cq(end->cq);
	}
	return err ?: failed ? -EBADE : 0;
}

static int run_on_device(struct ib_device *ibdev, void (*run)(void))
{
	int err;

	pd = ib_alloc_pd(ibdev, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);

	mr = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, run == long_mr ? MEMORY_PAGES : 16);
	err = PTR_ERR_OR_ZERO(mr);
	if (!err) {
		err = run_on_new_qps(run);
		ib_dereg_mr(mr);
	}
	ib_dealloc_pd(pd);
	return err;
}

static int client_add(struct ib_device *ibdev)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(tests); i++)
		if (!strcmp(dev_name(&ibdev->dev), device) && !strcmp(tests[i].name, test))
			result = run_on_device(ibdev, tests[i].run);
	return -EOPNOTSUPP;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = client_add,
};

static int __init kernel_user_init(void)
{
	source = kmalloc(SZ_64K, GFP_KERNEL);
	target = alloc_pages_exact(MEMORY_PAGES * PAGE_SIZE, GFP_KERNEL | __GFP_ZERO);
	writer_wq = alloc_workqueue("writer", WQ_UNBOUND, 0);
	if (source && target && writer_wq) {
		memset(source, 0x5a, SZ_64K);
		if (!ib_register_client(&client))
			ib_unregister_client(&client);
	}

	if (writer_wq)
		destroy_workqueue(writer_wq);
	kfree(source);
	if (target)
		free_pages_exact(target, MEMORY_PAGES * PAGE_SIZE);
	return result;
}

static void __exit kernel_user_exit(void)
{
}

module_init(kernel_user_init);
module_exit(kernel_user_exit);

MODULE_DESCRIPTION("Checks an RDMA driver as the kernel's verbs users would use it");
MODULE_LICENSE("GPL");
