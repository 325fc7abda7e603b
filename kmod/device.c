// SPDX-License-Identifier: GPL-2.0
/* A device's memory and what it says of itself. link.c decides when there is one. */
#include <linux/netdevice.h>
#include <linux/random.h>
#include <net/addrconf.h>

#include "device.h"
#include "diag/journal.h"
#include "diag/restrack.h"
#include "gid.h"
#include "link.h"
#include "params.h"
#include "pool/pool.h"
#include "port.h"
#include "transport/hook.h"
#include "verbs/ah.h"
#include "verbs/context.h"
#include "verbs/cq.h"
#include "verbs/key.h"
#include "verbs/multicast.h"
#include "verbs/qp.h"
#include "verbs/srq.h"

/* Belongs to no vendor. */
#define DCA_VENDOR_ID 0xffffff

/* The version of rdma_user_rxe.h's structures that the provider expects. */
#define RXE_USER_ABI 2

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
	attr->max_qp_init_rd_atom = DCA_MAX_READS;
	attr->max_res_rd_atom = attr->max_qp * attr->max_qp_rd_atom;
	attr->max_mr_size = U64_MAX;
	attr->max_fast_reg_page_list_len = DCA_MAX_FAST_REG_PAGES;
	attr->max_pkeys = 1;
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
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG,
	};
	fill_limits(attr);
	return 0;
}

/* ib_core calls this last, however the device ends; every verbs object has gone. */
static void dca_dealloc_driver(struct ib_device *ibdev)
{
	struct dca_device *dev = to_dca_dev(ibdev);

	/*
	 * Packets come through the hooks, or from other devices by way of our
	 * GIDs, which ib_core has deleted. Both find us under RCU.
	 */
	dca_hook_remove(dev);
	synchronize_net();

	dca_outage_destroy(dev);
	dca_tables_destroy(dev);
	dca_journal_destroy(dev->journal);
	if (dev->kernel_pool)
		dca_pool_put(dev->kernel_pool);
	if (dev->account)
		dca_account_put(dev->account);
	dca_link_forget(dev);
	dev_put(dev->netdev);
}

static const struct ib_device_ops dca_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = RXE_USER_ABI,
	.query_device = dca_query_device,
	.dealloc_driver = dca_dealloc_driver,
};

static const struct ib_device_ops *const all_ops[] = {
	&dca_device_ops, &dca_port_ops, &dca_gid_ops, &dca_context_ops,
	&dca_mr_ops, &dca_mw_ops, &dca_ah_ops, &dca_cq_ops, &dca_srq_ops,
	&dca_qp_ops, &dca_qp_state_ops, &dca_post_ops, &dca_multicast_ops,
	&dca_counter_ops, &dca_restrack_ops,
};

/* @ibdev if it is one of ours, else NULL. The driver ID cannot tell, since it is rxe's. */
struct dca_device *dca_device_from(struct ib_device *ibdev)
{
	return ibdev->ops.query_device == dca_query_device ? to_dca_dev(ibdev) : NULL;
}

/* Makes a device that nothing can reach yet. ib_dealloc_device() undoes it. */
struct dca_device *dca_device_create(const char *name, struct net_device *netdev)
{
	struct dca_device *dev = ib_alloc_device(dca_device, ibdev);
	struct dca_pool *pool;
	size_t i;

	if (!dev)
		return NULL;

	dev_hold(netdev);
	dev->netdev = netdev;
	dev->key_seed = get_random_u32();
	INIT_LIST_HEAD(&dev->groups);
	INIT_LIST_HEAD(&dev->link);
	INIT_LIST_HEAD(&dev->processes);
	mutex_init(&dev->groups_lock);
	dca_tables_init(dev);
	dca_outage_init(dev);

	dev->ibdev.node_type = RDMA_NODE_IB_CA;
	dev->ibdev.phys_port_cnt = 1;
	dev->ibdev.num_comp_vectors = num_possible_cpus();
	dev->ibdev.uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				      BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	strscpy(dev->ibdev.node_desc, KBUILD_MODNAME, sizeof(dev->ibdev.node_desc));
	addrconf_addr_eui48((u8 *)&dev->ibdev.node_guid, netdev->dev_addr);
	for (i = 0; i < ARRAY_SIZE(all_ops); i++)
		ib_set_device_ops(&dev->ibdev, all_ops[i]);

	dev->account = dca_account_create(name);
	dev->journal = dca_journal_create();
	if (!dev->account || !dev->journal)
		goto err_dealloc;
	pool = dca_pool_open(dev->account, NULL);
	if (IS_ERR(pool))
		goto err_dealloc;
	dev->kernel_pool = pool;
	return dev;

err_dealloc:
	ib_dealloc_device(&dev->ibdev);
	return NULL;
}
