// SPDX-License-Identifier: GPL-2.0
#include <linux/ethtool.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_mad.h>

#include "base/intercept.h"
#include "base/observe.h"
#include "core/port.h"

/* Tells programs and kernel users if the port's state has changed. Called under RTNL. */
void dca_port_refresh(struct dca_device *dev)
{
	bool active = netif_running(dev->netdev) && netif_carrier_ok(dev->netdev) &&
		      !dca_intercept_port(dev);
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = DCA_PORT,
		.event = active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	ASSERT_RTNL();

	if (active == dev->port_active)
		return;
	WRITE_ONCE(dev->port_active, active);
	if (!active)
		dca_count(dev->account, DCA_CNT_LINK_DOWNED);

	if (!ib_device_try_get(&dev->ibdev))
		return;
	dca_observe_event(dev, dev->kernel_pool, event.event, DCA_PORT);
	ib_dispatch_event(&event);
	ib_device_put(&dev->ibdev);
}

enum ib_mtu dca_port_mtu(const struct dca_device *dev)
{
	return iboe_get_mtu(READ_ONCE(dev->netdev->mtu)) ?: IB_MTU_256;
}

static enum ib_port_phys_state phys_state(const struct dca_device *dev, bool active)
{
	if (active)
		return IB_PORT_PHYS_STATE_LINK_UP;
	return netif_running(dev->netdev) ? IB_PORT_PHYS_STATE_POLLING :
					    IB_PORT_PHYS_STATE_DISABLED;
}

static int dca_query_port(struct ib_device *ibdev, dca_port_t port, struct ib_port_attr *attr)
{
	struct dca_device *dev = to_dca_dev(ibdev);
	const struct ethtool_ops *ethtool = dev->netdev->ethtool_ops;
	bool active = READ_ONCE(dev->port_active);

	attr->state = active ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = phys_state(dev, active);
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = dca_port_mtu(dev);
	attr->max_msg_sz = DCA_MAX_MESSAGE;
	attr->gid_tbl_len = dev->gid_table_len;
	attr->ip_gids = true;
	attr->pkey_tbl_len = 1;
	attr->max_vl_num = 1;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->bad_pkey_cntr = dca_count_read(dev->account, DCA_CNT_DROP(DCA_DROP_PKEY));
	attr->qkey_viol_cntr = dca_count_read(dev->account, DCA_CNT_DROP(DCA_DROP_QKEY));

	/* ib_get_eth_speed() logs a line each time that it meets a netdev with no speed. */
	if (active && ethtool && ethtool->get_link_ksettings)
		return ib_get_eth_speed(ibdev, port, &attr->active_speed, &attr->active_width);

	attr->active_speed = IB_SPEED_SDR;
	attr->active_width = IB_WIDTH_1X;
	return 0;
}

static int dca_get_port_immutable(struct ib_device *ibdev, dca_port_t port,
				  struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->gid_tbl_len = to_dca_dev(ibdev)->gid_table_len;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int dca_query_pkey(struct ib_device *ibdev, dca_port_t port, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;

	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

static enum rdma_link_layer dca_get_link_layer(struct ib_device *ibdev, dca_port_t port)
{
	return IB_LINK_LAYER_ETHERNET;
}

static struct net_device *dca_get_netdev(struct ib_device *ibdev, dca_port_t port)
{
	struct net_device *netdev = to_dca_dev(ibdev)->netdev;

	dev_hold(netdev);
	return netdev;
}

const struct ib_device_ops dca_port_ops = {
	.query_port = dca_query_port,
	.get_port_immutable = dca_get_port_immutable,
	.query_pkey = dca_query_pkey,
	.get_link_layer = dca_get_link_layer,
	.get_netdev = dca_get_netdev,
};
