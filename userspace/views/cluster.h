// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "model/cluster.h"

namespace dca {

/// Each node, with the cuts and the shape that its link has now.
void show_cluster(const Cluster &cluster, bool json);

} // namespace dca
