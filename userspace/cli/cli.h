// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "cli/command.h"

namespace dca {

/// Parses `arguments`, runs the command that they name and reports its failure.
ExitStatus run_cli(const Commands &commands, std::vector<std::string> arguments);

} // namespace dca
