// SPDX-License-Identifier: GPL-2.0
#include "views/run_report.h"

#include "util/text.h"
#include "util/units.h"
#include "views/histories.h"
#include "views/remarks.h"
#include "views/rules.h"

#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

namespace dca {
namespace {

std::string table_text(const Table &table)
{
    const Layout layout(table.columns, table.rows, {});
    std::string text = layout.header() + '\n';
    for (const size_t row : table.rows)
        text += layout.line(row) + '\n';
    return text;
}

} // namespace

std::string report_text(const RunReport &report)
{
    constexpr size_t hits_shown = 3;
    constexpr size_t refusals_shown = 3;
    std::string text =
        fmt::format("rdma-dca-stat: {} {} after {}\n", printable(report.command.at(0)),
                    report.ending.description, format_duration(report.ending.time));
    for (const std::string &wait : report.waits)
        text += wait + '\n';
    if (report.ending.left_children)
        text += "some of its children are still running, and may yet leak or fail\n";
    text += report.processes.empty() ? "no process opened a dca device\n"
                                     : table_text(history_table(report.processes));
    for (const Rule &rule : report.rules)
        text += describe_rule(rule, hits_shown);
    const std::vector<Remark> refusals = report.refusals();
    for (const Remark &refusal :
         std::span(refusals).last(std::min(refusals.size(), refusals_shown)))
        text += refusal.text() + '\n';
    if (refusals.size() > refusals_shown)
        text += fmt::format("'why' has {}\n",
                            plural(refusals.size() - refusals_shown, "earlier refusal"));
    if (report.seed)
        text += fmt::format("strict mode, seed {}: {}, and {} suppressed\n", *report.seed,
                            plural(report.misuses().size(), "misuse"), report.misuses(true).size());
    for (const RunFinding &finding : report.findings())
        text += fmt::format("{} {}: {}\n", report.fails_on(finding.kind) ? "FAIL" : "note",
                            finding.kind, finding.text);
    return text;
}

std::string report_markdown(const RunReport &report)
{
    const std::string body = report_text(report);
    std::string text = fmt::format("### rdma-dca: {}\n\n",
                                   report.status() == ExitStatus::done ? "passed" : "failed");
    // No text can end an indented block, as it could a fenced one.
    for (const std::string_view line : split(body, '\n')) {
        if (!line.empty())
            text += fmt::format("    {}\n", line);
    }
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
        json.field("timed_out", report.ending.timed_out);
        json.key("waits").array([&] {
            for (const std::string &wait : report.waits)
                json.value(wait);
        });
        json.field("seed", report.seed);
        json.field("like", unless_empty(report.like));
        write_remarks(json, "misuse", report.misuses());
        write_remarks(json, "suppressed", report.misuses(true));
        write_remarks(json, "unchecked", report.unchecked());
        write_remarks(json, "refusals", report.refusals());
        history_table(report.processes).write(json, "processes");

        std::vector<ProcessHistory> leaky = report.processes;
        std::erase_if(leaky, [](const ProcessHistory &process) { return process.leaks() == 0; });
        json.objects("leaks", leaky, [&](const ProcessHistory &process) {
            json.field("device", process.device);
            json.field("pid", process.pid);
            for (size_t i = 0; i < object_kinds.size(); i++)
                json.escaped_key(object_kinds.at(i)).value(process.leaked.at(i));
        });
        std::vector<Remark> leaked;
        for (const ProcessHistory &process : leaky)
            std::ranges::move(report.leaks_of(process), std::back_inserter(leaked));
        write_remarks(json, "leaked_objects", leaked);
        json.objects("qp_failures", report.failures, [&](const QpFailure &failure) {
            json.field("device", failure.device);
            json.field("pid", failure.pid);
            json.field("qpn", failure.qpn);
            json.field("rule", failure.rule);
            json.field("explanation", failure.explanation);
            write_site(json, failure.site);
        });
        json.objects("rules", report.rules, [&](const Rule &rule) { write_rule(json, rule); });
        json.objects("findings", report.findings(), [&](const RunFinding &finding) {
            json.field("kind", finding.kind);
            json.field("fatal", report.fails_on(finding.kind));
            json.field("text", finding.text);
        });
    });
}

std::string report_junit(const RunReport &report)
{
    const std::string command = printable(join(report.command, " "));
    const std::vector<RunFinding> findings = report.findings();
    pugi::xml_document document;
    pugi::xml_node declaration = document.append_child(pugi::node_declaration);
    declaration.append_attribute("version") = "1.0";
    declaration.append_attribute("encoding") = "UTF-8";

    pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
    suite.append_attribute("name") = command.c_str();
    pugi::xml_attribute tests = suite.append_attribute("tests") = 0;
    pugi::xml_attribute failures = suite.append_attribute("failures") = 0;
    suite.append_attribute("errors") = 0;
    suite.append_attribute("time") =
        fmt::format("{:.3f}", std::chrono::duration<double>(report.ending.time).count()).c_str();

    // A case fails if there is anything to say.
    const auto add_case = [&](const char *name, const std::string &text) {
        pugi::xml_node test = suite.append_child("testcase");
        test.append_attribute("classname") = command.c_str();
        test.append_attribute("name") = name;
        tests = tests.as_int() + 1;
        if (text.empty())
            return;
        pugi::xml_node failure = test.append_child("failure");
        failure.append_attribute("message") = text.substr(0, text.find('\n')).c_str();
        failure.text() = text.c_str();
        failures = failures.as_int() + 1;
    };

    add_case("exit-status",
             report.ending.status == 0 ? "" : "the command " + report.ending.description);
    for (const char *kind : finding_kinds) {
        std::vector<std::string> texts;
        for (const RunFinding &finding : findings) {
            if (finding.kind == kind)
                texts.push_back(finding.text);
        }
        if (report.fails_on(kind))
            add_case(kind, join(texts, "\n"));
    }
    suite.append_child("system-out").text() = report_text(report).c_str();

    std::ostringstream text;
    document.save(text, "  ");
    return text.str();
}

} // namespace dca
