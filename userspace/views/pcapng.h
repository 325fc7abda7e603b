// SPDX-License-Identifier: GPL-2.0
// Packets in Wireshark's own format. libpcap writes only its predecessor, which has no place for a
// packet's device, its direction, or the packets that were missed.
#pragma once

#include "model/packet.h"

#include <map>
#include <string>

namespace dca {

/// Each device is an interface, in the order in which they are first named.
class PcapngWriter {
public:
    explicit PcapngWriter(uint32_t snap_length);

    /// Returns its number.
    uint32_t add_device(std::string_view name);
    void add(const Packet &packet);
    /// The format counts by interface, so the first stands for them all.
    void finish(uint64_t unix_ns, uint64_t missed);

    /// The bytes since the last clear(), which are whole blocks.
    [[nodiscard]] std::string_view bytes() const { return bytes_; }
    void clear() { bytes_.clear(); }

private:
    uint32_t snap_length_;
    std::map<std::string, uint32_t, std::less<>> interfaces_;
    std::string bytes_;
};

} // namespace dca
