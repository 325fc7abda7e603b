// SPDX-License-Identifier: GPL-2.0
#include "cli/cli.h"
#include "commands/commands.h"

#include <fmt/core.h>

namespace dca {
namespace {

class HelpCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "help";
        spec.summary = "The commands, or one command's options and examples";
        spec.reads_bundles = true;
        spec.option("COMMAND", "COMMAND", "The command to describe", command_);
        spec.examples = {{"help why", "the same as 'why --help'"}};
    }

    ExitStatus run(const Globals & /*globals*/) override
    {
        if (command_.empty())
            return run_cli(make_commands(), {"--help"});
        for (const auto &command : make_commands()) {
            Spec spec;
            command->describe(spec);
            if (spec.name == command_)
                return run_cli(make_commands(), {command_, "--help"});
        }
        throw UsageError(fmt::format("there is no command '{}'", command_),
                         "'rdma-dca-stat help' lists them.");
    }

    std::string command_;
};

} // namespace

void add_help_commands(Commands &commands)
{
    add_commands<HelpCommand>(commands);
}

} // namespace dca
