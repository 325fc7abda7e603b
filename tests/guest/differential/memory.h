// SPDX-License-Identifier: GPL-2.0
// The memory that programs work on, and the keys to it. Both are laid out alike on each device.
#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <cstdint>

namespace differential {

/// The arena has a zone for each role, so that no result depends on how a requester's accesses
/// interleave with its responder's.
enum Zone : uint32_t {
    kSource,  ///< what is sent
    kTarget,  ///< of WRITEs, READs and atomics
    kInbox,   ///< receives
    kLanding, ///< what READs and atomics return
};

inline constexpr uint32_t kZoneBytes = 12288;
inline constexpr uint32_t kArenaBytes = 4 * kZoneBytes;
/// The arena's address in every region, wherever it is mapped.
inline constexpr uint64_t kIova = 0x7000'0000'0000;

enum Key : uint8_t {
    kFull,
    kLocalOnly,
    kReadOnly,
    kNoAtomics,
    kSlice,
    kOtherPd,
    kDeregistered,
    kForged,  ///< kFull with another low byte
    kOwn,     ///< a region that the program registers
    kWindow1, ///< of type 1
    kWindow2, ///< of type 2
    kRetired, ///< a window's key before its latest bind
    kKeyCount,
};

constexpr bool is_window(Key key)
{
    return key == kWindow1 || key == kWindow2;
}

/// Bytes of the arena, and the key by which a request names them.
struct Span {
    Key key = kFull;
    uint32_t offset = 0;
    uint32_t length = 0;
};

struct Region {
    Span span;
    unsigned access = 0;
};

inline constexpr unsigned kRemoteAccess =
    IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
inline constexpr unsigned kAllAccess = kRemoteAccess | IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND;

/// These outlive the programs.
inline constexpr std::array<Region, 6> kStandingRegions = {{
    {{kFull, 0, kArenaBytes}, kAllAccess},
    {{kLocalOnly, 0, kArenaBytes}, IBV_ACCESS_LOCAL_WRITE},
    {{kReadOnly, 0, kArenaBytes}, IBV_ACCESS_REMOTE_READ | IBV_ACCESS_MW_BIND},
    {{kNoAtomics, 0, kArenaBytes}, kAllAccess & ~(IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND)},
    {{kSlice, kZoneBytes / 2 + 3, 3 * kZoneBytes + 2}, kAllAccess},
    {{kOtherPd, 0, kArenaBytes}, kAllAccess},
}};

} // namespace differential
