// SPDX-License-Identifier: GPL-2.0
// run
#include "commands/commands.h"
#include "sources/dumps.h"
#include "sources/family.h"
#include "sources/injector.h"
#include "util/output_file.h"
#include "util/text.h"
#include "views/run_report.h"

#include <algorithm>
#include <cstdio>

namespace dca {
namespace {

using namespace std::chrono_literals;

/// The reasons for the failures that `processes` count, as far as there are snapshots of them.
std::vector<QpFailure> read_failures(const Source &source,
                                     const std::vector<ProcessHistory> &processes)
{
    std::multimap<Pid, const ProcessHistory *> failed;
    for (const ProcessHistory &process : processes) {
        if (process.qp_errors != 0)
            failed.emplace(process.pid, &process);
    }
    if (failed.empty())
        return {};

    std::vector<QpFailure> failures;
    for (const Diagnosis &each : explain_failures(read_past(source, source.try_read({}).devices))) {
        const auto [first, last] = failed.equal_range(each.pid());
        // An earlier process may have had the same number.
        const bool ours = std::any_of(first, last, [&](const auto &entry) {
            return entry.second->device == each.device() &&
                   entry.second->began_ns <= each.unix_ns();
        });
        if (ours && !each.requested())
            failures.push_back({each.device(), each.pid(), each.qpn().value_or(0),
                                each.rule != 0 ? Figure(each.rule) : std::nullopt,
                                join(each.lines(), "\n")});
    }
    return failures;
}

class RunCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "run";
        spec.summary = "Run a program and report its leaks, QP failures and peak memory";
        spec.list("--fail-on", "KINDS", "Exit with 3 on these findings", fail_on_).choices = {
            finding_kinds.begin(), finding_kinds.end()};
        spec.option("-o,--output", "FILE", "Save the report as JSON", json_path_);
        spec.option("--junit", "FILE", "Save the report as JUnit XML", junit_path_);
        spec.option("--wait", "TIME", "How long children may outlive the command (default 5s)",
                    launch_.grace);
        spec.rest("COMMAND", "The program and its arguments, after --", launch_.command);
        spec.examples = {
            {"run -- ./app", "its peaks, and what it left behind"},
            {"run --fail-on leak,qp-error --junit report.xml -- make check", "a gate for CI"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        if (launch_.command.empty())
            throw UsageError("there is no command to run", "Give it after '--'.");
        if (globals.pid)
            throw UsageError("run follows its own command, not a --pid");

        // Whatever can be refused is, before the command has had any effect.
        const Source source(globals);
        const Descendants descendants(source);
        if (!globals.device.empty())
            source.require_device(source.try_read({}));
        const std::vector<Rule> rules = read_rules(source).rules;
        const auto json_file = create(json_path_);
        const auto junit_file = create(junit_path_);

        launch_.output_to_stderr = globals.json || json_path_ == "-" || junit_path_ == "-";
        RunReport report{launch_.command, fail_on_, run_family(launch_)};
        const Histories histories = descendants.read();
        report.processes = histories.processes;
        report.unfollowed = histories.lost;
        report.device = globals.device;
        std::erase_if(report.processes, [&](const ProcessHistory &process) {
            return !globals.device.empty() && process.device != globals.device;
        });
        report.rules = rules_between(rules, read_rules(source).rules);
        report.failures = read_failures(source, report.processes);

        try {
            save(json_file.get(), report, report_json);
            save(junit_file.get(), report, report_junit);
            show(report, globals.json);
        } catch (const OutputClosed &) {
            // A reader that has gone must not turn findings into success.
        }
        if (histories.lost != 0) {
            warn(
                fmt::format("{} more opened a device than the module could follow", histories.lost),
                "Split the command into several runs.");
            if (report.status() == ExitStatus::done)
                return ExitStatus::failed;
        }
        return report.status();
    }

    static std::unique_ptr<AtomicFile> create(const std::string &path)
    {
        return path.empty() ? nullptr : std::make_unique<AtomicFile>(path);
    }

    static void save(AtomicFile *file, const RunReport &report,
                     std::string (*format)(const RunReport &))
    {
        if (file == nullptr)
            return;
        file->write(format(report));
        file->commit();
    }

    /// Standard output is the command's, unless JSON is wanted there.
    static void show(const RunReport &report, bool json)
    {
        if (json)
            write_out(report_json(report));
        else
            (void)std::fputs(report_text(report).c_str(), stderr);
        flush_out();
    }

    Launch launch_{.grace = 5s};
    std::vector<std::string> fail_on_;
    std::string json_path_;
    std::string junit_path_;
};

} // namespace

void add_run_commands(Commands &commands)
{
    add_commands<RunCommand>(commands);
}

} // namespace dca
