// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "model/finding.h"

namespace dca {

void print_findings(const Findings &findings);
/// As JSON, which is also a bundle's doctor.json.
std::string save_findings(const Findings &findings);

} // namespace dca
