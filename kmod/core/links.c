// SPDX-License-Identifier: GPL-2.0
/*
 * The list of links, and the end of a link when its netdev, its namespace or
 * this module goes.
 *
 * We share rxe's driver ID, so two of ib_core's services are closed to us.
 * After ib_device_set_netdev(), rxe would find our device and take it for its
 * own; and ib_unregister_driver() would remove rxe's devices. Hence our own
 * list, notifier and workqueue.
 */
#include <linux/rtnetlink.h>
#include <linux/wait_bit.h>

#include "core/device.h"
#include "core/links.h"
#include "core/port.h"

static LIST_HEAD(links);
static DEFINE_SPINLOCK(links_lock);

/* Held while a device is being registered, so that its removal waits for that to end. */
DEFINE_MUTEX(dca_register_lock);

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

	mutex_lock(&dca_register_lock);
	mutex_unlock(&dca_register_lock);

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

/* From here on the notifier sees @dev. Returns false if its netdev has a link already. */
bool dca_link_enlist(struct dca_device *dev)
{
	bool taken;

	lockdep_assert_held(&dca_register_lock);
	ASSERT_RTNL();

	INIT_WORK(&dev->removal, removal_work_fn);
	dev->net = dev_net(dev->netdev);
	dca_port_refresh(dev);

	spin_lock(&links_lock);
	taken = find_link(dev->netdev);
	if (!taken)
		list_add_tail(&dev->link, &links);
	spin_unlock(&links_lock);
	return !taken;
}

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

/* The namespace's netdevs are gone, so its links are being removed. They still use it. */
static void __net_exit net_exit(struct net *net)
{
	wait_var_event(&links, !has_links(net));
}

static struct pernet_operations net_ops = {
	.exit = net_exit,
};

int dca_links_init(void)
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
	return 0;

err_unregister_pernet:
	unregister_pernet_subsys(&net_ops);
err_destroy_wq:
	destroy_workqueue(removal_wq);
	return err;
}

/* No link is being added. */
void dca_links_exit(void)
{
	struct dca_device *dev;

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
