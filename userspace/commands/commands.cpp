// SPDX-License-Identifier: GPL-2.0
#include "commands/commands.h"

namespace dca {

Spec describe_globals(Globals &globals)
{
    Spec spec;
    spec.name = "rdma-dca-stat";
    spec.summary = "Shows, traces and exercises RDMA devices with dynamic context attachment";
    spec.flag("-j,--json", "Print JSON", globals.json);
    spec.option("-d,--device", "DEVICE", "Only this RDMA device", globals.device);
    spec.custom("-p,--pid", "PID", "Only this process, or 'kernel'", [&](const std::string &word) {
        parse_into(word == "kernel" ? "0" : word, globals.pid);
    });
    spec.option("--debugfs", "DIR", "Read this debugfs mount, or a copy of one", globals.debugfs);
    spec.option("--from", "FILE", "Read this bundle instead of this machine", globals.from);
    spec.examples = {{"", "devices, pools and the memory saved"},
                     {"qp --help", "a command's own options and examples"}};
    return spec;
}

std::vector<std::unique_ptr<Command>> make_commands()
{
    using Factory = std::unique_ptr<Command> (*)();
    // In the order of --help.
    const std::vector<Factory> factories{
        make_summary_command, make_pool_command,      make_qp_command,   make_mem_command,
        make_stats_command,   make_counters_command,  make_top_command,  make_trace_command,
        make_dump_command,    make_snapshots_command, make_why_command,  make_stuck_command,
        make_inject_command,  make_run_command,       make_load_command, make_metrics_command,
        make_doctor_command,  make_bundle_command,
    };

    std::vector<std::unique_ptr<Command>> commands;
    commands.reserve(factories.size());
    for (const Factory factory : factories)
        commands.push_back(factory());
    return commands;
}

} // namespace dca
