// SPDX-License-Identifier: GPL-2.0
/*
 * Scripts and test suites find a device's netdev by listing
 * /sys/class/infiniband/<device>/device/net, which a RoCE card gets from its
 * PCI parent. We have no parent, so we make that one path ourselves.
 */
#include <linux/netdevice.h>

#include "core/device.h"
#include "sysfs.h"

/* The directories are guarded by RTNL. */
struct dca_netdev_link {
	struct notifier_block notifier;
	struct dca_device *dev;
	struct kobject *device_dir;
	struct kobject *net_dir;
};

static struct ib_client client;

static void remove_symlink(struct dca_netdev_link *link)
{
	kobject_put(link->net_dir);
	kobject_put(link->device_dir);
	link->net_dir = NULL;
	link->device_dir = NULL;
}

/* Creates device/net/<netdev>. The device works without it, so errors are ignored. */
static void create_symlink(struct dca_netdev_link *link, struct net_device *netdev)
{
	link->device_dir = kobject_create_and_add("device", &link->dev->ibdev.dev.kobj);
	if (link->device_dir)
		link->net_dir = kobject_create_and_add("net", link->device_dir);
	if (!link->net_dir || sysfs_create_link(link->net_dir, &netdev->dev.kobj, netdev->name))
		remove_symlink(link);
}

/* Registering the notifier replays NETDEV_REGISTER, and unregistering it NETDEV_UNREGISTER. */
static int netdev_event(struct notifier_block *nb, unsigned long event, void *info)
{
	struct dca_netdev_link *link = container_of(nb, struct dca_netdev_link, notifier);
	struct net_device *netdev = netdev_notifier_info_to_dev(info);

	if (netdev != link->dev->netdev)
		return NOTIFY_DONE;

	if (event == NETDEV_UNREGISTER || event == NETDEV_CHANGENAME)
		remove_symlink(link);
	if (event == NETDEV_REGISTER || event == NETDEV_CHANGENAME)
		create_symlink(link, netdev);
	return NOTIFY_DONE;
}

static int client_add(struct ib_device *ibdev)
{
	struct dca_device *dev = dca_device_from(ibdev);
	struct dca_netdev_link *link;
	int err;

	if (!dev)
		return -EOPNOTSUPP;

	link = kzalloc(sizeof(*link), GFP_KERNEL);
	if (!link)
		return -ENOMEM;
	link->dev = dev;
	link->notifier.notifier_call = netdev_event;
	err = register_netdevice_notifier_net(dev->net, &link->notifier);
	if (err)
		kfree(link);
	else
		ib_set_client_data(ibdev, &client, link);
	return err;
}

static void client_remove(struct ib_device *ibdev, void *data)
{
	struct dca_netdev_link *link = data;

	unregister_netdevice_notifier_net(link->dev->net, &link->notifier);
	kfree(link);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME "_sysfs",
	.add = client_add,
	.remove = client_remove,
};

int dca_sysfs_init(void)
{
	return ib_register_client(&client);
}

void dca_sysfs_exit(void)
{
	ib_unregister_client(&client);
}
