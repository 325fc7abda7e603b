// SPDX-License-Identifier: GPL-2.0
/* Assembles a device from the folders' parts, and takes it apart. */
#include <linux/netdevice.h>
#include <linux/random.h>
#include <net/addrconf.h>

#include "core/gid.h"
#include "core/links.h"
#include "core/port.h"
#include "core/rxe_pin.h"
#include "device.h"
#include "diag/journal.h"
#include "diag/ops.h"
#include "inject/outage.h"
#include "pool/pool.h"
#include "qp/ops.h"
#include "transport/udp_rx.h"
#include "verbs/ah.h"
#include "verbs/context.h"
#include "verbs/cq.h"
#include "verbs/mkey.h"
#include "verbs/multicast.h"
#include "verbs/srq.h"

/* The version of rdma_user_rxe.h's structures that the provider expects. */
#define RXE_USER_ABI 2

/* ib_core calls this last, however the device ends; every verbs object has gone. */
static void dca_dealloc_driver(struct ib_device *ibdev)
{
	struct dca_device *dev = to_dca_dev(ibdev);

	/*
	 * Packets come from the IP stack, or from other devices by way of our
	 * GIDs, which ib_core has deleted. Both find us under RCU.
	 */
	dca_udp_rx_stop(dev);
	synchronize_net();

	dca_outage_destroy(dev->outage);
	dca_tables_destroy(dev);
	dca_journal_destroy(dev->journal);
	if (dev->kernel_pool)
		dca_pool_put(dev->kernel_pool);
	if (dev->account)
		dca_account_put(dev->account);
	dca_rxe_unpin();
	dca_link_forget(dev);
	dev_put(dev->netdev);
}

static const struct ib_device_ops dca_driver_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = RXE_USER_ABI,
	.dealloc_driver = dca_dealloc_driver,
};

static const struct ib_device_ops *const all_ops[] = {
	&dca_driver_ops, &dca_device_ops, &dca_port_ops, &dca_gid_ops, &dca_context_ops,
	&dca_mr_ops, &dca_mw_ops, &dca_ah_ops, &dca_cq_ops, &dca_srq_ops,
	&dca_qp_ops, &dca_qp_state_ops, &dca_post_ops, &dca_multicast_ops,
	&dca_counter_ops, &dca_pma_ops, &dca_restrack_ops,
};

/* Makes a device that nothing can reach yet. ib_dealloc_device() undoes it. */
struct dca_device *dca_device_create(const char *name, struct net_device *netdev, int gids)
{
	struct dca_device *dev = ib_alloc_device(dca_device, ibdev);
	struct dca_pool *pool;
	size_t i;

	if (!dev)
		return NULL;

	dca_rxe_pin();
	dev_hold(netdev);
	dev->netdev = netdev;
	dev->gid_table_len = gids;
	dev->key_seed = get_random_u32();
	INIT_LIST_HEAD(&dev->groups);
	INIT_LIST_HEAD(&dev->rx_link);
	INIT_LIST_HEAD(&dev->link);
	INIT_LIST_HEAD(&dev->processes);
	mutex_init(&dev->groups_lock);
	dca_tables_init(dev);

	dev->ibdev.node_type = RDMA_NODE_IB_CA;
	dev->ibdev.phys_port_cnt = 1;
	dev->ibdev.num_comp_vectors = num_possible_cpus();
	dca_enable_usual_commands(&dev->ibdev);
	dev->ibdev.uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				      BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	strscpy(dev->ibdev.node_desc, KBUILD_MODNAME, sizeof(dev->ibdev.node_desc));
	addrconf_addr_eui48((u8 *)&dev->ibdev.node_guid, netdev->dev_addr);
	for (i = 0; i < ARRAY_SIZE(all_ops); i++)
		ib_set_device_ops(&dev->ibdev, all_ops[i]);
	dca_set_device_group(&dev->ibdev, &dca_device_group);

	dev->account = dca_account_create(name);
	dev->journal = dca_journal_create();
	dev->outage = dca_outage_create(dev);
	if (!dev->account || !dev->journal || !dev->outage)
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
