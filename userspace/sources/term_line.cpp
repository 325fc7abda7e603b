// SPDX-License-Identifier: GPL-2.0
#include "sources/term_line.h"

#include "util/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {

TermLine::TermLine(const LineReader &lines, std::string_view line,
                   std::initializer_list<std::string_view> kinds)
    : lines_(lines), kind_(take_word(line))
{
    const bool known = std::ranges::find(kinds, kind_) != kinds.end();
    if (!known || line.find('=') == std::string_view::npos) {
        kind_ = {};
        for (const char *start : {" rule id=", " hit match=", " process dev=", " misuse dev=",
                                  " refusal dev=", " connection state="}) {
            if (line.find(start) != std::string_view::npos)
                lines.fail(fmt::format("something stands before '{}'", start + 1));
        }
        return;
    }
    for (auto term = take_word(line); !term.empty(); term = take_word(line)) {
        const size_t equals = term.find('=');
        if (equals == std::string_view::npos)
            lines.fail(fmt::format("'{}' is not of the form key=value", printable(term)));
        terms_[term.substr(0, equals)] = term.substr(equals + 1);
    }
}

std::string TermLine::name(std::string_view key) const
{
    const auto term = terms_.find(key);
    return term == terms_.end() ? "" : unescape_octal(term->second);
}

uint64_t TermLine::number(std::string_view key) const
{
    const Figure value = to_number(name(key));
    if (!value)
        lines_.fail(fmt::format("there is no number for '{}'", key));
    return *value;
}

Figure TermLine::optional(std::string_view key) const
{
    return has(key) ? Figure(number(key)) : std::nullopt;
}

Figure TermLine::figure(std::string_view key) const
{
    const uint64_t value = number(key);
    return value != 0 ? Figure(value) : std::nullopt;
}

std::string format_term(std::string_view key, std::string_view name)
{
    std::string term = name.empty() ? "" : fmt::format(" {}=", key);
    for (const char c : name) {
        if (c > ' ' && c <= '~' && c != '\\')
            term += c;
        else
            term += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
    return term;
}

} // namespace dca
