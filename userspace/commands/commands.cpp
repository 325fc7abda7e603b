// SPDX-License-Identifier: GPL-2.0
#include "commands/commands.h"

namespace dca {

std::vector<std::unique_ptr<Command>> make_commands()
{
    using Factory = std::unique_ptr<Command> (*)();
    // In the order of --help.
    const std::vector<Factory> factories{
        make_load_command,
    };

    std::vector<std::unique_ptr<Command>> commands;
    commands.reserve(factories.size());
    for (const Factory factory : factories)
        commands.push_back(factory());
    return commands;
}

} // namespace dca
