// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace dca {

/// The options that stand before or after any command.
struct Globals {
    bool json = false;
    std::string device;          ///< empty for all
    std::optional<uint32_t> pid; ///< 0 is the kernel
    std::string debugfs;         ///< empty for this machine's mount
    std::string from;            ///< a bundle; empty for this machine
};

} // namespace dca
