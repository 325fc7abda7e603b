// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "model/dump.h"

namespace dca::dump {

/// Decodes a run of replies. Damage is listed in Dump::problems, and reading goes on past it.
Dump decode(std::string_view bytes);

} // namespace dca::dump
