// SPDX-License-Identifier: GPL-2.0
#include "sources/text_table.h"

#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {
namespace {

/// No machine has this much memory, and sums of such sizes still fit.
constexpr uint64_t max_bytes = uint64_t{1} << 56;
constexpr size_t max_gaps = 20;

bool looks_numeric(std::string_view word)
{
    if (word.starts_with('-') || word.starts_with('+'))
        word.remove_prefix(1);
    return !word.empty() && is_digit(word.front());
}

uint64_t unit_size(std::string_view unit)
{
    const auto is = [unit](std::string_view name) { return equal_ignoring_case(unit, name); };
    if (is("kB") || is("KiB"))
        return kilobyte;
    if (is("MB") || is("MiB"))
        return megabyte;
    return is("B") || is("bytes") ? 1 : 0;
}

} // namespace

uint64_t parse_figure(const LineReader &lines, std::string_view what, std::string_view word)
{
    const std::optional<uint64_t> value = to_number(word);
    if (!value)
        lines.fail(
            fmt::format("{} is '{}', which is not a plain whole number", what, clip(word, 40)));
    return *value;
}

uint64_t parse_bytes(const LineReader &lines, std::string_view what, std::string_view word,
                     std::string_view unit)
{
    const uint64_t value = parse_figure(lines, what, word);
    const uint64_t scale = unit_size(unit);
    if (scale == 0)
        lines.fail(fmt::format("{} does not say whether it is in B, kB or MB", what));
    if (value > max_bytes / scale)
        lines.fail(fmt::format("{} is {} {}, more than any machine has", what, word, unit));
    return value * scale;
}

TextTable::TextTable(LineReader &lines, std::initializer_list<std::string_view> required,
                     std::vector<Gap> &gaps)
    : lines_(lines), gaps_(gaps)
{
    std::string nearest; // What is wrong with the last line that had the key's name.
    for (;;) {
        if (!read_words())
            throw ParseError(
                nearest.empty()
                    ? lines_.locate("there is no header with the blank-separated columns " +
                                    join({required.begin(), required.end()}, ", "))
                    : nearest);
        take_headings();
        const auto *missing = std::find_if(required.begin(), required.end(),
                                           [this](std::string_view name) { return !find(name); });
        if (missing == required.end())
            break;
        if (missing != required.begin())
            nearest = lines_.locate(fmt::format("the header has no column {}", *missing));
    }

    header_words_.assign(words_.begin(), words_.end());
    key_ = column(*required.begin());
}

bool TextTable::read_words()
{
    std::optional<std::string_view> line = lines_.next();
    words_.clear();
    while (line && !line->empty())
        words_.push_back(take_word(*line));
    return line.has_value();
}

void TextTable::take_headings()
{
    headings_.clear();
    for (std::string_view word : words_) {
        const size_t bracket = word.ends_with(')') ? word.find('(') : std::string_view::npos;
        if (bracket != 0 || headings_.empty()) // else "Total (kB)"
            headings_.push_back({.name = std::string(word.substr(0, bracket))});
        if (bracket != std::string_view::npos)
            headings_.back().unit = word.substr(bracket + 1, word.size() - bracket - 2);
    }
    if (!headings_.empty() && headings_.front().name == "#")
        headings_.erase(headings_.begin());
}

std::optional<TextTable::Column> TextTable::find(std::string_view name)
{
    std::optional<Column> found;
    for (Column i = 0; i < width(); i++) {
        if (!equal_ignoring_case(headings_[i].name, name))
            continue;
        if (found)
            lines_.fail(fmt::format("there are two columns named {}", name));
        headings_[i].used = true;
        found = i;
    }
    return found;
}

bool TextTable::is_data() const
{
    const std::string_view key = words_[key_ < words_.size() ? key_ : 0];
    return looks_numeric(key) || equal_ignoring_case(key, "kernel");
}

bool TextTable::next_row()
{
    while (read_words()) {
        if (is_data()) {
            // Only a last column of free text, which nobody reads, may have blanks in it.
            const bool free_text = words_.size() > width() && !headings_.back().used &&
                                   !looks_numeric(words_[width() - 1]);
            if (words_.size() != width() && !free_text)
                lines_.fail(fmt::format("the row has {} under a header of {}",
                                        plural(words_.size(), "value"), plural(width(), "column")));
            return true;
        }
        if (std::equal(words_.begin(), words_.end(), header_words_.begin(), header_words_.end()))
            lines_.fail("a second table starts here", "Keep one copy in each file.");
        if (std::count_if(words_.begin(), words_.end(), looks_numeric) > 1 &&
            gaps_.size() < max_gaps)
            gaps_.push_back({lines_.locate(
                fmt::format("left out a row: '{}' is no {}", clip(words_[0], 40), name(key_)))});
    }
    return false;
}

uint64_t TextTable::number(Column column) const
{
    return parse_figure(lines_, name(column), word(column));
}

uint64_t TextTable::bytes(Column column) const
{
    return parse_bytes(lines_, name(column), word(column), headings_[column].unit);
}

uint32_t TextTable::at_most(Column column, uint32_t max) const
{
    const uint64_t value = number(column);
    if (value > max)
        lines_.fail(fmt::format("{} is {}, and none is above {}", name(column), value, max));
    return static_cast<uint32_t>(value);
}

uint32_t TextTable::qpn(Column column) const
{
    return at_most(column, max_qpn);
}

Pid TextTable::pid(Column column) const
{
    return equal_ignoring_case(word(column), "kernel") ? kernel_pid : at_most(column, INT32_MAX);
}

} // namespace dca
