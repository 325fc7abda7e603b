// SPDX-License-Identifier: GPL-2.0
/*
 * "rdma link add ... type dca", and the end of a link when its netdev, its
 * namespace or this module goes.
 *
 * We share rxe's driver ID, so two of ib_core's services are closed to us.
 * After ib_device_set_netdev(), rxe would find our device and take it for its
 * own; and ib_unregister_driver() would remove rxe's devices. Hence our own
 * list, notifier and workqueue.
 */
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>
#include <linux/wait_bit.h>
#include <rdma/rdma_netlink.h>

#include "device.h"
#include "link.h"
#include "port.h"
#include "transport/hook.h"

static LIST_HEAD(links);
static DEFINE_SPINLOCK(links_lock);

/* Held while a device is registered, so that its removal never meets it half made. */
static DEFINE_MUTEX(register_lock);

static struct workqueue_struct *removal_wq;

static struct dca_device *find_link(const struct net_device *netdev)
{
	struct dca_device *dev;

	lockdep_assert_held(&links_lock);

	list_for_each_entry(dev, &links, link)
		if (dev->netdev == netdev)
			return dev;
	return NULL;
}

/* Whether any link is in @net; with NULL, anywhere. */
static bool has_links(const struct net *net)
{
	struct dca_device *dev;
	bool found = false;

	spin_lock(&links_lock);
	list_for_each_entry(dev, &links, link)
		found |= !net || dev->net == net;
	spin_unlock(&links_lock);
	return found;
}

void dca_link_forget(struct dca_device *dev)
{
	spin_lock(&links_lock);
	list_del_init(&dev->link);
	spin_unlock(&links_lock);

	/* Pairs with the barrier in wait_var_event(). */
	smp_mb();
	wake_up_var(&links);
}

static void removal_work_fn(struct work_struct *work)
{
	struct dca_device *dev = container_of(work, struct dca_device, removal);

	mutex_lock(&register_lock);
	mutex_unlock(&register_lock);

	/* Harmless if "rdma link del" came first, or registration failed. */
	ib_unregister_device(&dev->ibdev);
	put_device(&dev->ibdev.dev);
}

/* Unregistering takes RTNL and waits for the device's users, so this only starts it. */
void dca_link_remove(struct dca_device *dev)
{
	get_device(&dev->ibdev.dev);
	if (!queue_work(removal_wq, &dev->removal))
		put_device(&dev->ibdev.dev);
}

void dca_link_flush_removals(void)
{
	flush_workqueue(removal_wq);
}

/* The first registered device at or past *@index, for ib_device_put(). Moves @index past it. */
struct dca_device *dca_link_get_next(u32 *index)
{
	struct dca_device *dev, *found = NULL;

	spin_lock(&links_lock);
	list_for_each_entry(dev, &links, link) {
		if (dev->ibdev.index < *index || (found && found->ibdev.index < dev->ibdev.index) ||
		    !ib_device_try_get(&dev->ibdev))
			continue;
		if (found)
			ib_device_put(&found->ibdev);
		found = dev;
	}
	spin_unlock(&links_lock);

	if (found)
		*index = found->ibdev.index + 1;
	return found;
}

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
	if (netdev->type != ARPHRD_ETHER)
		return refuse(netdev, "it is not Ethernet", -EINVAL);
	if (is_vlan_dev(netdev))
		return refuse(netdev, "it is a VLAN; a link on its parent serves it", -EINVAL);
	if (netif_is_lag_port(netdev) || netif_is_any_bridge_port(netdev))
		return refuse(netdev, "it is a bond or bridge port; use its master", -EINVAL);

	rxe = ib_device_get_by_netdev(netdev, RDMA_DRIVER_RXE);
	if (rxe) {
		ib_device_put(rxe);
		return refuse(netdev, "it already has an rxe link", -EEXIST);
	}
	return 0;
}

/* From here on the notifier sees @dev, and no event has been missed. */
static int enlist(struct dca_device *dev)
{
	bool taken;
	int err;

	ASSERT_RTNL();

	err = check_netdev(dev->netdev);
	if (err)
		return err;

	INIT_WORK(&dev->removal, removal_work_fn);
	dev->net = dev_net(dev->netdev);
	dca_port_refresh(dev);

	spin_lock(&links_lock);
	taken = find_link(dev->netdev);
	if (!taken)
		list_add_tail(&dev->link, &links);
	spin_unlock(&links_lock);
	return taken ? refuse(dev->netdev, "it already has a dca link", -EEXIST) : 0;
}

static int dca_newlink(const char *name, struct net_device *netdev)
{
	struct dca_device *dev = dca_device_create(name, netdev);
	int err;

	if (!dev)
		return -ENOMEM;

	mutex_lock(&register_lock);
	rtnl_lock();
	err = enlist(dev);
	rtnl_unlock();

	if (!err)
		err = dca_hook_add(dev);
	if (!err)
		err = ib_register_device(&dev->ibdev, name, NULL);
	if (err)
		ib_dealloc_device(&dev->ibdev);
	mutex_unlock(&register_lock);
	return err;
}

static struct rdma_link_ops link_ops = {
	.type = "dca",
	.newlink = dca_newlink,
};

static int netdev_event(struct notifier_block *nb, unsigned long event, void *info)
{
	struct dca_device *dev;

	spin_lock(&links_lock);
	dev = find_link(netdev_notifier_info_to_dev(info));
	/* Also sent when the netdev moves to another namespace. */
	if (dev && event == NETDEV_UNREGISTER)
		dca_link_remove(dev);
	else if (dev)
		dca_port_refresh(dev);
	spin_unlock(&links_lock);
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = netdev_event,
};

/* Its netdevs have left, so each removal is on its way. They still need the namespace. */
static void __net_exit net_exit(struct net *net)
{
	wait_var_event(&links, !has_links(net));
}

static struct pernet_operations net_ops = {
	.exit = net_exit,
};

int dca_link_init(void)
{
	int err;

	removal_wq = alloc_workqueue("dca_removal", WQ_UNBOUND, 0);
	if (!removal_wq)
		return -ENOMEM;

	err = register_pernet_subsys(&net_ops);
	if (err)
		goto err_destroy_wq;
	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		goto err_unregister_pernet;

	rdma_link_register(&link_ops);
	return 0;

err_unregister_pernet:
	unregister_pernet_subsys(&net_ops);
err_destroy_wq:
	destroy_workqueue(removal_wq);
	return err;
}

void dca_link_exit(void)
{
	struct dca_device *dev;

	/* No new link, and none half added. */
	rdma_link_unregister(&link_ops);

	spin_lock(&links_lock);
	list_for_each_entry(dev, &links, link)
		dca_link_remove(dev);
	spin_unlock(&links_lock);
	wait_var_event(&links, !has_links(NULL));

	/* With no link, nothing queues more work. */
	unregister_netdevice_notifier(&netdev_notifier);
	unregister_pernet_subsys(&net_ops);
	destroy_workqueue(removal_wq);
}
