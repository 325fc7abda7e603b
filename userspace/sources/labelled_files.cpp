// SPDX-License-Identifier: GPL-2.0
// The files whose lines are "Label: values".
#include "sources/formats.h"
#include "sources/text_table.h"
#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace dca {
namespace {

struct Labelled {
    std::string_view label;
    std::string_view text;
};

std::optional<Labelled> next_labelled(LineReader &lines)
{
    while (const std::optional<std::string_view> line = lines.next()) {
        const size_t colon = line->find(':');
        if (colon != std::string_view::npos)
            return Labelled{trim(line->substr(0, colon)), trim(line->substr(colon + 1))};
    }
    return std::nullopt;
}

enum class Measure {
    size,  ///< always has a unit
    bytes, ///< may have one
    limit, ///< bytes, or all ones for none
    count,
};

struct MstatsLine {
    std::string_view label;
    Figure Memory::*figure;
    Measure measure;
};

constexpr std::array<MstatsLine, 16> mstats_lines{{
    {"Total", &Memory::total, Measure::size},
    {"Free", &Memory::free, Measure::size},
    {"Active", &Memory::active, Measure::size},
    {"Locked", &Memory::locked, Measure::size},
    {"Dirty", &Memory::dirty_blocks, Measure::count},
    {"Clean", &Memory::clean_blocks, Measure::count},
    {"Unit", &Memory::unit, Measure::bytes},
    {"Max", &Memory::max, Measure::limit},
    {"Min", &Memory::min, Measure::limit},
    {"Packed", &Memory::packed, Measure::bytes},
    {"Overflow", &Memory::overflow, Measure::size},
    {"Overflows", &Memory::overflows, Measure::count},
    {"Peak", &Memory::peak, Measure::size},
    {"Rings", &Memory::rings, Measure::size},
    {"Resident", &Memory::resident, Measure::size},
    {"Pinned", &Memory::pinned, Measure::size},
}};

Figure parse_measure(const LineReader &lines, const MstatsLine &line, std::string_view text)
{
    // "1024 kB" or "1024kB". Whatever else is in the number stays in it, and is refused.
    const size_t letter = text.find_first_of("kKmMbB");
    const std::string_view number = trim(text.substr(0, letter));
    std::string_view unit = letter != std::string_view::npos ? text.substr(letter) : "";

    if (line.measure == Measure::count)
        return parse_figure(lines, line.label, number);
    if (line.measure == Measure::limit && to_number(number) == UINT64_MAX)
        return std::nullopt;
    if (line.measure != Measure::size && unit.empty())
        unit = "B";
    return parse_bytes(lines, line.label, number, unit);
}

std::vector<std::string_view> words_of(std::string_view text)
{
    std::vector<std::string_view> words;
    while (!text.empty())
        words.push_back(take_word(text));
    return words;
}

/// For each column of `stats`, the figure that it holds; null for one that is unknown.
using UsageColumns = std::vector<Figure Usage::*>;

UsageColumns find_usage_header(LineReader &lines)
{
    static constexpr std::array<std::pair<std::string_view, Figure Usage::*>, 4> known{
        {{"Total", &Usage::total},
         {"Current", &Usage::current},
         {"Max", &Usage::max},
         {"Fail", &Usage::fail}}};

    while (const std::optional<Labelled> line = next_labelled(lines)) {
        if (!equal_ignoring_case(line->label, "Object"))
            continue;
        UsageColumns columns;
        for (const std::string_view word : words_of(line->text)) {
            const auto *match =
                std::find_if(known.begin(), known.end(), [word](const auto &column) {
                    return equal_ignoring_case(column.first, word);
                });
            columns.push_back(match != known.end() ? match->second : nullptr);
        }
        if (std::find(columns.begin(), columns.end(), &Usage::current) != columns.end())
            return columns;
    }
    lines.fail("there is no header 'Object: Total Current Max Fail'");
}

/// Rows that both cxgb4 and rdma_dca have: these can never be a line of another shape.
bool is_table_row(std::string_view label)
{
    static constexpr std::array rows{"PDID",   "QID",    "SRQS",   "TPTMEM",
                                     "PBLMEM", "RQTMEM", "OCQPMEM"};
    return std::any_of(rows.begin(), rows.end(),
                       [label](const char *row) { return equal_ignoring_case(row, label); });
}

Usage parse_usage_row(const LineReader &lines, const UsageColumns &columns, std::string_view label,
                      const std::vector<std::string_view> &words)
{
    if (words.size() != columns.size())
        lines.fail(fmt::format("{} has {} under a header of {}", clip(label, 40),
                               plural(words.size(), "value"), plural(columns.size(), "column")));

    Usage usage{.object = std::string(label)};
    for (size_t i = 0; i < columns.size(); i++) {
        if (columns[i] != nullptr)
            usage.*columns[i] = parse_figure(lines, clip(label, 40), words[i]);
    }
    return usage;
}

} // namespace

Mstats parse_mstats(LineReader &lines)
{
    Mstats mstats;
    while (const std::optional<Labelled> line = next_labelled(lines)) {
        if (equal_ignoring_case(line->label, "Command") && mstats.memory.total)
            mstats.command = unescape_octal(line->text);
        for (const MstatsLine &known : mstats_lines) {
            if (!equal_ignoring_case(line->label, known.label))
                continue;
            if (mstats.memory.*known.figure)
                lines.fail(fmt::format("{} appears twice", known.label),
                           "Keep one copy in each file.");
            mstats.memory.*known.figure = parse_measure(lines, known, line->text);
        }
    }

    Memory &memory = mstats.memory;
    if (!memory.total || !memory.free)
        lines.fail(fmt::format("there is no '{}:' line", memory.total ? "Free" : "Total"));
    if (*memory.free > *memory.total)
        lines.fail("Free is more than Total");
    if (memory.max == 0U)
        memory.max.reset();
    return mstats;
}

void parse_usage(LineReader &lines, Device &device)
{
    const UsageColumns columns = find_usage_header(lines);

    while (const std::optional<Labelled> line = next_labelled(lines)) {
        if (equal_ignoring_case(line->label, "Object"))
            lines.fail("a second table starts here", "Keep one copy in each file.");

        const std::vector<std::string_view> words = words_of(line->text);
        const bool numeric = !words.empty() && to_number(words[0]);
        if (is_table_row(line->label) || (numeric && words.size() > 1 && is_digit(words[1][0])))
            device.usage.push_back(parse_usage_row(lines, columns, line->label, words));
        else if ((numeric && words.size() == 1) || equal_ignoring_case(line->label, "DB State"))
            device.usage_details.emplace_back(line->label, join({words.begin(), words.end()}, " "));
    }
}

} // namespace dca
