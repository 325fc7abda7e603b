// SPDX-License-Identifier: GPL-2.0
// Bounds on what the tool reads, far above real use. docs/tool.md states them.
#pragma once

#include "util/units.h"

namespace dca::limits {

constexpr uint64_t line_length = 64 * kilobyte;
/// A million QPs make a dca/qp of 45 MB. Traces are streamed, and have no limit.
constexpr uint64_t file_size = 256 * megabyte;
constexpr uint64_t bundle_size = 1024 * megabyte; ///< unpacked
constexpr uint64_t bundle_files = 200'000;
/// A device's QPs, and its CQs, that are kept though they wait for nothing.
constexpr uint64_t quiet_contexts = 100'000;

} // namespace dca::limits
