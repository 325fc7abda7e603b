// SPDX-License-Identifier: GPL-2.0
// Opening a device and finding its address.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workload/verbs/handle.h"

namespace dca::verbs {

inline constexpr uint8_t kPort = 1;

/// Which of a RoCE port's GIDs to use. kAny takes the first of the other three that exists.
enum class Family { kAny, kIpv4, kIpv6, kLinkLocal };

/// One end of a path.
struct Address {
    ibv_gid gid{};
    uint16_t lid = 0; ///< InfiniBand only
    uint8_t gid_index = 0;
    uint8_t port = kPort;
};

std::vector<std::string> device_names();
Context open_device(const std::string &name);

ibv_device_attr query_device(ibv_context *context);
ibv_port_attr query_port(ibv_context *context, uint8_t port = kPort);

/// Throws if the port has no GID of that family.
Address find_address(ibv_context *context, Family family = Family::kAny, uint8_t port = kPort);
Address address_at(ibv_context *context, uint8_t gid_index, uint8_t port = kPort);

ibv_ah_attr path_between(const Address &local, const Address &remote);

constexpr uint32_t mtu_bytes(ibv_mtu mtu)
{
    return 128U << static_cast<unsigned>(mtu);
}

} // namespace dca::verbs
