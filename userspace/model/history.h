// SPDX-License-Identifier: GPL-2.0
// What the module remembers of each process that opened a device.
#pragma once

#include "model/model.h"

#include <array>

namespace dca {

inline constexpr std::array object_kinds{"pd", "cq", "qp", "srq", "mr", "mw", "ah"};

/// One process on one device. Peaks are bytes.
struct ProcessHistory {
    std::string device;
    Pid pid = 0;
    std::string command;
    uint64_t began_ns = 0;
    Figure ended_ns;
    uint64_t qp_errors = 0;
    uint64_t peak_held = 0;
    uint64_t peak_rings = 0;
    uint64_t peak_cqs = 0;
    uint64_t peak_pinned = 0;
    uint64_t misuses = 0;
    bool strict = false;
    bool preloaded = false;  ///< it had our library
    bool lost_track = false; ///< strict mode could not follow some request
    std::array<uint64_t, object_kinds.size()> leaked{};

    [[nodiscard]] uint64_t leaks() const;
};

struct Histories {
    /// In the order that they began. A process that opened a device several times is one.
    std::vector<ProcessHistory> processes;
    uint64_t lost = 0;
};

/// "app (pid 183)"
std::string describe_process(std::string_view command, uint64_t pid);
/// "2 QPs, 1 MR"
std::string describe_leaks(const ProcessHistory &history);

} // namespace dca
