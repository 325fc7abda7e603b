// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"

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
    spec.option("--from", "FILE", "Read this bundle, packed or not, instead of this machine",
                globals.from);
    spec.examples = {{"", "devices, pools and the memory saved"},
                     {"qp --help", "a command's own options and examples"}};
    return spec;
}

} // namespace dca
