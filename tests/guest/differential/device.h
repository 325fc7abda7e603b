// SPDX-License-Identifier: GPL-2.0
// An open device, with the objects that all programs share.
#pragma once

#include <span>

#include "program.h"
#include "workload/verbs/device.h"

namespace differential {

namespace verbs = dca::verbs;

class Device {
public:
    explicit Device(const std::string &name);

    [[nodiscard]] std::span<uint8_t> arena() const { return arena_->bytes; }
    /// Gives the arena the contents that every program starts with.
    void refill() const;

    /// Returns null, with errno set, if the device refuses.
    [[nodiscard]] ibv_mr *register_region(const Region &region) const;
    [[nodiscard]] ibv_ah *address_handle(bool ipv6, Route route) const;

    std::string name;
    verbs::Context context;
    verbs::Pd pd;
    verbs::Channel channel;
    std::array<verbs::Address, 2> addresses; ///< IPv4 and IPv6
    std::array<uint32_t, kKeyCount> keys{};  ///< those that no region has yet are invalid

private:
    struct alignas(4096) Arena {
        std::array<uint8_t, kArenaBytes> bytes;
    };

    verbs::Pd other_pd_;
    std::unique_ptr<Arena> arena_;
    std::vector<verbs::Mr> regions_;
    std::vector<verbs::Ah> handles_; ///< for each family: plain, marked, and of the other PD
};

} // namespace differential
