// SPDX-License-Identifier: GPL-2.0
// What `doctor` has to say.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace dca {

/// A note is a flaw that only some programs meet.
enum class Verdict { ok, unchecked, fault, note };
inline constexpr std::array<std::string_view, 4> verdict_names{"ok", "unchecked", "fault", "note"};

struct Finding {
    std::string check;  ///< stable, for scripts
    std::string device; ///< empty for the machine as a whole
    Verdict verdict = Verdict::ok;
    std::string message;
    std::string mend;
};

using Findings = std::vector<Finding>;

inline size_t count_faults(const Findings &findings)
{
    return static_cast<size_t>(std::ranges::count(findings, Verdict::fault, &Finding::verdict));
}

} // namespace dca
