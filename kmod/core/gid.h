/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which of our devices, if any, answers to an address. Every function here needs the
 * RCU read lock, and what it returns lasts until that is dropped.
 */
#ifndef DCA_CORE_GID_H
#define DCA_CORE_GID_H

#include "core/device.h"

/* The VLAN ID that ib_core gives a netdev that is on no VLAN. */
#define DCA_NO_VLAN 0xffff

/**
 * struct dca_gid - an entry of a device's GID table
 * @node: in the index, by @addr
 * @addr: the GID; an IPv4 address is in its IPv4-mapped form
 * @dev: the device
 * @netdev: the link's netdev or one above it, which may be in another namespace
 * @rcu: frees it, and drops its reference to @netdev
 */
struct dca_gid {
	struct hlist_node node;
	struct in6_addr addr;
	struct dca_device *dev;
	struct net_device *netdev;
	struct rcu_head rcu;
};

extern const struct ib_device_ops dca_gid_ops;

const struct dca_gid *dca_gid_find(const struct dca_device *dev, const struct in6_addr *addr,
				   const struct net_device *netdev);
const struct dca_gid *dca_gid_reached_from(struct net_device *from, const struct in6_addr *addr);
u16 dca_vlan_id(struct net_device *netdev);

#endif /* DCA_CORE_GID_H */
