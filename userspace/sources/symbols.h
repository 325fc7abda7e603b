// SPDX-License-Identifier: GPL-2.0
// Functions, files and lines, through libdw.
#pragma once

#include "model/note.h"

namespace dca {

/// Fills in each site as far as its files allow. One that has changed since it ran is left alone.
void symbolise(Notes &notes);

/// The stack of each of `threads`, which is stopped for a moment. Empty where that is not allowed.
std::vector<Site> read_stacks(Pid process, const std::vector<Pid> &threads);

/// The dynamic loader that a program names. Empty for a static one, a script or an unreadable file.
std::string read_loader(const std::string &program);

} // namespace dca
