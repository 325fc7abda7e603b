// SPDX-License-Identifier: GPL-2.0
// Every command's factory.
#pragma once

#include "cli/command.h"

namespace dca {

std::unique_ptr<Command> make_load_command();

} // namespace dca
