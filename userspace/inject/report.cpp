// SPDX-License-Identifier: GPL-2.0
#include "inject/report.h"

#include "inject/views.h"
#include "util/text.h"
#include "util/units.h"

#include <algorithm>

namespace dca::inject {
namespace {

constexpr std::string_view leak = finding_kinds[0];
constexpr std::string_view qp_error = finding_kinds[1];
constexpr std::string_view unfired_rule = finding_kinds[2];

std::string who(const History &process)
{
    return fmt::format("{} on {}", describe_process(process.command, process.pid),
                       printable(process.device));
}

/// The module counts every failure, but may not have kept a snapshot of each.
void add_qp_errors(const RunReport &report, const History &process, std::vector<Finding> &found)
{
    uint64_t explained = 0;
    for (const QpFailure &failure : report.failures) {
        if (failure.device == process.device && failure.pid == process.pid) {
            found.push_back({qp_error, failure.explanation});
            explained++;
        }
    }
    if (process.qp_errors > explained) {
        found.push_back(
            {qp_error,
             fmt::format("{} had {} for which no snapshot is left to give the reason", who(process),
                         plural(process.qp_errors - explained, "QP failure"))});
    }
}

std::string table_text(const Table &table)
{
    const Layout layout(table.columns, table.rows, {});
    std::string text = layout.header() + '\n';
    for (const size_t row : table.rows)
        text += layout.line(row) + '\n';
    return text;
}

/// `text` has no control characters but newlines.
std::string escape_xml(std::string_view text)
{
    std::string escaped;
    for (const char c : text) {
        if (c == '<' || c == '>' || c == '&' || c == '"')
            escaped += fmt::format("&#{};", int{c});
        else
            escaped += c;
    }
    return escaped;
}

/// It fails if there is anything to say.
std::string junit_case(const std::string &suite, std::string_view name, const std::string &failure)
{
    const std::string start = fmt::format(R"(    <testcase classname="{}" name="{}")", suite, name);
    if (failure.empty())
        return start + "/>\n";
    return fmt::format("{}>\n      <failure message=\"{}\">{}</failure>\n    </testcase>\n", start,
                       escape_xml(failure.substr(0, failure.find('\n'))), escape_xml(failure));
}

} // namespace

std::vector<Finding> RunReport::findings() const
{
    std::vector<Finding> found;
    for (const History &process : processes) {
        if (process.leaks() != 0)
            found.push_back({leak, fmt::format("{} left the kernel to destroy {}", who(process),
                                               describe_leaks(process))});
        add_qp_errors(*this, process, found);
    }
    for (const Rule &rule : rules) {
        if (rule.fired == 0)
            found.push_back({unfired_rule, fmt::format("rule {} ({}) never fired", rule.id,
                                                       describe_terms(rule.terms))});
    }
    return found;
}

bool RunReport::fails_on(std::string_view kind) const
{
    return std::ranges::find(fail_on, kind) != fail_on.end();
}

ExitStatus RunReport::status() const
{
    if (ending.status != 0)
        return static_cast<ExitStatus>(ending.status);
    const auto fatal = [this](const Finding &finding) { return fails_on(finding.kind); };
    return std::ranges::any_of(findings(), fatal) ? ExitStatus::findings : ExitStatus::done;
}

std::vector<Rule> rules_between(const std::vector<Rule> &before, std::vector<Rule> after)
{
    for (const Rule &old : before) {
        const auto rule = std::ranges::find(after, old.id, &Rule::id);
        if (rule == after.end())
            continue;
        if (old.spent()) {
            after.erase(rule);
            continue;
        }
        if (rule->terms.count > 0U)
            *rule->terms.count -= old.fired;
        rule->fired -= old.fired;
        rule->matches -= old.matches;
        std::erase_if(rule->hits, [&](const Hit &hit) { return hit.match <= old.matches; });
    }
    return after;
}

std::string report_text(const RunReport &report)
{
    constexpr size_t hits_shown = 3;
    std::string text =
        fmt::format("rdma-dca-stat: {} {} after {}\n", printable(report.command.at(0)),
                    report.ending.description, format_duration(report.ending.time));
    if (report.ending.left_children)
        text += "some of its children are still running, and may yet leak or fail\n";
    text += report.processes.empty() ? "no process opened a dca device\n"
                                     : table_text(history_table(report.processes));
    for (const Rule &rule : report.rules)
        text += describe_rule(rule, hits_shown);
    for (const Finding &finding : report.findings())
        text += fmt::format("{} {}: {}\n", report.fails_on(finding.kind) ? "FAIL" : "note",
                            finding.kind, finding.text);
    return text;
}

std::string report_json(const RunReport &report)
{
    return to_json([&](JsonWriter &json) {
        json.key("command").array([&] {
            for (const std::string &word : report.command)
                json.value(word);
        });
        json.field("command_status", report.ending.status);
        json.field("status", static_cast<int>(report.status()));
        json.field("duration_ns", report.ending.time.count());
        json.field("children_left_running", report.ending.left_children);
        history_table(report.processes).write(json, "processes");

        std::vector<History> leaky = report.processes;
        std::erase_if(leaky, [](const History &process) { return process.leaks() == 0; });
        json.objects("leaks", leaky, [&](const History &process) {
            json.field("device", process.device);
            json.field("pid", process.pid);
            for (size_t i = 0; i < object_kinds.size(); i++)
                json.escaped_key(object_kinds.at(i)).value(process.leaked.at(i));
        });
        json.objects("qp_failures", report.failures, [&](const QpFailure &failure) {
            json.field("device", failure.device);
            json.field("pid", failure.pid);
            json.field("qpn", failure.qpn);
            json.field("rule", failure.rule);
            json.field("explanation", failure.explanation);
        });
        json.objects("rules", report.rules, [&](const Rule &rule) { write_rule(json, rule); });
        json.objects("findings", report.findings(), [&](const Finding &finding) {
            json.field("kind", finding.kind);
            json.field("fatal", report.fails_on(finding.kind));
            json.field("text", finding.text);
        });
    });
}

std::string report_junit(const RunReport &report)
{
    const std::string suite = escape_xml(printable(join(report.command, " ")));
    const std::vector<Finding> findings = report.findings();
    std::string cases;
    size_t tests = 0;
    size_t failures = 0;
    const auto add = [&](std::string_view name, const std::string &failure) {
        cases += junit_case(suite, name, failure);
        tests++;
        failures += failure.empty() ? 0 : 1;
    };

    add("exit-status", report.ending.status == 0 ? "" : "the command " + report.ending.description);
    for (const std::string_view kind : finding_kinds) {
        std::vector<std::string> texts;
        for (const Finding &finding : findings) {
            if (finding.kind == kind)
                texts.push_back(finding.text);
        }
        if (report.fails_on(kind))
            add(kind, join(texts, "\n"));
    }

    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="0" time="{:.3f}">
{}    <system-out>{}</system-out>
  </testsuite>
</testsuites>
)",
                       suite, tests, failures,
                       std::chrono::duration<double>(report.ending.time).count(), cases,
                       escape_xml(report_text(report)));
}

} // namespace dca::inject
