// SPDX-License-Identifier: GPL-2.0
// The files that users write for `run`: suppressions, and the limits of a NIC.
#pragma once

#include "model/note.h"
#include "sources/line_reader.h"

namespace dca {

/// By the names in kmod/base/caps.h. A feature is 1 or 0.
using Caps = std::map<std::string, uint64_t>;

// These throw ParseError.
std::vector<Suppression> parse_suppressions(LineReader &lines);
Caps parse_caps(LineReader &lines);

/// The files in nics/, by name.
const std::map<std::string, std::string_view> &known_nics();

} // namespace dca
