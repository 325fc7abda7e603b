// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "cli/command.h"

namespace dca {

/// Every command of the tool, in the order of --help.
Commands make_commands();

template <typename... Kinds>
void add_commands(Commands &commands)
{
    (commands.push_back(std::make_unique<Kinds>()), ...);
}

// One for each file of this folder.
void add_table_commands(Commands &commands);
void add_usage_commands(Commands &commands);
void add_top_commands(Commands &commands);
void add_trace_commands(Commands &commands);
void add_capture_commands(Commands &commands);
void add_dump_commands(Commands &commands);
void add_diagnosis_commands(Commands &commands);
void add_connection_commands(Commands &commands);
void add_inject_commands(Commands &commands);
void add_run_commands(Commands &commands);
void add_load_commands(Commands &commands);
void add_cluster_commands(Commands &commands);
void add_support_commands(Commands &commands);
void add_help_commands(Commands &commands);

} // namespace dca
