/* SPDX-License-Identifier: GPL-2.0 */
/* The one port of a device, which follows its netdev. */
#ifndef DCA_CORE_PORT_H
#define DCA_CORE_PORT_H

#include "core/device.h"

extern const struct ib_device_ops dca_port_ops;

void dca_port_refresh(struct dca_device *dev);
enum ib_mtu dca_port_mtu(const struct dca_device *dev);

#endif /* DCA_CORE_PORT_H */
