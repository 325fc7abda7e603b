// SPDX-License-Identifier: GPL-2.0
// stats, counters and metrics
#include "commands/commands.h"
#include "commands/listing.h"
#include "sources/source.h"
#include "util/output_file.h"
#include "views/metrics.h"
#include "views/tables.h"

#include <algorithm>

namespace dca {
namespace {

class StatsCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "stats";
        spec.summary = "Use of each resource, its peak, and refused allocations";
        spec.reads_bundles = true;
        spec.flag("--reset", "First set Max to Current and Fail to 0", reset_);
        listing_.describe_filter(spec, "--object", "NAME", "Only these rows", {"object"});
        listing_.describe(spec);
        spec.examples = {{"stats --reset", "start measuring afresh"},
                         {"stats --sort fail", "what ran out"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        if (globals.pid)
            throw UsageError("stats are those of a whole device", "'mem --pid' shows one process.");
        const Source source(globals);
        if (reset_)
            reset(source);

        Model model = source.read({.usage = true});
        for (Device &device : model.devices)
            fall_back_on_netlink(device);
        Table usage = usage_table(model);
        const Table details = usage_detail_table(model);
        if (usage.rows.empty())
            fail_for_lack_of("usage figures", model);

        listing_.arrange(usage);
        if (globals.json) {
            JsonWriter json;
            json.object([&] {
                usage.write(json, "stats");
                details.write(json, "details");
            });
        } else {
            usage.print();
            if (!details.rows.empty()) {
                print("\n");
                details.print();
            }
        }
        report_gaps(model);
        return ExitStatus::done;
    }

    static void fall_back_on_netlink(Device &device)
    {
        if (!device.usage.empty())
            return;
        for (const Counter &resource : device.resources)
            device.usage.push_back({.object = resource.name, .current = resource.value});
    }

    static void reset(const Source &source)
    {
        if (!source.live())
            throw UsageError("--reset needs a running device, not a copy or a bundle");

        const Model model = source.read({.usage = true});
        bool found = false;
        for (const Device &device : model.devices) {
            if (device.usage.empty())
                continue;
            const char *file = device.driver == drivers::cxgb4 ? "/stats" : "/stats_reset";
            write_attribute(source.debugfs().locate(device.directory + file), "1\n");
            found = true;
        }
        if (!found)
            fail_for_lack_of("figures to reset", model);
    }

    Listing listing_;
    bool reset_ = false;
};

class CountersCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "counters";
        spec.summary = "Packets, bytes, retransmissions, NAKs and drops, by port or QP";
        spec.reads_bundles = true;
        spec.custom("--qp", "QPN", "This QP's counters, or with 'all' every QP's",
                    [this](const std::string &word) {
                        per_qp_ = true;
                        if (word != "all")
                            qpn_ = parse_qpn(word);
                    });
        spec.flag("--nonzero", "Leave out the port counters that are 0", nonzero_);
        listing_.describe(spec);
        spec.examples = {{"counters --nonzero", "what has happened on each port"},
                         {"counters --qp all --sort retransmits -n 10", "the QPs that lose most"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        if (per_qp_ || globals.pid)
            show_qps(globals);
        else
            show_ports(globals);
        return ExitStatus::done;
    }

    void show_ports(const Globals &globals) const
    {
        const Source source(globals);
        const Model model = source.read({.port_counters = true});
        Table table = port_counter_table(model);
        if (table.rows.empty() && !source.live() && globals.from.empty())
            throw Error("port counters are not in debugfs",
                        "Use --qp, or a bundle, which has both.");
        if (table.rows.empty())
            fail_for_lack_of("port counters", model);

        const Column &value = table.column("value");
        if (nonzero_)
            std::erase_if(table.rows,
                          [&](size_t row) { return value.cell(row).value == Cell(0U).value; });
        listing_.show(std::move(table), "counters", globals);
    }

    void show_qps(const Globals &globals) const
    {
        Model model = Source(globals).read({.qps = true, .qp_counters = true});
        if (std::all_of(model.devices.begin(), model.devices.end(),
                        [](const Device &device) { return device.qp_counter_names.empty(); }))
            fail_for_lack_of("QP counters", model);

        for (Device &device : model.devices)
            std::erase_if(device.qps, [&](const Qp &qp) { return qpn_ && qp.qpn != qpn_; });
        Table table = qp_counter_table(model);
        if (qpn_ && table.rows.empty())
            throw Error(fmt::format("there are no counters for QP {}", *qpn_),
                        "'rdma-dca-stat qp' lists the QPs.");
        listing_.show(std::move(table), "qps", globals);
        report_gaps(model);
    }

    Listing listing_;
    bool per_qp_ = false;
    std::optional<uint32_t> qpn_;
    bool nonzero_ = false;
};

class MetricsCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "metrics";
        spec.summary = "Prometheus text";
        spec.reads_bundles = true;
        spec.option("-o,--output", "FILE", "Replace this file atomically", output_);
        spec.count("--max-processes", "Processes per device with their own series (default 20)",
                   max_processes_, 0);
        spec.examples = {{"metrics -o /var/lib/prometheus/node-exporter/rdma_dca.prom",
                          "for node_exporter's textfile collector"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        if (globals.json)
            throw UsageError("metrics has no JSON form",
                             "The other commands give the same figures as JSON.");

        // With no device the file is still replaced, or its last figures would be served for ever.
        const Source source(globals);
        const Model model =
            source.try_read({.pools = true, .qps = true, .port_counters = true, .usage = true});
        if (!model.devices.empty() || (source.live() && output_ != "-")) {
            AtomicFile file(output_, Readers::anyone);
            file.write(format_metrics(model, max_processes_));
            file.commit();
        }
        source.require_device(model);
        report_gaps(model);
        return ExitStatus::done;
    }

    std::string output_ = "-";
    size_t max_processes_ = 20;
};

} // namespace

void add_usage_commands(Commands &commands)
{
    add_commands<StatsCommand, CountersCommand, MetricsCommand>(commands);
}

} // namespace dca
