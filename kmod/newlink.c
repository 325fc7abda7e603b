// SPDX-License-Identifier: GPL-2.0
/* "rdma link add NAME type dca netdev NETDEV" */
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>
#include <rdma/rdma_netlink.h>

#include "core/links.h"
#include "device.h"
#include "newlink.h"
#include "transport/udp_rx.h"

static int refuse(const struct net_device *netdev, const char *why, int err)
{
	pr_err("cannot add a link to %s: %s\n", netdev->name, why);
	return err;
}

static int check_netdev(struct net_device *netdev)
{
	struct ib_device *rxe;

	ASSERT_RTNL();

	if (netdev->reg_state != NETREG_REGISTERED)
		return -ENODEV;
	/* ib_core gives a VLAN's addresses only to a device on the netdev below it. */
	if (is_vlan_dev(netdev))
		return refuse(netdev, "it is a VLAN; a link on its parent serves it", -EINVAL);

	rxe = ib_device_get_by_netdev(netdev, RDMA_DRIVER_RXE);
	if (rxe) {
		ib_device_put(rxe);
		return refuse(netdev, "it already has an rxe link", -EEXIST);
	}
	return 0;
}

static int add_link(const char *name, struct net_device *netdev, int gids)
{
	struct dca_device *dev = dca_device_create(name, netdev, gids);
	int err;

	if (!dev)
		return -ENOMEM;

	mutex_lock(&dca_register_lock);
	rtnl_lock();
	err = check_netdev(netdev);
	if (!err && !dca_link_enlist(dev))
		err = refuse(netdev, "it already has a dca link", -EEXIST);
	rtnl_unlock();

	if (!err) {
		dca_udp_rx_start(dev);
		err = ib_register_device(&dev->ibdev, name, NULL);
	}
	if (err)
		ib_dealloc_device(&dev->ibdev);
	mutex_unlock(&dca_register_lock);
	return err;
}

static int dca_newlink(const char *name, struct net_device *netdev)
{
	return add_link(name, netdev, DCA_GID_TABLE_LEN);
}

/*
 * ib_core makes three sysfs files for each slot of a GID table, and makes them again in
 * every network namespace. For 32 links in 32 namespaces that would be three million.
 */
static int dca_node_newlink(const char *name, struct net_device *netdev)
{
	return add_link(name, netdev, DCA_NODE_GID_TABLE_LEN);
}

static struct rdma_link_ops link_ops = {
	.type = "dca",
	.newlink = dca_newlink,
};

static struct rdma_link_ops node_link_ops = {
	.type = "dca_node",
	.newlink = dca_node_newlink,
};

int dca_newlink_init(void)
{
	rdma_link_register(&link_ops);
	rdma_link_register(&node_link_ops);
	return 0;
}

/* Waits for any link that is being added. */
void dca_newlink_exit(void)
{
	rdma_link_unregister(&node_link_ops);
	rdma_link_unregister(&link_ops);
}
