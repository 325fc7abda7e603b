// SPDX-License-Identifier: GPL-2.0
/*
 * Scripts and test suites find a device's netdev by listing
 * /sys/class/infiniband/<device>/device/net, which a RoCE card gets from its
 * PCI parent. We have no parent, so we make that one path ourselves.
 */
#include <linux/netdevice.h>

#include "device.h"
#include "sysfs.h"

/* The directories are guarded by RTNL. */
struct dca_signpost {
	struct notifier_block notifier;
	struct dca_device *dev;
	struct kobject *device_dir;
	struct kobject *net_dir;
};

static struct ib_client client;

static void take_down(struct dca_signpost *post)
{
	kobject_put(post->net_dir);
	kobject_put(post->device_dir);
	post->net_dir = NULL;
	post->device_dir = NULL;
}

/* The device works without it, so a failure is not passed on. */
static void put_up(struct dca_signpost *post, struct net_device *netdev)
{
	post->device_dir = kobject_create_and_add("device", &post->dev->ibdev.dev.kobj);
	if (post->device_dir)
		post->net_dir = kobject_create_and_add("net", post->device_dir);
	if (!post->net_dir || sysfs_create_link(post->net_dir, &netdev->dev.kobj, netdev->name))
		take_down(post);
}

/* Registering the notifier replays NETDEV_REGISTER, and unregistering it NETDEV_UNREGISTER. */
static int netdev_event(struct notifier_block *nb, unsigned long event, void *info)
{
	struct dca_signpost *post = container_of(nb, struct dca_signpost, notifier);
	struct net_device *netdev = netdev_notifier_info_to_dev(info);

	if (netdev != post->dev->netdev)
		return NOTIFY_DONE;

	if (event == NETDEV_UNREGISTER || event == NETDEV_CHANGENAME)
		take_down(post);
	if (event == NETDEV_REGISTER || event == NETDEV_CHANGENAME)
		put_up(post, netdev);
	return NOTIFY_DONE;
}

static int client_add(struct ib_device *ibdev)
{
	struct dca_device *dev = dca_device_from(ibdev);
	struct dca_signpost *post;
	int err;

	if (!dev)
		return -EOPNOTSUPP;

	post = kzalloc(sizeof(*post), GFP_KERNEL);
	if (!post)
		return -ENOMEM;
	post->dev = dev;
	post->notifier.notifier_call = netdev_event;
	err = register_netdevice_notifier_net(dev->net, &post->notifier);
	if (err)
		kfree(post);
	else
		ib_set_client_data(ibdev, &client, post);
	return err;
}

static void client_remove(struct ib_device *ibdev, void *data)
{
	struct dca_signpost *post = data;

	unregister_netdevice_notifier_net(post->dev->net, &post->notifier);
	kfree(post);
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
