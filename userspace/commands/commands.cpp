// SPDX-License-Identifier: GPL-2.0
#include "commands/commands.h"

namespace dca {

Commands make_commands()
{
    Commands commands;
    for (const auto add :
         {add_table_commands, add_usage_commands, add_top_commands, add_trace_commands,
          add_capture_commands, add_dump_commands, add_diagnosis_commands, add_connection_commands,
          add_inject_commands, add_run_commands, add_load_commands, add_cluster_commands,
          add_support_commands, add_help_commands})
        add(commands);
    return commands;
}

} // namespace dca
