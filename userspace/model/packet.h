// SPDX-License-Identifier: GPL-2.0
// What a capture yields.
#pragma once

#include <cstdint>
#include <string_view>

namespace dca {

enum class Direction { in, out };

/// Its views last until the next packet is taken.
struct Packet {
    uint64_t unix_ns = 0;
    std::string_view device;
    Direction direction = Direction::out;
    std::string_view bytes; ///< an Ethernet frame, or the start of one
    uint32_t length = 0;    ///< of the whole frame
    uint64_t missed = 0;    ///< packets between the previous one and this
};

} // namespace dca
