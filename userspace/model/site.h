// SPDX-License-Identifier: GPL-2.0
// Where in a program something was done.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace dca {

/// An inlined call has a frame of its own, with the address of the one that it was inlined in.
struct CallFrame {
    std::string object; ///< the program or library
    uint64_t offset = 0;
    uint64_t mtime = 0;   ///< of `object`, when it ran
    std::string function; ///< empty without symbols
    std::string file;     ///< empty without debug information
    uint64_t line = 0;

    /// "send_all (app.c:42)", or as much of that as is known.
    [[nodiscard]] std::string describe() const;
};

/// Innermost first.
using Site = std::vector<CallFrame>;

/// From the call into rdma-core outwards, without the C library's start-up.
std::span<const CallFrame> own_frames(const Site &site);

/// "send_all (app.c:42), from main (app.c:90)"; empty if nothing is known.
std::string describe_site(const Site &site);

} // namespace dca
