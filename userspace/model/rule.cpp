// SPDX-License-Identifier: GPL-2.0
#include "model/rule.h"

#include "util/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {

std::optional<double> Terms::probability() const
{
    if (!chance)
        return std::nullopt;
    return static_cast<double>(*chance) / certain;
}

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
    add("opcode", unless_empty(terms.opcode));
    add("wr-id", terms.wr_id);
    add("nth", terms.nth);
    if (terms.count != (terms.chance ? 0U : 1U))
        add("count", terms.count);
    add("probability", terms.probability());
    add("seed", terms.seed);
    if (terms.ms)
        text += fmt::format(" --for {}ms", *terms.ms);
    return text;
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

} // namespace dca
