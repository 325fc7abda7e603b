// SPDX-License-Identifier: GPL-2.0
// Names the nftables rule that may stop RoCEv2. It reads each rule alone, and follows no jump.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dca {

struct Blockage {
    std::string where; ///< "the policy of chain inet filter input"
    std::string chain; ///< "inet filter input"
};

/// What may stop UDP port 4791 from coming in or going out through `netdev`. `ruleset` is the
/// output of `nft list ruleset`; anything else is an Error.
std::optional<Blockage> find_blockage(std::string_view ruleset, const std::string &netdev,
                                      bool ipv6);

} // namespace dca
