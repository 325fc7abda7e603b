// SPDX-License-Identifier: GPL-2.0
// Collects the files of a bundle.
#pragma once

#include "sources/source.h"

#include <chrono>

namespace dca {

/// Adds all that `source` has to `files`. Debugfs is copied and not parsed, so that a file which
/// the tool cannot read still reaches the bug report. What cannot be had is told in `gaps`.
void collect(const Source &source, Files &files, std::vector<Gap> &gaps);

/// The text of all events of `device`, or of every device, for `time` or until a stop signal.
std::string collect_trace(const std::string &device, std::chrono::nanoseconds time);

} // namespace dca
