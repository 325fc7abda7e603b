// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "model/cluster.h"

namespace dca::cluster {

/// Moves this process, which has one thread, to `node`: its network, host name, view of devices
/// and variables. It may be on another node already.
void enter(const Cluster &cluster, const Node &node);

} // namespace dca::cluster
