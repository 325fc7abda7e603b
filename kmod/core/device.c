// SPDX-License-Identifier: GPL-2.0
/* What a device reports of itself. */
#include "base/params.h"
#include "core/device.h"

/* Belongs to no vendor. */
#define DCA_VENDOR_ID 0xffffff

/* 4.096 us << this is what the CM allows a peer for our ACK: enough for a busy CPU. */
#define DCA_ACK_DELAY 15

static void fill_limits(struct ib_device_attr *attr)
{
	attr->max_pd = dca_limit(DCA_RES_PDID);
	attr->max_qp = min(dca_limit(DCA_RES_QP), dca_limit(DCA_RES_QID));
	attr->max_cq = min(dca_limit(DCA_RES_CQ), dca_limit(DCA_RES_QID));
	attr->max_srq = dca_limit(DCA_RES_SRQS);
	attr->max_mr = dca_limit(DCA_RES_TPTMEM);
	attr->max_mw = attr->max_mr;
	attr->max_ah = dca_limit(DCA_RES_AH);
	attr->max_mcast_grp = dca_limit(DCA_RES_MCG);
	attr->max_mcast_qp_attach = DCA_MAX_GROUP_QPS;
	attr->max_total_mcast_qp_attach = attr->max_mcast_grp * DCA_MAX_GROUP_QPS;

	attr->max_qp_wr = DCA_MAX_WR;
	attr->max_srq_wr = DCA_MAX_WR;
	attr->max_cqe = DCA_MAX_CQE;
	attr->max_send_sge = DCA_MAX_SGE;
	attr->max_recv_sge = DCA_MAX_SGE;
	attr->max_sge_rd = DCA_MAX_SGE;
	attr->max_srq_sge = DCA_MAX_SGE;
	attr->max_qp_rd_atom = dca_param(&dca_max_rd_atomic);
	/* rdma_cm offers a peer one of these as the other, so they must be equal. */
	attr->max_qp_init_rd_atom = attr->max_qp_rd_atom;
	attr->max_res_rd_atom = attr->max_qp * attr->max_qp_rd_atom;
	attr->max_mr_size = U64_MAX;
	attr->max_fast_reg_page_list_len = DCA_MAX_FAST_REG_PAGES;
	attr->max_pkeys = 1;
}

static void offer_paging(struct ib_device_attr *attr)
{
	const u32 sends = IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV;
	struct ib_odp_caps *caps = &attr->odp_caps;

	dca_allow_on_demand(attr);
	caps->general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT;
	caps->per_transport_caps.ud_odp_caps = sends;
	caps->per_transport_caps.uc_odp_caps = sends | IB_ODP_SUPPORT_WRITE;
	caps->per_transport_caps.rc_odp_caps = sends | IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ |
					       IB_ODP_SUPPORT_ATOMIC;
	if (attr->device_cap_flags & DCA_DEVICE_FLUSH)
		caps->per_transport_caps.rc_odp_caps |= DCA_ODP_SUPPORT_NEW_VERBS;
}

static int dca_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			    struct ib_udata *udata)
{
	if (udata && udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return -EOPNOTSUPP;

	*attr = (struct ib_device_attr){
		.vendor_id = DCA_VENDOR_ID,
		.sys_image_guid = ibdev->node_guid,
		.page_size_cap = GENMASK_ULL(30, 12),
		.atomic_cap = IB_ATOMIC_HCA,
		.local_ca_ack_delay = DCA_ACK_DELAY,
		.device_cap_flags = IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR |
				    IB_DEVICE_CURR_QP_STATE_MOD | IB_DEVICE_PORT_ACTIVE_EVENT |
				    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_SRQ_RESIZE | IB_DEVICE_MEM_MGT_EXTENSIONS |
				    IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B |
				    IB_DEVICE_ATOMIC_WRITE | DCA_DEVICE_FLUSH,
	};
	dca_allow_user_unregister(attr);
	if (IS_ENABLED(CONFIG_MMU_NOTIFIER))
		offer_paging(attr);
	fill_limits(attr);
	return 0;
}

/* ib_core answers ibv_query_device(), and its kernel users, from a copy of the limits. */
void dca_device_refresh_limits(struct dca_device *dev)
{
	fill_limits(&dev->ibdev.attrs);
}

/* rdma-ndd puts the host's name in the node description. */
static int dca_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *modify)
{
	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;

	memcpy(ibdev->node_desc, modify->node_desc, sizeof(ibdev->node_desc));
	return 0;
}

/* Scripts that were written for rxe find the netdev here. */
static ssize_t parent_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", to_dca_dev(rdma_device_to_ibdev(device))->netdev->name);
}
static DEVICE_ATTR_RO(parent);

static struct attribute *attributes[] = { &dev_attr_parent.attr, NULL };
const struct attribute_group dca_device_group = { .attrs = attributes };

const struct ib_device_ops dca_device_ops = {
	.query_device = dca_query_device,
	.modify_device = dca_modify_device,
};

/* @ibdev if it is one of ours, else NULL. The driver ID cannot tell, since it is rxe's. */
struct dca_device *dca_device_from(struct ib_device *ibdev)
{
	return ibdev->ops.query_device == dca_query_device ? to_dca_dev(ibdev) : NULL;
}
