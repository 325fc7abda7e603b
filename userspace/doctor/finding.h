// SPDX-License-Identifier: GPL-2.0
// What `doctor` has to say, as text and as JSON.
#pragma once

#include "util/json_writer.h"

#include <string>
#include <vector>

namespace dca {

enum class Verdict { ok, unchecked, fault };

struct Finding {
    std::string check;  ///< stable, for scripts
    std::string device; ///< empty for the machine as a whole
    Verdict verdict = Verdict::ok;
    std::string message;
    std::string mend;
};

using Findings = std::vector<Finding>;

size_t count_faults(const Findings &findings);

void print_findings(const Findings &findings);
std::string save_findings(const Findings &findings);
Findings load_findings(std::string_view json, const std::string &name);

} // namespace dca
