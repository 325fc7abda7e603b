// SPDX-License-Identifier: GPL-2.0
// why and stuck
#include "commands/commands.h"
#include "sources/dumps.h"
#include "sources/notes.h"
#include "util/text.h"
#include "views/dump.h"
#include "views/remarks.h"

#include <algorithm>
#include <set>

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

/// What is shown beside the diagnoses, by its key in JSON.
using Remarks = std::map<std::string, std::vector<Remark>>;

/// The options that choose among diagnoses, and how those are shown.
struct Report {
    std::optional<uint32_t> qpn;
    std::string comm;
    size_t limit = 10;
    uint64_t since_ns = 0;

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
        std::erase_if(diagnoses, [&](const Diagnosis &each) {
            return !wants({.device = each.device(),
                           .pid = each.pid(),
                           .command = each.context.text("comm"),
                           .qpn = each.qpn(),
                           .unix_ns = each.unix_ns()},
                          globals);
        });
    }

    /// Returns how many are left.
    size_t filter(Remarks &remarks, const Globals &globals) const
    {
        size_t count = 0;
        for (auto &[key, list] : remarks) {
            std::erase_if(list, [&](const Remark &each) { return !wants(each, globals); });
            count += list.size();
        }
        return count;
    }

    [[nodiscard]] bool wants(const Remark &about, const Globals &globals) const
    {
        return (!qpn || about.qpn == qpn) && about.unix_ns >= since_ns &&
               (comm.empty() || is_command(printable(about.command), comm)) &&
               (!globals.pid || about.pid == globals.pid) &&
               (globals.device.empty() || about.device == globals.device);
    }

    static void write(JsonWriter &json, const char *key, const std::vector<Diagnosis> &diagnoses)
    {
        json.escaped_key(key).array([&] {
            for (const Diagnosis &each : diagnoses)
                json.object([&] { write_diagnosis(json, each); });
        });
    }

    static void write(JsonWriter &json, const Remarks &remarks)
    {
        for (const auto &[key, list] : remarks)
            write_remarks(json, key, list);
    }

    static void show(const std::vector<Diagnosis> &diagnoses, size_t total)
    {
        for (const Diagnosis &diagnosis : diagnoses)
            print("{}\n", join(diagnosis.lines(), "\n"));
        show_rest(diagnoses.size(), total);
    }

    /// The latest of each list.
    void show(const Remarks &remarks) const
    {
        for (const auto &[key, list] : remarks) {
            const auto shown = std::span(list).last(std::min(limit, list.size()));
            for (const Remark &remark : shown)
                print("{}{}\n", key == "misuse" ? remark.kind + ": " : "", remark.text());
            show_rest(shown.size(), list.size());
        }
    }

    static void show_rest(size_t shown, size_t total)
    {
        if (total > shown)
            print("{} more: --limit {} shows all.\n", total - shown, total);
    }
};

