// SPDX-License-Identifier: GPL-2.0
// A cluster's nodes, and what has been done to their links, and when.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dca {

/// Text in it is safe for a terminal.
struct Node {
    uint32_t number = 0; ///< from 1
    std::string host;
    std::string device;
    std::string address;
    std::string link_local; ///< that of GID 0
    uint32_t gid_index = 0; ///< that of `address`
};

/// In Unix time.
struct Period {
    static constexpr uint64_t open = UINT64_MAX;

    uint64_t from_ns = 0;
    uint64_t until_ns = open;

    [[nodiscard]] bool lasts() const { return until_ns == open; }
    [[nodiscard]] bool overlaps(const Period &other) const
    {
        return from_ns <= other.until_ns && other.from_ns <= until_ns;
    }
};

struct Cut {
    uint32_t a = 0, b = 0;
    Period period;

    [[nodiscard]] bool parts(uint32_t one, uint32_t other) const
    {
        return (a == one && b == other) || (a == other && b == one);
    }
};

/// What a node's link does to packets, in each direction. Zero is no delay, loss or limit.
struct LinkShape {
    static constexpr uint64_t all_lost = 1'000'000;

    std::chrono::nanoseconds delay{};
    uint64_t loss = 0; ///< of `all_lost` packets
    uint64_t bits_per_second = 0;

    bool operator==(const LinkShape &) const = default;
    [[nodiscard]] double loss_percent() const;
    /// "delay 20.0 ms, loss 1%"; empty for a plain link.
    [[nodiscard]] std::string text() const;
};

struct Shaping {
    uint32_t node = 0;
    LinkShape shape;
    Period period;
};

/// From one node to another.
struct Path {
    const Node *near, *far;
};

struct Cluster {
    std::vector<Node> nodes;
    std::vector<Cut> cuts; ///< oldest first, with those that were healed
    std::vector<Shaping> shapings;

    /// By number, host name or address. Throws UsageError if there is none.
    [[nodiscard]] const Node &node(std::string_view word) const;
    /// Null if it is no node's.
    [[nodiscard]] const Node *owner_of(std::string_view device) const;
    /// Nothing unless `device` is one node's, and `address` another's.
    [[nodiscard]] std::optional<Path> path(std::string_view device, std::string_view address) const;

    // As things stand.
    [[nodiscard]] std::vector<uint32_t> cut_off_from(const Node &node) const;
    [[nodiscard]] LinkShape shape_of(const Node &node) const;

    // What was in force at some time during `period`, in words; empty if nothing was.
    [[nodiscard]] std::string describe_cut(const Path &path, const Period &period) const;
    [[nodiscard]] std::string describe_shapes(const Path &path, const Period &period) const;
};

} // namespace dca
