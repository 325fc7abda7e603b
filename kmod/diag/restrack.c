// SPDX-License-Identifier: GPL-2.0
/*
 * Our part of "rdma res show -dd" and "-r". ib_core may still be listing a QP or
 * a CQ that we have destroyed, so each is looked up again by number.
 */
#include <net/netlink.h>
#include <rdma/restrack.h>

#include "diag/dump_contexts.h"
#include "diag/ops.h"
#include "diag/qp_report.h"
#include "verbs/cq.h"

struct detail {
	const char *name;
	u64 value;
};

static int put_details(struct sk_buff *msg, const struct detail *details, size_t count)
{
	for (; count; count--, details++)
		if (details->value > U32_MAX ?
			    rdma_nl_put_driver_u64(msg, details->name, details->value) :
			    rdma_nl_put_driver_u32(msg, details->name, details->value))
			return -EMSGSIZE;
	return 0;
}

static int put_qp(struct sk_buff *msg, void *object)
{
	struct dca_qp *qp = object;
	const struct detail details[] = {
		{ "path_mtu", qp->attr.mtu },
		{ "ring_bytes", dca_ring_size(qp->sq) + dca_ring_size(qp->rq) },
		{ "sq_pages", dca_ring_held(qp->sq) },
		{ "rq_pages", dca_ring_held(qp->rq) },
		{ "sq_pending", dca_ring_state(qp->sq).pending },
		{ "rq_pending", qp->rq ? dca_ring_state(qp->rq).pending : 0 },
		{ "send_cqn", to_dca_cq(qp->ibqp.send_cq)->num },
		{ "recv_cqn", to_dca_cq(qp->ibqp.recv_cq)->num },
	};
	u64 counters[DCA_NR_QP_COUNTERS];
	char state[DCA_ATTACHMENT_LEN];
	int i, err;

	err = rdma_nl_put_driver_string(msg, "dca_state", dca_qp_attachment(qp, state)) ?:
	      put_details(msg, details, ARRAY_SIZE(details));

	dca_qp_counters(qp, counters);
	for (i = 0; i < DCA_NR_QP_COUNTERS && !err; i++)
		err = rdma_nl_put_driver_u64(msg, dca_qp_counter_names[i], counters[i]);
	return err;
}

static int put_cq(struct sk_buff *msg, void *object)
{
	struct dca_cq *cq = object;
	const struct detail details[] = {
		{ "dca_cqn", cq->num },
		{ "pending", dca_cq_pending(cq) },
		{ "completions", READ_ONCE(cq->completions) },
		{ "armed", !!READ_ONCE(cq->armed) },
		{ "overrun", READ_ONCE(cq->overrun) },
	};

	return put_details(msg, details, ARRAY_SIZE(details));
}

static int put_mr(struct sk_buff *msg, void *object)
{
	struct dca_mr *mr = object;
	const struct dca_grant grant = dca_mkey_grant(&mr->key);
	const struct detail details[] = {
		{ "valid", !!grant.mr },
		{ "pages", dca_mr_pages(mr) },
		{ "windows", max(atomic_read(&mr->windows), 0) },
	};

	return rdma_nl_put_driver_u32_hex(msg, "access", grant.access) ?:
	       put_details(msg, details, ARRAY_SIZE(details));
}

static int put_nested(struct sk_buff *msg, int (*put)(struct sk_buff *, void *), void *object)
{
	struct nlattr *nest = nla_nest_start(msg, RDMA_NLDEV_ATTR_DRIVER);

	if (!nest || put(msg, object)) {
		nla_nest_cancel(msg, nest);
		return -EMSGSIZE;
	}
	nla_nest_end(msg, nest);
	return 0;
}

static int dca_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct dca_qp *qp = dca_table_get(to_dca_dev(ibqp->device), DCA_TABLE_QP, ibqp->qp_num);
	int err;

	if (!qp)
		return 0;

	err = put_nested(msg, put_qp, qp);
	dca_qp_put(qp);
	return err;
}

static int dca_fill_res_cq_entry(struct sk_buff *msg, struct ib_cq *ibcq)
{
	struct dca_device *dev = to_dca_dev(ibcq->device);
	struct dca_cq *cq = dca_table_get(dev, DCA_TABLE_CQ, to_dca_cq(ibcq)->num);
	int err;

	if (!cq)
		return 0;

	err = put_nested(msg, put_cq, cq);
	dca_handle_put(cq->handle);
	return err;
}

static int dca_fill_res_mr_entry(struct sk_buff *msg, struct ib_mr *ibmr)
{
	return put_nested(msg, put_mr, container_of(ibmr, struct dca_mr, ibmr));
}

/* A raw context is a dump's record, which the dump's menu describes. */
static int dca_fill_res_qp_entry_raw(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct dca_qp *qp = dca_table_get(to_dca_dev(ibqp->device), DCA_TABLE_QP, ibqp->qp_num);
	u8 record[DCA_RECORD_MAX];

	if (!qp)
		return -EAGAIN;

	dca_qpc_fill_live(record, qp);
	dca_qp_put(qp);
	return nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, dca_qpc_layout.size, record);
}

static int dca_fill_res_cq_entry_raw(struct sk_buff *msg, struct ib_cq *ibcq)
{
	struct dca_device *dev = to_dca_dev(ibcq->device);
	struct dca_cq *cq = dca_table_get(dev, DCA_TABLE_CQ, to_dca_cq(ibcq)->num);
	u8 record[DCA_RECORD_MAX];

	if (!cq)
		return -EAGAIN;

	dca_cqc_fill(record, cq, (struct dca_occasion){});
	dca_handle_put(cq->handle);
	return nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, dca_cqc_layout.size, record);
}

static int dca_fill_res_mr_entry_raw(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct dca_mr *mr = container_of(ibmr, struct dca_mr, ibmr);
	u8 record[DCA_RECORD_MAX];

	dca_mkey_fill(record, &mr->key, (struct dca_occasion){});
	return nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, dca_mkey_layout.size, record);
}

const struct ib_device_ops dca_restrack_ops = {
	.fill_res_qp_entry = dca_fill_res_qp_entry,
	.fill_res_cq_entry = dca_fill_res_cq_entry,
	.fill_res_mr_entry = dca_fill_res_mr_entry,
	.fill_res_qp_entry_raw = dca_fill_res_qp_entry_raw,
	.fill_res_cq_entry_raw = dca_fill_res_cq_entry_raw,
	.fill_res_mr_entry_raw = dca_fill_res_mr_entry_raw,
};