/// What no failure of a QP tells of already.
Remarks gather_remarks(const Evidence &evidence, const std::vector<Diagnosis> &failures)
{
    Remarks remarks{{"connections", {}}, {"refusals", {}}, {"misuse", {}}};
    std::set<std::string> told;
    for (const Diagnosis &failure : failures) {
        if (failure.connection)
            told.insert(failure.connection->text());
    }
    for (const Connection &end : evidence.connections.ends) {
        const std::optional<Remark> ending = end.ending();
        if (ending && ending->kind != "disconnected" && (end.client || end.pid) &&
            !told.contains(ending->text()))
            remarks["connections"].push_back(*ending);
    }
    for (const Note &note : evidence.notes.refusals)
        remarks["refusals"].push_back(explain_refusal(note));
    for (const Note &note : evidence.notes.misuses)
        remarks["misuse"].push_back(explain_misuse(note));
    return remarks;
}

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
        spec.summary = "Why QPs, connections and verbs failed, also after their program has gone";
        report_.describe(spec);
        spec.option("--since", "TIME", "Only what happened this recently, such as 30s", since_);
        spec.option("-f,--file", "FILE", "Read saved snapshots, or a device coredump", file_);
        spec.examples = {{"why", "the latest failures"},
                         {"why 17", "those of one QP"},
                         {"why --comm ib_write_bw", "those of one program"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        const Evidence evidence = file_.empty() ? read_machine(globals) : read_saved();
        if (since_)
            report_.since_ns = start_of_interest(evidence);
        std::vector<Diagnosis> failures = explain_failures(evidence);
        Remarks remarks = gather_remarks(evidence, failures);
        const size_t remarked = report_.filter(remarks, globals);
        report_.filter(failures, globals);
        drop_echoes(failures);

        // JSON lists a program's own moves to ERR, under their cause; text only counts them.
        std::vector<Diagnosis> moves;
        std::ranges::copy_if(failures, std::back_inserter(moves), &Diagnosis::harmless);
        refuse_false_all_clear(evidence,
                               remarked + failures.size() - (report_.qpn ? 0 : moves.size()),
                               "anything failed");
        const bool sum_up = !report_.qpn && !globals.json;
        if (sum_up) {
            std::erase_if(failures, std::mem_fn(&Diagnosis::harmless));
            join_ends(failures);
            group_alike(failures);
        }

        const size_t total = failures.size();
        keep_latest(failures);
        std::stable_partition(failures.begin(), failures.end(), std::not_fn(&Diagnosis::harmless));
        if (globals.json) {
            JsonWriter json;
            json.object([&] {
                Report::write(json, "failures", failures);
                json.field("left_out", total - failures.size());
                Report::write(json, remarks);
            });
            return report_flaws(evidence);
        }

        Report::show(failures, total);
        report_.show(remarks);
        if (total + remarked == 0)
            print("No failure{} is on record.\n",
                  report_.qpn ? fmt::format(" of QP {}", *report_.qpn) : "");
        if (sum_up)
            sum_up_moves(moves);
        return report_flaws(evidence);
    }

    static void sum_up_moves(const std::vector<Diagnosis> &moves)
    {
        if (moves.empty())
            return;
        print("Programs asked for {} to the error state, which is no failure; 'why QPN' shows "
              "one.\n",
              plural(moves.size(), "move"));
        if (const std::optional<Remark> &last = moves.back().connection)
            print("The last: {}\n", last->text());
    }

    /// In what was saved, time counts back from the saving.
    [[nodiscard]] uint64_t start_of_interest(const Evidence &evidence) const
    {
        uint64_t now = evidence.connections.now_ns;
        for (const dump::Record &record : evidence.snapshots)
            now = std::max(now, record.type->origin->time_ns);
        return now - std::min(now, static_cast<uint64_t>(since_.value_or(0ns).count()));
    }

    /// The flushes of a program that tidies up must not crowd out the error that made it.
    void keep_latest(std::vector<Diagnosis> &failures) const
    {
        size_t excess = failures.size() - std::min(failures.size(), report_.limit);
        for (const bool errors_too : {false, true}) {
            std::vector<Diagnosis> kept;
            for (Diagnosis &failure : failures) {
                if (excess != 0 && (errors_too || failure.harmless()))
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
        try {
            evidence.notes = read_notes(machine.source, [](const Note &) { return true; });
            evidence.connections = read_connections(machine.source, machine.devices);
            read_far_ends(machine.source, machine.devices, evidence);
        } catch (const Error &error) {
            evidence.gaps.push_back({error.what(), error.mend()});
            evidence.partial = true;
        }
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
    std::optional<std::chrono::nanoseconds> since_;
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

        std::vector<Diagnosis> idle = find_idle(evidence, patience_);
        report_.filter(idle, globals);
        Remarks others{
            {"other_waits", read_other_waits(machine.source, machine.devices, patience_)}};
        const size_t remarked = report_.filter(others, globals);

        const size_t total = waits.size();
        const size_t total_idle = idle.size();
        refuse_false_all_clear(evidence, total + remarked, "anything is waiting");
        waits.resize(std::min(total, report_.limit));
        idle.resize(std::min(total_idle, report_.limit));
        if (globals.json) {
            JsonWriter json;
            json.object([&] {
                Report::write(json, "waits", waits);
                json.field("left_out", total - waits.size());
                Report::write(json, others);
                Report::write(json, "idle", idle);
            });
            return report_flaws(evidence);
        }

        Report::show(waits, total);
        report_.show(others);
        // An idle connection is a lead only where there is no better one.
        if (total + remarked == 0) {
            print("Nothing has waited for {}.\n", format_duration(patience_));
            Report::show(idle, total_idle);
        }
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
