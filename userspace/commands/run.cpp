// SPDX-License-Identifier: GPL-2.0
// run
#include "commands/commands.h"
#include "sources/dumps.h"
#include "sources/family.h"
#include "sources/injector.h"
#include "sources/procfs.h"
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

/// What `family` is waiting for: its threads in the kernel, and its QPs and CQs on the devices.
std::vector<std::string> read_waits(const Source &source, const std::vector<Pid> &family)
{
    std::vector<std::string> waits;
    for (const Pid pid : family) {
        std::map<std::string, uint64_t> threads;
        for (const std::string &channel : process_wait_channels(pid))
            threads[describe_wait_channel(channel)]++;
        for (const auto &[words, count] : threads)
            waits.push_back(
                fmt::format("{} {}{}", describe_process(process_command(pid).value_or(""), pid),
                            words, count > 1 ? fmt::format(" ({} threads)", count) : ""));
    }
    try {
        for (const Diagnosis &wait :
             find_waits(read_present(source, source.try_read({}).devices), 100ms)) {
            if (std::ranges::find(family, wait.pid()) != family.end())
                waits.push_back(join(wait.lines(), "\n"));
        }
    } catch (const Error &error) {
        waits.push_back(std::string("its QPs could not be read: ") + error.what());
    }
    return waits;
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
        spec.option("--markdown", "FILE", "Save the report as Markdown", markdown_path_);
        spec.option("--user", "NAME", "Run the command as this user, whom memlock limits", user_);
        spec.option("--timeout", "TIME", "Then say what it waits for, end it, and exit with 124",
                    launch_.timeout);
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

        if (launch_.timeout && launch_.timeout->count() == 0)
            throw UsageError("--timeout must be more than 0", "Leave it out for no limit.");

        // Whatever can be refused is, before the command has had any effect.
        if (user_)
            launch_.user = find_user(*user_);
        const Source source(globals);
        const Descendants descendants(source);
        if (!globals.device.empty())
            source.require_device(source.try_read({}));
        const std::vector<Rule> rules = read_rules(source).rules;
        const auto json_file = create(json_path_);
        const auto junit_file = create(junit_path_);
        const auto markdown_file = create(markdown_path_);

        RunReport report{launch_.command, fail_on_};
        launch_.output_to_stderr =
            globals.json || json_path_ == "-" || junit_path_ == "-" || markdown_path_ == "-";
        launch_.on_timeout = [&](const auto &family) { report.waits = read_waits(source, family); };
        report.ending = run_family(launch_);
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
            save(markdown_file.get(), report, report_markdown);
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
    std::string markdown_path_;
    std::optional<std::string> user_;
};

} // namespace

void add_run_commands(Commands &commands)
{
    add_commands<RunCommand>(commands);
}

} // namespace dca
