// SPDX-License-Identifier: GPL-2.0
#include "cli/cli.h"
#include "commands/commands.h"

int main(int argc, char **argv)
{
    return static_cast<int>(dca::run_cli(dca::make_commands(), {argv + 1, argv + argc}));
}
