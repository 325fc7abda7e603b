// SPDX-License-Identifier: GPL-2.0
#include "diag/dump_menu.h"

static const struct dca_occasion live;

static void *add_record(struct dca_stage *stage, enum dca_dump_resource resource)
{
	return dca_stage_record(stage, resource, dca_menu[resource].layout, 0);
}

static void refer(struct dca_stage *stage, enum dca_dump_resource resource, u32 index)
{
	struct dca_reference_body *body = dca_stage_add(stage, DCA_SEG_REFERENCE, sizeof(*body));

	body->resource = cpu_to_le32(resource);
	body->index1 = cpu_to_le32(index);
	strscpy(body->name, dca_menu[resource].name, sizeof(body->name));
}

static void stage_qpc(struct dca_stage *stage, void *object)
{
	struct dca_qp *qp = object;
	const struct ib_qp *ibqp = &qp->ibqp;

	dca_qpc_fill_live(add_record(stage, DCA_DUMP_FULL_QPC), qp);

	refer(stage, DCA_DUMP_SND_BUFF, ibqp->qp_num);
	if (ibqp->srq)
		refer(stage, DCA_DUMP_FULL_SRQC, to_dca_srq(ibqp->srq)->handle->num);
	else
		refer(stage, DCA_DUMP_RCV_BUFF, ibqp->qp_num);
	if (READ_ONCE(qp->resp.rdb))
		refer(stage, DCA_DUMP_RDB, ibqp->qp_num);
	refer(stage, DCA_DUMP_FULL_CQC, to_dca_cq(ibqp->send_cq)->num);
	if (ibqp->recv_cq != ibqp->send_cq)
		refer(stage, DCA_DUMP_FULL_CQC, to_dca_cq(ibqp->recv_cq)->num);
}

static void stage_cqc(struct dca_stage *stage, void *object)
{
	struct dca_cq *cq = object;

	dca_cqc_fill(add_record(stage, DCA_DUMP_FULL_CQC), cq, live);
	refer(stage, DCA_DUMP_CQ_BUFF, cq->num);
}

static void stage_srqc(struct dca_stage *stage, void *object)
{
	struct dca_srq *srq = object;

	dca_srqc_fill(add_record(stage, DCA_DUMP_FULL_SRQC), srq, live);
	refer(stage, DCA_DUMP_SRQ_BUFF, srq->handle->num);
}

/* A bound window refers to its region, and one of type 2 to its QP as well. */
static void stage_mkey(struct dca_stage *stage, void *object)
{
	struct dca_mkey *key = object;

	dca_mkey_fill(add_record(stage, DCA_DUMP_MKEY), key, live);

	spin_lock_bh(&key->lock);
	if (dca_mkey_is_mw(key) && key->grant.mr) {
		refer(stage, DCA_DUMP_MKEY, key->grant.mr->ibmr.lkey);
		if (key->grant.qpn)
			refer(stage, DCA_DUMP_FULL_QPC, key->grant.qpn);
	}
	spin_unlock_bh(&key->lock);
}

static void stage_sqpc(struct dca_stage *stage, void *qp)
{
	dca_sqpc_fill(add_record(stage, DCA_DUMP_HW_SQPC), qp);
}

static void stage_rqpc(struct dca_stage *stage, void *qp)
{
	dca_rqpc_fill(add_record(stage, DCA_DUMP_HW_RQPC), qp);
}

static void stage_eqc(struct dca_stage *stage, void *dev)
{
	dca_eqc_fill(add_record(stage, DCA_DUMP_FULL_EQC), dev);
	refer(stage, DCA_DUMP_EQ_BUFF, 0);
}

#define ITEM(id, ...) [DCA_DUMP_##id] = { .name = #id, __VA_ARGS__ }
#define OF_QP .index1 = "qpn", .table = DCA_TABLE_QP
#define OF_CQ .index1 = "cqn", .table = DCA_TABLE_CQ
#define OF_SRQ .index1 = "srqn", .table = DCA_TABLE_SRQ
#define OF_KEY .index1 = "key", .table = DCA_TABLE_MKEY

const struct dca_menu_item dca_menu[DCA_NR_DUMP_RESOURCES] = {
	ITEM(MENU, .describes = GENMASK(DCA_NR_DUMP_RESOURCES - 1, 0)),
	ITEM(FULL_QPC, OF_QP, .layout = &dca_qpc_layout, .context = stage_qpc),
	ITEM(FULL_CQC, OF_CQ, .layout = &dca_cqc_layout, .context = stage_cqc),
	ITEM(FULL_SRQC, OF_SRQ, .layout = &dca_srqc_layout, .context = stage_srqc),
	ITEM(MKEY, OF_KEY, .layout = &dca_mkey_layout, .context = stage_mkey),
	ITEM(HW_SQPC, OF_QP, .layout = &dca_sqpc_layout, .context = stage_sqpc),
	ITEM(HW_RQPC, OF_QP, .layout = &dca_rqpc_layout, .context = stage_rqpc),
	ITEM(SND_BUFF, OF_QP, .layout = &dca_send_layout, .entries = &dca_sq_entries),
	ITEM(RCV_BUFF, OF_QP, .layout = &dca_recv_layout, .entries = &dca_rq_entries),
	ITEM(SRQ_BUFF, OF_SRQ, .layout = &dca_shared_layout, .entries = &dca_srq_entries),
	ITEM(CQ_BUFF, OF_CQ, .layout = &dca_cqe_layout, .entries = &dca_cq_entries),
	ITEM(RDB, OF_QP, .layout = &dca_replay_layout, .entries = &dca_rdb_entries),
	ITEM(FULL_EQC, .layout = &dca_eqc_layout, .context = stage_eqc),
	ITEM(EQ_BUFF, .layout = &dca_event_layout, .first_log = DCA_LOG_EVENT, .logs = 1),
	ITEM(DROP_BUFF, .layout = &dca_dropped_layout, .first_log = DCA_LOG_DROP, .logs = 1),
	ITEM(SNAPSHOTS, .describes = GENMASK(DCA_DUMP_MKEY, DCA_DUMP_FULL_QPC),
	     .first_log = DCA_LOG_QP, .logs = DCA_NR_SNAPSHOT_LOGS),
};

/* The resource with this name or number; one that is not on the menu if there is none. */
u32 dca_menu_find(const char *name)
{
	u32 resource;

	if (!kstrtou32(name, 0, &resource))
		return resource;

	for (resource = 0; resource < DCA_NR_DUMP_RESOURCES; resource++)
		if (!strcasecmp(name, dca_menu[resource].name))
			return resource;
	return U32_MAX;
}

void dca_menu_describe(struct dca_stage *stage, enum dca_dump_resource resource,
		       unsigned long *words_sent)
{
	struct dca_menu_body *body = dca_stage_add(stage, DCA_SEG_MENU, sizeof(*body));
	const struct dca_menu_item *item = &dca_menu[resource];
	const struct dca_layout *layout = item->layout;

	body->resource = cpu_to_le32(resource);
	strscpy(body->name, item->name, sizeof(body->name));
	if (item->index1)
		strscpy(body->index1, item->index1, sizeof(body->index1));
	if (item->entries)
		strscpy(body->index2, "slot", sizeof(body->index2));
	if (!layout)
		return;

	body->record_size = cpu_to_le16(layout->size);
	body->item_size = cpu_to_le16(layout->item ? layout->item->size : 0);
	dca_stage_fields(stage, resource, layout, words_sent);
}
