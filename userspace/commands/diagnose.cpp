// SPDX-License-Identifier: GPL-2.0
// why and stuck
#include "commands/commands.h"
#include "sources/dumps.h"
#include "util/text.h"
#include "views/dump.h"

#include <algorithm>

namespace dca {
namespace {

using namespace std::chrono_literals;

/// Every device is read, whichever was asked about: another may be the far end of its wire.
struct Machine {
    explicit Machine(const Globals &globals)
        : source(Globals{.debugfs = globals.debugfs, .from = globals.from}),
          model(source.read({.port_counters = true})), devices(dca_devices(model))
    {
        std::vector<std::string> names;
        for (const Device &device : devices)
            names.push_back(device.name);
        if (!globals.device.empty() &&
            std::find(names.begin(), names.end(), globals.device) == names.end())
            throw Error(fmt::format("there is no dca device named {}", globals.device),
                        fmt::format("The dca devices are: {}.", join(names, ", ")));
    }

    /// A stale completion looks like a failure, or a hang, of which the device has no record.
    void warn_of_overpolls() const
    {
        for (const Device &device : devices) {
            if (const std::optional<Gap> gap = find_overpolls(device))
                warn(gap->cause, gap->mend);
        }
    }

    Source source;
    Model model;
    std::vector<Device> devices;
};

/// The options that choose among diagnoses, and how those are shown.
struct Report {
    std::optional<uint32_t> qpn;
    std::string comm;
    size_t limit = 10;

    void describe(Spec &spec)
    {
        spec.reads_bundles = true;
        spec.custom("QPN", "QPN", "Only this QP",
                    [this](const std::string &word) { qpn = parse_qpn(word); });
        spec.option("--comm", "NAME", "Only this program", comm);
        spec.count("-n,--limit", "Show at most this many (default 10)", limit, 1);
    }

    void filter(std::vector<Diagnosis> &diagnoses, const Globals &globals) const
    {
        std::erase_if(diagnoses, [&](const Diagnosis &diagnosis) {
            return (qpn && diagnosis.qpn() != qpn) ||
                   (!comm.empty() && !is_command(diagnosis.context, comm)) ||
                   (globals.pid && diagnosis.pid() != *globals.pid) ||
                   (!globals.device.empty() && diagnosis.device() != globals.device);
        });
    }

