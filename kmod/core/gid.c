// SPDX-License-Identifier: GPL-2.0
/* ib_core keeps the GID tables. This is an index over all of ours, for the data path. */
#include <linux/hashtable.h>
#include <net/ipv6.h>
#include <rdma/ib_addr.h>

#include "core/gid.h"

struct dca_gid {
	struct hlist_node node;
	struct in6_addr addr;
	struct dca_device *dev;
	int ifindex;
	struct rcu_head rcu;
};

static DEFINE_READ_MOSTLY_HASHTABLE(gids, 8);
static DEFINE_SPINLOCK(gids_lock);

/*
 * The device in @net that has @gid, or NULL. One that has it on the netdev
 * @ifindex comes first, and for a link-local address no other will do. A link
 * on that netdev itself beats one on the netdev below, which has the GID too.
 * The result lasts until rcu_read_unlock().
 */
struct dca_device *dca_gid_owner(const struct net *net, const struct in6_addr *gid, int ifindex)
{
	struct dca_device *best = NULL;
	struct dca_gid *entry;

	hash_for_each_possible_rcu(gids, entry, node, ipv6_addr_hash(gid)) {
		if (entry->dev->net != net || !ipv6_addr_equal(&entry->addr, gid))
			continue;
		if (entry->ifindex == ifindex && entry->dev->netdev->ifindex == ifindex)
			return entry->dev;
		if (entry->ifindex == ifindex || (!best && !rdma_link_local_addr(&entry->addr)))
			best = entry->dev;
	}
	return best;
}

/* The netdev of a GID: the link's own or one above it. Returns -ENODEV if that has gone. */
int dca_gid_ifindex(const struct ib_gid_attr *attr)
{
	struct net_device *netdev;
	int ifindex;

	rcu_read_lock();
	netdev = rcu_dereference(attr->ndev);
	ifindex = netdev ? netdev->ifindex : -ENODEV;
	rcu_read_unlock();
	return ifindex;
}

static int dca_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct dca_gid *entry = kzalloc(sizeof(*entry), GFP_KERNEL);

	if (!entry)
		return -ENOMEM;

	memcpy(&entry->addr, &attr->gid, sizeof(entry->addr));
	entry->dev = to_dca_dev(attr->device);
	entry->ifindex = dca_gid_ifindex(attr);

	spin_lock(&gids_lock);
	hash_add_rcu(gids, &entry->node, ipv6_addr_hash(&entry->addr));
	spin_unlock(&gids_lock);
	*context = entry;
	return 0;
}

static int dca_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct dca_gid *entry = *context;

	spin_lock(&gids_lock);
	hash_del_rcu(&entry->node);
	spin_unlock(&gids_lock);
	kfree_rcu(entry, rcu);
	return 0;
}

const struct ib_device_ops dca_gid_ops = {
	.add_gid = dca_add_gid,
	.del_gid = dca_del_gid,
};
