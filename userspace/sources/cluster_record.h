// SPDX-License-Identifier: GPL-2.0
// Where a cluster is kept, and the text of its record. cluster/ makes and changes it.
#pragma once

#include "model/cluster.h"

namespace dca {

namespace cluster_paths {
constexpr const char *directory = "/run/rdma-dca-cluster";
/// It is there only while the cluster is whole.
constexpr const char *record = "/run/rdma-dca-cluster/record";
constexpr const char *lock = "/run/rdma-dca-cluster/lock";
constexpr const char *hosts = "/run/rdma-dca-cluster/hosts";

// Namespaces, each held by a mount on its file.
constexpr const char *bridge = "/run/rdma-dca-cluster/bridge.net";
std::string network(uint32_t node);
std::string host_name(uint32_t node);
} // namespace cluster_paths

/// Throws ParseError, under `name`.
Cluster parse_cluster(const std::string &name, std::string_view text);
std::string format_cluster(const Cluster &cluster);

/// This machine's, which has no nodes if none is up.
Cluster read_cluster();

/// The node that this process is on, or null.
const Node *find_this_node(const Cluster &cluster);

} // namespace dca
