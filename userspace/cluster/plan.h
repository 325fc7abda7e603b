// SPDX-License-Identifier: GPL-2.0
// Every name and address of a cluster follows from a node's number.
//
//     bridge.net                       node2.net
//     br0 --+-- port1
//           +-- port2 ==== veth ====== eth0, 198.51.100.2 -- dca-node2
//
// The bridge has a namespace of its own, out of reach of this machine's routes and firewall.
#pragma once

#include "model/cluster.h"

#include <array>

namespace dca::cluster {

/// In `rdma system`'s shared mode every namespace has a copy of every device's sysfs tree.
constexpr uint32_t max_nodes = 64;

constexpr const char *bridge_netdev = "br0";
constexpr const char *node_netdev = "eth0";
constexpr int prefix_length = 24;
/// Room for every path MTU.
constexpr unsigned link_mtu = 9000;

using Mac = std::array<uint8_t, 6>;

/// Without its GID index, which the kernel chooses.
Node plan_node(uint32_t number);
Mac mac_of(const Node &node);
/// The bridge's end of its link.
std::string port_of(const Node &node);

} // namespace dca::cluster
