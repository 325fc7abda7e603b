/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_CORE_DEVICE_H
#define DCA_CORE_DEVICE_H

#include <rdma/ib_verbs.h>

#include "base/account.h"
#include "base/limits.h"
#include "core/table.h"

struct dca_journal;
struct dca_outage;
struct dca_pool;

/**
 * struct dca_device - an RDMA device on one netdev
 * @ibdev: must come first; ib_core frees the whole
 * @netdev: held for the device's life
 * @net: the namespace that @netdev was in; the link ends if it leaves
 * @account: usage figures and counters
 * @journal: diag/'s snapshots and recent events
 * @kernel_pool: pages for the rings of kernel users
 * @gid_table_len: how many GIDs the port can have
 * @port_active: @netdev is up and has a carrier
 * @outage: inject/'s state for holding the port down
 * @key_seed: makes the low byte of memory keys
 * @tables: the objects, by number
 * @groups: multicast groups, read under RCU
 * @groups_lock: guards changes to @groups and their members
 * @rx_link: on the list of devices that take packets from the IP stack
 * @link: on the list of links
 * @removal: unregisters the device once its netdev goes
 * @debugfs: its directory, under the debugfs lock
 * @processes: the processes that have it open, under the debugfs lock
 */
struct dca_device {
	struct ib_device ibdev;
	struct net_device *netdev;
	struct net *net;
	struct dca_account *account;
	struct dca_journal *journal;
	struct dca_pool *kernel_pool;
	int gid_table_len;
	bool port_active;
	struct dca_outage *outage;
	u32 key_seed;
	struct dca_table tables[DCA_NR_TABLES];

	struct list_head groups;
	struct mutex groups_lock; /* taken before RTNL */
	struct list_head rx_link;

	struct list_head link;
	struct work_struct removal;

	struct {
		struct dentry *root;
		struct dentry *dca;
	} debugfs;
	struct list_head processes;
};

static inline struct dca_device *to_dca_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct dca_device, ibdev);
}

extern const struct ib_device_ops dca_device_ops;
extern const struct attribute_group dca_device_group;

struct dca_device *dca_device_from(struct ib_device *ibdev);
void dca_device_refresh_limits(struct dca_device *dev);

#endif /* DCA_CORE_DEVICE_H */
