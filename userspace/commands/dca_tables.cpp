// SPDX-License-Identifier: GPL-2.0
// summary, pool, qp and mem
#include "commands/commands.h"
#include "commands/listing.h"
#include "sources/injector.h"
#include "sources/source.h"
#include "views/histories.h"
#include "views/summary.h"
#include "views/tables.h"

#include <algorithm>

namespace dca {
namespace {

Model read_pools(const Globals &globals)
{
    Model model = Source(globals).read({.pools = true});
    if (std::none_of(model.devices.begin(), model.devices.end(), std::mem_fn(&Device::has_pools)))
        fail_for_lack_of("DCA pools", model);
    report_gaps(model);
    return model;
}

class SummaryCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "summary";
        spec.summary = "Devices, QPs by state, memory held and saved (the default)";
        spec.reads_bundles = true;
        spec.examples = {{"summary -d dca0 --json", "one device, for a script"},
                         {"summary --debugfs ./copy", "a tree copied from another machine"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        const Source source(globals);
        const Model model = source.read({.pools = true, .qps = true, .usage = !source.live()});
        if (globals.json) {
            JsonWriter json;
            json.object([&] { write_summary(json, model); });
        } else {
            print_summary(model);
        }
        report_gaps(model);
        return ExitStatus::done;
    }
};

class PoolCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "pool";
        spec.summary = "Each pool's size and loading";
        spec.reads_bundles = true;
        listing_.describe_command_filter(spec);
        listing_.describe(spec);
        spec.examples = {{"pool --sort total --limit 5", "the five largest pools"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        const Model model = read_pools(globals);
        listing_.show(pool_table(model), "pools", globals);
        return ExitStatus::done;
    }

    Listing listing_;
};

class QpCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "qp";
        spec.summary = "Each QP's state and the ring memory that it holds";
        spec.reads_bundles = true;
        listing_.describe_qp_filter(spec);
        listing_.describe_command_filter(spec);
        listing_
            .describe_filter(spec, "--state", "STATE", "Only these states",
                             {"state", "verbs_state"})
            .choices = {"attached", "detached", "stable", "reset", "init",
                        "rtr",      "rts",      "sqd",    "sqe",   "err"};
        listing_.describe_filter(spec, "--type", "TYPE", "Only these types, such as RC or UD",
                                 {"type"});
        listing_.describe(spec);
        listing_.describe_wide(spec);
        spec.examples = {{"qp --state attached --sort held", "the QPs that hold pages, most first"},
                         {"qp --pid 812 --state err", "one process's failed QPs"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        const Model model = Source(globals).read({.qps = true, .qp_pages = true, .qp_verbs = true});
        if (std::none_of(model.devices.begin(), model.devices.end(),
                         std::mem_fn(&Device::lists_qps)))
            fail_for_lack_of("lists of QPs", model);
        listing_.show(qp_table(model), "qps", globals);
        report_gaps(model);
        return ExitStatus::done;
    }

    Listing listing_;
};

class MemCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "mem";
        spec.summary = "Each process's ring memory: held, saved and at its peak";
        spec.reads_bundles = true;
        spec.flag("--include-exited", "Add recent processes, and the peaks and leaks of each",
                  include_exited_);
        listing_.describe_command_filter(spec);
        listing_.describe(spec);
        listing_.describe_wide(spec);
        spec.examples = {{"mem --sort saved", "who gains most from DCA"},
                         {"mem --pid 812 --wide", "every figure of one process"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        if (include_exited_) {
            show_with_histories(globals);
            return ExitStatus::done;
        }
        const Model model = read_pools(globals);
        listing_.show(memory_table(model), "processes", globals);
        return ExitStatus::done;
    }

    /// A history outlives its device too.
    void show_with_histories(const Globals &globals) const
    {
        const Source source(globals);
        const Model model = source.try_read({.pools = true});
        std::vector<ProcessHistory> histories = read_histories(source).processes;
        std::erase_if(histories, [&](const ProcessHistory &history) {
            return !globals.device.empty() && history.device != globals.device;
        });
        if (histories.empty())
            source.require_device(model);
        std::erase_if(histories, [&](const ProcessHistory &history) {
            return globals.pid && history.pid != globals.pid;
        });
        listing_.show(memory_history_table(model, histories), "processes", globals);
        for (const Gap &gap : model.gaps)
            warn(gap.cause, gap.mend);
    }

    bool include_exited_ = false;
    Listing listing_;
};

} // namespace

void add_table_commands(Commands &commands)
{
    add_commands<SummaryCommand, PoolCommand, QpCommand, MemCommand>(commands);
}

} // namespace dca
