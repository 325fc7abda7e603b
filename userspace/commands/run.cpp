// SPDX-License-Identifier: GPL-2.0
// run
#include "commands/commands.h"
#include "commands/strict_options.h"
#include "sources/dumps.h"
#include "sources/family.h"
#include "sources/injector.h"
#include "sources/notes.h"
#include "sources/procfs.h"
#include "util/output_file.h"
#include "util/text.h"
#include "views/run_report.h"

#include <algorithm>
#include <cstdio>

namespace dca {
namespace {

using namespace std::chrono_literals;

/// The processes of a run. An earlier one may have had the same number.
class Members {
public:
    explicit Members(const std::vector<ProcessHistory> &processes)
    {
        for (const ProcessHistory &process : processes)
            by_pid_.emplace(process.pid, &process);
    }

    [[nodiscard]] const ProcessHistory *find(Pid pid, std::string_view device, uint64_t when) const
    {
        const auto [first, last] = by_pid_.equal_range(pid);
        const auto found = std::find_if(first, last, [&](const auto &entry) {
            return entry.second->device == device && entry.second->began_ns <= when;
        });
        return found != last ? found->second : nullptr;
    }

private:
    std::multimap<Pid, const ProcessHistory *> by_pid_;
};

/// The reasons for the failures that the processes count, as far as there are snapshots of them.
std::vector<QpFailure> read_failures(const Source &source, const RunReport &report)
{
    if (std::ranges::none_of(report.processes, &ProcessHistory::qp_errors))
        return {};

    const Members members(report.processes);
    Evidence evidence = read_past(source, source.try_read({}).devices);
    evidence.notes = report.notes;
    std::vector<QpFailure> failures;
    for (const Diagnosis &each : explain_failures(evidence)) {
        const ProcessHistory *process = members.find(each.pid(), each.device(), each.unix_ns());
        if (process != nullptr && process->qp_errors != 0 && !each.requested())
            failures.push_back({each.device(), each.pid(), each.qpn().value_or(0),
                                each.rule != 0 ? Figure(each.rule) : std::nullopt,
                                join(each.lines(), "\n"), each.site});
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
        const std::vector<Device> devices = source.try_read({}).devices;
        for (const Diagnosis &wait : find_waits(read_present(source, devices), 100ms)) {
            if (std::ranges::find(family, wait.pid()) != family.end())
                waits.push_back(join(wait.lines(), "\n"));
        }
        for (const Remark &wait : read_other_waits(source, devices, 100ms)) {
            if (std::ranges::find(family, wait.pid) != family.end())
                waits.push_back(wait.text());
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
        spec.summary = "Run a program and report its misuses, leaks, QP failures and peak memory";
        spec.list("--fail-on", "KINDS", "Exit with 3 on these findings", fail_on_).choices = {
            finding_kinds.begin(), finding_kinds.end()};
        strict_.describe(spec);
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
            {"run --strict --fail-on misuse -- ./app", "the bugs that hardware would show"},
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
        const Fd session = strict_.apply(source, report, launch_);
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
        const Members members(report.processes);
        report.notes = read_notes(source, [&](const Note &note) {
            return members.find(note.pid, note.device, note.unix_ns) != nullptr;
        });
        report.failures = read_failures(source, report);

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
    StrictOptions strict_;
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
