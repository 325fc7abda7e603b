/* SPDX-License-Identifier: GPL-2.0 */
/* Making a device. core/device.h has its structure. */
#ifndef DCA_DEVICE_H
#define DCA_DEVICE_H

#include "core/device.h"

struct dca_device *dca_device_create(const char *name, struct net_device *netdev, int gids);

#endif /* DCA_DEVICE_H */
