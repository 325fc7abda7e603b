// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/error.h"

#include <string>
#include <vector>

namespace dca {

/// The whole tool: parses `arguments`, runs the command and reports its failure.
ExitStatus run_cli(std::vector<std::string> arguments);

} // namespace dca
