// SPDX-License-Identifier: GPL-2.0
#include "sources/injector_records.h"

#include "sources/term_line.h"
#include "util/output.h"
#include "util/text.h"

#include <algorithm>
#include <tuple>

namespace dca {
namespace {

Rule rule_from(const TermLine &record)
{
    const Figure chance = record.figure("chance");
    return {.id = record.number("id"),
            .terms = {.fault = record.name("fault"),
                      .device = record.name("dev"),
                      .command = record.name("comm"),
                      .object = record.name("object"),
                      .opcode = record.name("opcode"),
                      .wr_id = record.optional("wr_id"),
                      .pid = record.figure("pid"),
                      .qpn = record.figure("qp"),
                      .nth = record.figure("nth"),
                      .count = record.number("count"),
                      .chance = chance,
                      .seed = chance ? Figure(record.number("seed")) : std::nullopt,
                      .ms = record.figure("ms")},
            .matches = record.number("matches"),
            .fired = record.number("fired")};
}

Hit hit_from(const TermLine &record)
{
    return {.match = record.number("match"),
            .time_ns = record.number("time"),
            .device = record.name("dev"),
            .command = record.name("comm"),
            .object = record.name("object"),
            .pid = record.figure("pid"),
            .qpn = record.figure("qp"),
            .psn = record.number("psn")};
}

ProcessHistory history_from(const TermLine &record)
{
    ProcessHistory history{.device = record.name("dev"),
                           .pid = static_cast<Pid>(record.number("pid")),
                           .command = record.name("comm"),
                           .began_ns = record.number("began"),
                           .ended_ns = record.figure("ended"),
                           .qp_errors = record.number("qp_errors"),
                           .peak_held = record.number("peak_held"),
                           .peak_rings = record.number("peak_rings"),
                           .peak_cqs = record.number("peak_cqs"),
                           .peak_pinned = record.number("peak_pinned"),
                           .misuses = record.optional("misuses").value_or(0),
                           .strict = record.optional("strict") == 1U,
                           .preloaded = record.optional("preloaded") == 1U,
                           .lost_track = record.optional("lost_track") == 1U};
    for (size_t i = 0; i < object_kinds.size(); i++)
        history.leaked.at(i) = record.number(fmt::format("leaked_{}", object_kinds.at(i)));
    return history;
}

void extend(ProcessHistory &history, const ProcessHistory &later)
{
    history.ended_ns = later.ended_ns;
    history.qp_errors += later.qp_errors;
    history.misuses += later.misuses;
    history.strict &= later.strict;
    history.preloaded &= later.preloaded;
    history.lost_track |= later.lost_track;
    for (const auto peak : {&ProcessHistory::peak_held, &ProcessHistory::peak_rings,
                            &ProcessHistory::peak_cqs, &ProcessHistory::peak_pinned})
        history.*peak = std::max(history.*peak, later.*peak);
    for (size_t i = 0; i < object_kinds.size(); i++)
        history.leaked.at(i) += later.leaked.at(i);
}

} // namespace

Rules parse_rules(LineReader &lines)
{
    Rules parsed;
    bool has_hooks = false;
    while (const auto line = lines.next()) {
        const TermLine record(lines, *line, {"hooks", "rule", "hit"});
        if (record.kind() == "hooks") {
            has_hooks = true;
            parsed.hooks_enabled = record.number("enabled") != 0;
        } else if (record.kind() == "rule") {
            parsed.rules.push_back(rule_from(record));
        } else if (record.kind() == "hit") {
            if (parsed.rules.empty())
                lines.fail("a hit comes before any rule");
            parsed.rules.back().hits.push_back(hit_from(record));
        }
    }
    if (!has_hooks && parsed.rules.empty())
        throw ParseError(
            lines.name() + " is empty, or is no list of rules: it has no 'hooks' line",
            "tar and rsync copy debugfs files as empty; use 'cp -r' or 'rdma-dca-stat bundle'.");
    return parsed;
}

Histories parse_histories(LineReader &lines)
{
    Histories parsed;
    bool has_lines = false;
    // One that ends while the file is read is in it twice, and the second is the whole story.
    std::map<std::tuple<uint64_t, Pid, std::string>, ProcessHistory> by_start;
    while (const auto line = lines.next()) {
        const TermLine record(lines, *line, {"process", "lost"});
        has_lines = true;
        if (record.kind() == "process") {
            const ProcessHistory history = history_from(record);
            by_start[{history.began_ns, history.pid, history.device}] = history;
        } else if (record.kind() == "lost") {
            parsed.lost = record.number("processes");
        }
    }

    if (has_lines && by_start.empty() && parsed.lost == 0)
        throw ParseError(lines.name() + " is no list of processes: it has no 'process' line");

    std::map<std::tuple<std::string, Pid, std::string>, size_t> places;
    for (const auto &[start, history] : by_start) {
        const auto [place, is_new] = places.try_emplace(
            {history.device, history.pid, history.command}, parsed.processes.size());
        if (is_new)
            parsed.processes.push_back(history);
        else
            extend(parsed.processes[place->second], history);
    }
    return parsed;
}

std::string format_terms(const Terms &terms)
{
    std::string text = terms.fault;
    const auto name = [&](const char *key, const std::string &value) {
        text += format_term(key, value);
    };
    const auto number = [&](const char *key, const Figure &value) {
        if (value)
            text += fmt::format(" {}={}", key, *value);
    };

    name("dev", terms.device);
    name("comm", terms.command);
    name("object", terms.object);
    name("opcode", terms.opcode);
    number("wr_id", terms.wr_id);
    number("pid", terms.pid);
    number("qp", terms.qpn);
    number("nth", terms.nth);
    number("count", terms.count);
    number("chance", terms.chance);
    number("seed", terms.seed);
    number("ms", terms.ms);
    return text;
}

} // namespace dca
