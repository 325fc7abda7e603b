/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_VERBS_MULTICAST_H
#define DCA_VERBS_MULTICAST_H

#include "core/device.h"

/**
 * struct dca_group - a multicast group that some QP of a device has joined
 * @link: on the device's list
 * @gid: its address
 * @socket: holds the IP-level membership, and receives nothing
 * @rcu: frees it
 * @members: how many of @qpn are in use
 * @qpn: the QPs, with 0 in the free places, so that readers need no lock
 * @joins: how often each is attached; ib_core counts once for each LID that it is given
 */
struct dca_group {
	struct list_head link;
	struct in6_addr gid;
	struct socket *socket;
	struct rcu_head rcu;
	unsigned int members;
	u32 qpn[DCA_MAX_GROUP_QPS];
	u32 joins[DCA_MAX_GROUP_QPS];
};

extern const struct ib_device_ops dca_multicast_ops;

struct dca_group *dca_group_find(struct dca_device *dev, const struct in6_addr *gid);

#endif /* DCA_VERBS_MULTICAST_H */
