// SPDX-License-Identifier: GPL-2.0
// A node's RDMA device.
#pragma once

#include "model/cluster.h"

namespace dca::cluster {

/// Throws Error if some device has the name that the node's would get.
void require_free_name(const Node &node);

/// On the node's netdev, which has its address. Returns the GID index of that.
uint32_t add_device(const Node &node);

/// Wherever add_device() has got to with it, if anywhere. `network` is the node's, or empty.
void remove_device(const Node &node, const std::string &network);

} // namespace dca::cluster