    static void show(const std::vector<Diagnosis> &diagnoses, size_t total, const char *key,
                     const std::string &if_none, const Globals &globals)
    {
        if (globals.json) {
            JsonWriter json;
            json.object([&] {
                json.objects(key, diagnoses,
                             [&](const Diagnosis &each) { write_diagnosis(json, each); });
                json.field("left_out", total - diagnoses.size());
            });
            return;
        }
        for (const Diagnosis &diagnosis : diagnoses)
            print("{}\n", join(diagnosis.lines(), "\n"));
        if (total == 0)
            print("{}\n", if_none);
        if (total > diagnoses.size())
            print("{} more: --limit {} shows all.\n", total - diagnoses.size(), total);
    }
};

ExitStatus report_flaws(const Evidence &evidence)
{
    flush_out();
    for (const Gap &gap : evidence.gaps)
        warn(gap.cause, gap.mend);
    for (const std::string &problem : evidence.problems)
        warn(problem);
    return evidence.problems.empty() ? ExitStatus::done : ExitStatus::failed;
}

/// Where nothing was found, that is an answer only if everything could be read.
void refuse_false_all_clear(const Evidence &evidence, size_t found, const char *question)
{
    if (found != 0 || (!evidence.partial && evidence.problems.empty()))
        return;
    report_flaws(evidence);
    throw Error(fmt::format("cannot tell whether {}", question));
}

class WhyCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "why";
        spec.summary = "Why QPs failed, in plain words, also after their program has gone";
        report_.describe(spec);
        spec.option("-f,--file", "FILE", "Read saved snapshots, or a device coredump", file_);
        spec.examples = {{"why", "the latest failures"},
                         {"why 17", "those of one QP"},
                         {"why --comm ib_write_bw", "those of one program"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        const Evidence evidence = file_.empty() ? read_machine(globals) : read_saved();
        std::vector<Diagnosis> failures = explain_failures(evidence);
        report_.filter(failures, globals);
        drop_echoes(failures);

        // JSON lists a program's own moves to ERR, under their cause; text only counts them.
        const auto is_requested = std::mem_fn(&Diagnosis::requested);
        const auto moves = static_cast<size_t>(std::ranges::count_if(failures, is_requested));
        refuse_false_all_clear(evidence, failures.size() - (report_.qpn ? 0 : moves),
                               "anything failed");
        const bool sum_up = moves != 0 && !report_.qpn && !globals.json;
        if (sum_up)
            std::erase_if(failures, is_requested);

        const size_t total = failures.size();
        keep_latest(failures);
        std::ranges::stable_partition(failures, std::not_fn(is_requested));
        Report::show(failures, total, "failures",
                     report_.qpn ? fmt::format("No failure of QP {} is on record.", *report_.qpn)
                                 : "No failure is on record.",
                     globals);
        if (sum_up)
            print("Programs asked for {} to the error state, which is no failure; 'why QPN' shows "
                  "one.\n",
                  plural(moves, "move"));
        return report_flaws(evidence);
    }

    /// The flushes of a program that tidies up must not crowd out the error that made it.
    void keep_latest(std::vector<Diagnosis> &failures) const
    {
        size_t excess = failures.size() - std::min(failures.size(), report_.limit);
        for (const bool errors_too : {false, true}) {
            std::vector<Diagnosis> kept;
            for (Diagnosis &failure : failures) {
                if (excess != 0 && (errors_too || failure.requested()))
                    excess--;
                else
                    kept.push_back(std::move(failure));
            }
            failures = std::move(kept);
        }
    }

    [[nodiscard]] Evidence read_saved() const
    {
        const Dumper saved = read_dump_file(file_);
        Evidence evidence{.problems = saved.problems()};
        for (const dump::Reply &reply : saved.saved()) {
            for (const dump::Record &record : reply.records)
                (record.is("DROP_BUFF") ? evidence.drops : evidence.snapshots).push_back(record);
        }
        const auto tells_of_qps = [](const dump::Reply &reply) {
            return reply.errors.empty() &&
                   (reply.key.type == "SNAPSHOTS" || reply.key.type == "FULL_QPC");
        };
        if (evidence.problems.empty() && std::ranges::none_of(saved.saved(), tells_of_qps))
            throw Error(file_ + " has neither snapshots nor the context of a QP",
                        "'rdma-dca-stat snapshots --output FILE' saves them.");
        return evidence;
    }

    [[nodiscard]] Evidence read_machine(const Globals &globals) const
    {
        const Machine machine(globals);
        machine.warn_of_overpolls();
        Evidence evidence = read_past(machine.source, machine.devices);
        const bool complete = evidence.gaps.empty();
        for (const Device &device : machine.devices) {
            if (machine.source.debugfs().read(device.directory + "/snapshot_level") == "0\n")
                evidence.gaps.push_back({fmt::format("{} keeps no snapshots", device.name),
                                         "Turn them on with 'rdma-dca-stat snapshots --level 1'."});
            // A QP that still exists knows its own fault. After a gap, dumps may be out of reach.
            if (report_.qpn && complete) {
                for (dump::Record &qp :
                     Dumper(machine.source, device).ask({"FULL_QPC", *report_.qpn}).records)
                    evidence.contexts.push_back(std::move(qp));
            }
        }
        return evidence;
    }

    Report report_;
    std::string file_;
};

class StuckCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "stuck";
        spec.summary = "What is waiting, and for what";
        report_.describe(spec);
        spec.option("--for", "TIME", "Only what has waited this long (default 1s)", patience_);
        spec.examples = {{"stuck", "run it while a program hangs"},
                         {"stuck --for 30s --comm server", "one program's long waits"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        const Machine machine(globals);
        machine.warn_of_overpolls();
        const Evidence evidence = read_present(machine.source, machine.devices);
        std::vector<Diagnosis> waits = find_waits(evidence, patience_);
        report_.filter(waits, globals);

        const size_t total = waits.size();
        refuse_false_all_clear(evidence, total, "anything is waiting");
        waits.resize(std::min(total, report_.limit));
        Report::show(waits, total, "waits",
                     fmt::format("Nothing has waited for {}.", format_duration(patience_)),
                     globals);
        return report_flaws(evidence);
    }

    Report report_;
    std::chrono::nanoseconds patience_ = 1s;
};

} // namespace

void add_diagnosis_commands(Commands &commands)
{
    add_commands<WhyCommand, StuckCommand>(commands);
}

} // namespace dca
