// SPDX-License-Identifier: GPL-2.0
#include "views/rules.h"

#include "model/history.h"
#include "util/text.h"
#include "util/units.h"

#include <algorithm>
#include <span>

namespace dca {
namespace {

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
    json.field("opcode", unless_empty(terms.opcode));
    json.field("wr_id", terms.wr_id);
    json.field("nth", terms.nth);
    json.field("count", terms.count);
    json.field("probability", terms.probability());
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

} // namespace dca
