/* SPDX-License-Identifier: GPL-2.0 */
/* Which of our devices, if any, answers to an address. */
#ifndef DCA_CORE_GID_H
#define DCA_CORE_GID_H

#include "core/device.h"

extern const struct ib_device_ops dca_gid_ops;

struct dca_device *dca_gid_owner(const struct net *net, const struct in6_addr *gid, int ifindex);
int dca_gid_ifindex(const struct ib_gid_attr *attr);

#endif /* DCA_CORE_GID_H */
