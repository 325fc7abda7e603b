// SPDX-License-Identifier: GPL-2.0
// Making a cluster, and taking it apart.
#pragma once

#include "model/cluster.h"

namespace dca::cluster {

/// Returns once every node can reach every other. After an error or a signal, nothing is left.
Cluster bring_up(uint32_t count);

/// Kills the nodes' processes, and removes as much as there is. Returns the number of nodes.
size_t take_down();

} // namespace dca::cluster
