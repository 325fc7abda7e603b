// SPDX-License-Identifier: GPL-2.0
#include "inject/views.h"

#include "util/text.h"
#include "util/units.h"
#include "views/tables.h"

#include <algorithm>
#include <cctype>
#include <span>

namespace dca::inject {
namespace {

std::optional<double> probability(const Terms &terms)
{
    if (!terms.chance)
        return std::nullopt;
    return static_cast<double>(*terms.chance) / certain;
}

std::optional<std::string_view> unless_empty(const std::string &name)
{
    return name.empty() ? std::nullopt : std::optional<std::string_view>(name);
}

std::string upper(std::string text)
{
    for (char &c : text)
        c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    return text;
}

std::string describe_hit(const Hit &hit)
{
    std::string place = printable(hit.device);
    if (hit.qpn)
        place += fmt::format(" QP {}", *hit.qpn);
    if (!hit.object.empty())
        place += " new " + upper(printable(hit.object));
    if (!hit.command.empty())
        place += ", " + describe_process(hit.command, hit.pid.value_or(kernel_pid));
    if (hit.psn != 0)
        place += fmt::format(", PSN {}", hit.psn);
    return fmt::format("match {}: {}", hit.match, place);
}

/// Where a rule selects, or where it fired.
template <typename Place>
void write_place(JsonWriter &json, const Place &place)
{
    json.field("device", unless_empty(place.device));
    json.field("pid", place.pid);
    json.field("command", unless_empty(place.command));
    json.field("qpn", place.qpn);
    json.field("object", unless_empty(place.object));
}

} // namespace

std::string describe_terms(const Terms &terms)
{
    std::string text = printable(terms.fault);
    const auto add = [&](const char *option, const auto &value) {
        if (value)
            text += printable(fmt::format(" --{} {}", option, *value));
    };

    add("device", unless_empty(terms.device));
    add("comm", unless_empty(terms.command));
    add("pid", terms.pid);
    add("qp", terms.qpn);
    add("object", unless_empty(terms.object));
    add("nth", terms.nth);
    if (terms.count != (terms.chance ? 0U : 1U))
        add("count", terms.count);
    add("probability", probability(terms));
    add("seed", terms.seed);
    if (terms.ms)
        text += fmt::format(" --for {}ms", *terms.ms);
    return text;
}

std::string describe_process(std::string_view command, uint64_t pid)
{
    return pid == kernel_pid ? "the kernel" : fmt::format("{} (pid {})", printable(command), pid);
}

std::string describe_leaks(const History &history)
{
    std::vector<std::string> parts;
    for (size_t i = 0; i < object_kinds.size(); i++) {
        if (history.leaked.at(i) != 0)
            parts.push_back(plural(history.leaked.at(i), upper(object_kinds.at(i))));
    }
    return join(parts, ", ");
}

std::string describe_rule(const Rule &rule, size_t hits)
{
    std::string text =
        fmt::format("rule {}: {}: {}, fired {} in {} {}\n", rule.id, describe_terms(rule.terms),
                    rule.spent() ? "spent" : "armed", plural(rule.fired, "time"), rule.matches,
                    rule.matches == 1 ? "match" : "matches");
    const auto shown = std::span(rule.hits).last(std::min(hits, rule.hits.size()));
    if (!shown.empty() && rule.fired > shown.size())
        text += fmt::format("  ({} earlier)\n", rule.fired - shown.size());
    for (const Hit &hit : shown)
        text += fmt::format("  {}\n", describe_hit(hit));
    return text;
}

void write_rule(JsonWriter &json, const Rule &rule)
{
    const Terms &terms = rule.terms;
    json.field("id", rule.id);
    json.field("fault", terms.fault);
    write_place(json, terms);
    json.field("nth", terms.nth);
    json.field("count", terms.count);
    json.field("probability", probability(terms));
    json.field("seed", terms.seed);
    json.field("duration_ms", terms.ms);
    json.field("state", rule.spent() ? "spent" : "armed");
    json.field("matches", rule.matches);
    json.field("fired", rule.fired);
    json.objects("hits", rule.hits, [&](const Hit &hit) {
        json.field("match", hit.match);
        json.field("time_ns", hit.time_ns);
        write_place(json, hit);
        json.field("psn", hit.psn);
    });
}

Table history_table(std::vector<History> histories)
{
    TableOf table(std::move(histories));
    table.add("device", "Device", Kind::text, &History::device);
    table.add("pid", "PID", Kind::pid, &History::pid);
    table.add("command", "Command", Kind::text, &History::command);
    table.add("state", "State", Kind::text, [](const History &history) {
        return std::string_view(history.ended_ns ? "exited" : "running");
    });
    table.add("peak_bytes", "Peak", Kind::kilobytes, &History::peak_held);
    table.add("peak_rings_bytes", "PeakRings", Kind::kilobytes, &History::peak_rings).detail = true;
    table.add("peak_cq_bytes", "PeakCQs", Kind::kilobytes, &History::peak_cqs);
    table.add("peak_pinned_bytes", "PeakPinned", Kind::kilobytes, &History::peak_pinned);
    table.add("qp_errors", "QPErrors", Kind::count, &History::qp_errors);
    table.add("leaked", "Leaked", Kind::count, &History::leaks);
    return table;
}

Table memory_history_table(const Model &model, const std::vector<History> &histories)
{
    // A row is one of either table, or of both.
    struct Row {
        std::optional<size_t> live;
        std::optional<size_t> history;
    };
    std::vector<Row> rows;
    std::map<std::pair<std::string_view, Pid>, size_t> live_rows;
    for (const MemoryRow &live : memory_rows(model)) {
        live_rows[{live.device->name, live.pid}] = rows.size();
        rows.push_back({.live = rows.size()});
    }
    for (size_t i = 0; i < histories.size(); i++) {
        const auto live = live_rows.find({histories[i].device, histories[i].pid});
        if (!histories[i].ended_ns && live != live_rows.end())
            rows[live->second].history = i;
        else
            rows.push_back({.history = i});
    }

    TableOf table(std::move(rows));
    const auto join_in = [&table](const Table &from, std::optional<size_t> Row::*index) {
        for (const Column &column : from.columns) {
            auto joined = std::ranges::find(table.columns, column.key, &Column::key);
            if (joined == table.columns.end()) {
                table.add(column.key, column.title, column.kind, [](const Row &) { return Cell(); })
                    .detail = column.detail;
                joined = table.columns.end() - 1;
            }
            joined->cell = [rows = table.data(), index, cell = column.cell,
                            otherwise = joined->cell](size_t row) {
                const std::optional<size_t> &at = (*rows)[row].*index;
                return at ? cell(*at) : otherwise(row);
            };
        }
    };
    join_in(memory_table(model), &Row::live);
    join_in(history_table(histories), &Row::history);
    return table;
}

} // namespace dca::inject
