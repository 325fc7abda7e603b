// SPDX-License-Identifier: GPL-2.0
// Follows an imagined RoCEv2 packet through an nftables ruleset.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dca {

struct Blockage {
    std::string where;   ///< "rule 4 of chain inet filter input"
    std::string chain;   ///< "inet filter input"
    bool certain = true; ///< false if that turns on something else, such as the peer's address
};

/// What stops UDP port 4791 from coming in or going out through `netdev`. `ruleset` is the output
/// of `nft --json list ruleset`; anything else is an Error.
std::optional<Blockage> find_blockage(std::string_view ruleset, const std::string &netdev,
                                      bool ipv6);

} // namespace dca
