// SPDX-License-Identifier: GPL-2.0
// The module's notes and connections, and what a bundle adds to those files.
#pragma once

#include "model/connection.h"
#include "model/note.h"
#include "sources/line_reader.h"

namespace dca {

// These throw ParseError.
Notes parse_notes(LineReader &lines);
Connections parse_connections(LineReader &lines);
std::vector<CmId> parse_cm_ids(LineReader &lines);

/// Lines for the end of a copy of the notes, from which parse_notes() takes functions and lines.
std::string format_frames(Notes notes);
std::string format_cm_ids(const std::vector<CmId> &ids);

} // namespace dca
