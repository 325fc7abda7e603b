// SPDX-License-Identifier: GPL-2.0
// Every command's factory.
#pragma once

#include "cli/command.h"

namespace dca {

std::unique_ptr<Command> make_summary_command();
std::unique_ptr<Command> make_pool_command();
std::unique_ptr<Command> make_qp_command();
std::unique_ptr<Command> make_mem_command();
std::unique_ptr<Command> make_stats_command();
std::unique_ptr<Command> make_counters_command();
std::unique_ptr<Command> make_top_command();
std::unique_ptr<Command> make_trace_command();
std::unique_ptr<Command> make_dump_command();
std::unique_ptr<Command> make_snapshots_command();
std::unique_ptr<Command> make_why_command();
std::unique_ptr<Command> make_stuck_command();
std::unique_ptr<Command> make_inject_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_load_command();
std::unique_ptr<Command> make_metrics_command();
std::unique_ptr<Command> make_doctor_command();
std::unique_ptr<Command> make_bundle_command();

} // namespace dca
