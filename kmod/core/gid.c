// SPDX-License-Identifier: GPL-2.0
/* ib_core keeps the GID tables. This is an index over all of ours, for the data path. */
#include <linux/hashtable.h>
#include <net/ipv6.h>
#include <net/l3mdev.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "core/gid.h"

static DEFINE_READ_MOSTLY_HASHTABLE(gids, 8);
static DEFINE_SPINLOCK(gids_lock);

/* The GID @addr of @dev on @netdev, or NULL. @netdev is only compared, and may be gone. */
const struct dca_gid *dca_gid_find(const struct dca_device *dev, const struct in6_addr *addr,
				   const struct net_device *netdev)
{
	const struct dca_gid *entry;

	hash_for_each_possible_rcu(gids, entry, node, ipv6_addr_hash(addr))
		if (entry->dev == dev && entry->netdev == netdev &&
		    ipv6_addr_equal(&entry->addr, addr))
			return entry;
	return NULL;
}

/* The VLAN of @netdev or of one below it, as ib_core works it out for a GID. */
u16 dca_vlan_id(struct net_device *netdev)
{
	struct ib_gid_attr attr = { .ndev = RCU_INITIALIZER(netdev) };
	u16 vlan_id = DCA_NO_VLAN;

	rdma_read_gid_l2_fields(&attr, &vlan_id, NULL);
	return vlan_id;
}

/* Whether an address means the same on both netdevs: one namespace, one VRF and one VLAN. */
static bool share_addresses(struct net_device *from, struct net_device *to)
{
	return net_eq(dev_net(from), dev_net(to)) &&
	       l3mdev_master_ifindex_rcu(from) == l3mdev_master_ifindex_rcu(to) &&
	       (from->flags & IFF_LOOPBACK || dca_vlan_id(from) == dca_vlan_id(to));
}

/*
 * The GID of ours that a packet for @addr reaches from the netdev @from, or NULL. One
 * on @from comes first, and for a link-local address no other will do. If two devices
 * have it there, a link on @from itself beats one on a netdev below.
 */
const struct dca_gid *dca_gid_reached_from(struct net_device *from, const struct in6_addr *addr)
{
	struct dca_gid *entry, *best = NULL;

	hash_for_each_possible_rcu(gids, entry, node, ipv6_addr_hash(addr)) {
		if (!ipv6_addr_equal(&entry->addr, addr))
			continue;
		if (entry->netdev == from && entry->dev->netdev == from)
			return entry;
		if (entry->netdev == from || (!best && !rdma_link_local_addr(&entry->addr) &&
					      share_addresses(from, entry->netdev)))
			best = entry;
	}
	return best;
}

static int dca_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct dca_gid *entry = kzalloc(sizeof(*entry), GFP_KERNEL);

	if (!entry)
		return -ENOMEM;

	memcpy(&entry->addr, &attr->gid, sizeof(entry->addr));
	entry->dev = to_dca_dev(attr->device);
	entry->netdev = rcu_dereference_protected(attr->ndev, true);
	dev_hold(entry->netdev);

	spin_lock(&gids_lock);
	hash_add_rcu(gids, &entry->node, ipv6_addr_hash(&entry->addr));
	spin_unlock(&gids_lock);
	*context = entry;
	return 0;
}

static void free_gid(struct rcu_head *rcu)
{
	struct dca_gid *entry = container_of(rcu, struct dca_gid, rcu);

	dev_put(entry->netdev);
	kfree(entry);
}

static int dca_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct dca_gid *entry = *context;

	spin_lock(&gids_lock);
	hash_del_rcu(&entry->node);
	spin_unlock(&gids_lock);
	call_rcu(&entry->rcu, free_gid);
	return 0;
}

const struct ib_device_ops dca_gid_ops = {
	.add_gid = dca_add_gid,
	.del_gid = dca_del_gid,
};
