// SPDX-License-Identifier: GPL-2.0
#include "sources/strict_files.h"

#include "base/caps.h"
#include "model/run_report.h"
#include "util/text.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

namespace dca {
namespace {

/// The two halves of the next line that is more than a comment.
std::optional<std::pair<std::string, std::string>>
next_pair(LineReader &lines, std::string_view separators, const char *form)
{
    while (const auto line = lines.next()) {
        const std::string_view text = trim(line->substr(0, line->find('#')));
        if (text.empty())
            continue;
        const size_t end = text.find_first_of(separators);
        const size_t start = text.find_first_not_of(separators, end);
        if (end == 0 || start == std::string_view::npos)
            lines.fail(fmt::format("'{}' is not of the form {}", printable(text), form));
        return std::pair{lower(text.substr(0, end)), std::string(text.substr(start))};
    }
    return std::nullopt;
}

} // namespace

std::vector<Suppression> parse_suppressions(LineReader &lines)
{
    std::vector<std::string> kinds(misuse_kinds.begin(), misuse_kinds.end());
    kinds.emplace_back(unchecked_kind);

    std::vector<Suppression> suppressions;
    while (const auto pair = next_pair(lines, " \t:", "KIND FUNCTION")) {
        const Suppression &added =
            suppressions.emplace_back(Suppression{pair->first, pair->second});
        const auto is_meant = [&](const std::string &kind) {
            return fnmatch(added.kind.c_str(), kind.c_str(), 0) == 0;
        };
        if (std::ranges::none_of(kinds, is_meant))
            lines.fail(fmt::format("'{}' is no kind of finding", printable(added.kind)),
                       fmt::format("The kinds are: {}.", join(kinds, ", ")));
    }
    return suppressions;
}

Caps parse_caps(LineReader &lines)
{
#define CAP_NAME(name, most) #name,
    const std::vector<std::string> names{DCA_CAPS(CAP_NAME)};
#undef CAP_NAME

    Caps caps;
    while (const auto pair = next_pair(lines, " \t=:", "NAME = VALUE")) {
        const auto &[name, word] = *pair;
        if (std::ranges::find(names, name) == names.end())
            lines.fail(fmt::format("'{}' is no limit or feature", printable(name)),
                       fmt::format("The names are: {}.", join(names, ", ")));

        const bool is_number = name.starts_with("max_");
        Figure value = is_number ? to_number(word) : std::nullopt;
        if (!is_number && (lower(word) == "yes" || lower(word) == "no"))
            value = lower(word) == "yes" ? 1 : 0;
        if (!value)
            lines.fail(fmt::format("{} takes {}, not '{}'", name,
                                   is_number ? "a whole number" : "yes or no", printable(word)));
        if (!caps.emplace(name, *value).second)
            lines.fail(name + " is given twice");
    }
    if (caps.empty())
        throw ParseError(lines.name() + " has no limit and no feature",
                         "Each line is like 'max_send_sge = 4'.");
    return caps;
}

const std::map<std::string, std::string_view> &known_nics()
{
    static const std::map<std::string, std::string_view> nics{
#include "nics.inc"
    };
    return nics;
}

} // namespace dca
