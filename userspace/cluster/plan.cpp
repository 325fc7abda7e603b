// SPDX-License-Identifier: GPL-2.0
#include "cluster/plan.h"

#include <fmt/core.h>

namespace dca::cluster {

// The subnet is reserved for examples, so no real network has it.
Node plan_node(uint32_t number)
{
    return {.number = number,
            .host = fmt::format("node{}", number),
            .device = fmt::format("dca-node{}", number),
            .address = fmt::format("198.51.100.{}", number),
            .link_local = fmt::format("fe80::dc:a0ff:fe00:{:x}", number)};
}

Mac mac_of(const Node &node)
{
    return {0x02, 0xdc, 0xa0, 0, 0, static_cast<uint8_t>(node.number)};
}

std::string port_of(const Node &node)
{
    return fmt::format("port{}", node.number);
}

} // namespace dca::cluster
