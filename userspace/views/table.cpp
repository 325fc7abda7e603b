// SPDX-License-Identifier: GPL-2.0
#include "views/table.h"

#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

#include <algorithm>
#include <cmath>

namespace dca {
namespace {

bool is_name(Kind kind)
{
    return kind == Kind::text || kind == Kind::id || kind == Kind::pid;
}

double amount_of(const Cell &cell)
{
    return std::visit(
        [](auto value) {
            if constexpr (std::is_arithmetic_v<decltype(value)>)
                return static_cast<double>(value);
            else
                return 0.0;
        },
        cell.value);
}

std::string title_of(const Column &column, bool human)
{
    if (!human && column.kind == Kind::kilobytes)
        return column.title + "(kB)";
    if (!human && column.kind == Kind::bytes)
        return column.title + "(B)";
    return column.title;
}

std::string_view short_key(std::string_view key)
{
    constexpr std::string_view suffix = "_bytes";
    return key.ends_with(suffix) ? key.substr(0, key.size() - suffix.size()) : key;
}

void write_cell(JsonWriter &json, const Cell &cell)
{
    std::visit(
        [&](auto value) {
            if constexpr (std::is_same_v<decltype(value), std::monostate>)
                json.null();
            else if constexpr (std::is_same_v<decltype(value), double>)
                json.value(std::round(value * 100) / 100);
            else
                json.value(value);
        },
        cell.value);
}

} // namespace

std::string cell_text(const Cell &cell, Kind kind, bool human)
{
    if (!cell.known())
        return "-";
    if (const auto *text = std::get_if<std::string_view>(&cell.value))
        return printable(*text);

    const double amount = amount_of(cell);
    if (human && (kind == Kind::bytes || kind == Kind::kilobytes))
        return format_size(amount);
    if (kind == Kind::kilobytes)
        return std::to_string(std::llround(amount / kilobyte));
    if (kind == Kind::percent)
        return fmt::format("{:.2f}", amount);
    if (kind == Kind::rate)
        return format_count(amount);
    if (kind == Kind::nanoseconds)
        return format_duration(std::chrono::nanoseconds(std::llround(amount)));
    if (kind == Kind::pid && amount == 0)
        return "kernel";
    const auto *exact = std::get_if<uint64_t>(&cell.value);
    return exact != nullptr ? std::to_string(*exact) : std::to_string(std::llround(amount));
}

Layout::Layout(const std::vector<Column> &columns, const std::vector<size_t> &rows, TextStyle style)
    : human_(style.human)
{
    std::vector<bool> known;
    for (const Column &column : columns) {
        if (column.detail && !style.wide)
            continue;
        const std::string title = printable(title_of(column, human_));
        placed_.push_back({&column, title, display_width(title)});
        known.push_back(rows.empty());
    }

    for (const size_t row : rows) {
        for (size_t i = 0; i < placed_.size(); i++) {
            const Column &column = *placed_[i].column;
            const Cell cell = column.cell(row);
            if (!cell.known())
                continue;
            known[i] = true;
            placed_[i].width =
                std::max(placed_[i].width, display_width(cell_text(cell, column.kind, human_)));
        }
    }
    for (size_t i = placed_.size(); i-- > 0;) {
        if (!known[i])
            placed_.erase(placed_.begin() + static_cast<ptrdiff_t>(i));
    }

    size_t end = 0;
    for (size_t i = 0; i < placed_.size(); i++) {
        end += placed_[i].width + (i != 0 ? 2 : 0);
        if (end > style.width && i != 0)
            placed_.resize(i);
    }
}

void Layout::append(std::string &line, const Placed &placed, std::string_view text)
{
    const size_t padding = placed.width - std::min(placed.width, display_width(text));
    const bool left = placed.column->kind == Kind::text;

    line.append(left ? 0 : padding, ' ');
    line += text;
    line.append((left ? padding : 0) + 2, ' ');
}

std::string Layout::header() const
{
    std::string text;
    for (const Placed &placed : placed_)
        append(text, placed, placed.title);
    text.erase(text.find_last_not_of(' ') + 1);
    return text;
}

std::string Layout::line(size_t row) const
{
    std::string text;
    for (const Placed &placed : placed_)
        append(text, placed, cell_text(placed.column->cell(row), placed.column->kind, human_));
    text.erase(text.find_last_not_of(' ') + 1);
    return text;
}

const Column &Table::column(std::string_view name) const
{
    std::vector<std::string> names;
    for (const Column &column : columns) {
        names.emplace_back(column.kind == Kind::count ? column.key : short_key(column.key));
        if (equal_ignoring_case(name, column.key) || equal_ignoring_case(name, names.back()) ||
            equal_ignoring_case(name, column.title))
            return column;
    }
    throw UsageError(fmt::format("there is no column named '{}'", name),
                     fmt::format("The columns are: {}.", join(names, ", ")));
}

void Table::sort(const Column &column, bool reverse)
{
    std::vector<std::pair<Cell, size_t>> keyed;
    keyed.reserve(rows.size());
    for (const size_t row : rows)
        keyed.emplace_back(column.cell(row), row);

    const bool rising = is_name(column.kind) != reverse;
    std::stable_sort(keyed.begin(), keyed.end(), [rising](const auto &a, const auto &b) {
        if (!a.first.known() || !b.first.known())
            return a.first.known();
        return rising ? a.first.value < b.first.value : b.first.value < a.first.value;
    });
    std::transform(keyed.begin(), keyed.end(), rows.begin(),
                   [](const auto &key) { return key.second; });
}

void Table::search(std::string_view text)
{
    const std::string wanted = lower(text);
    std::erase_if(rows, [&](size_t row) {
        return std::none_of(columns.begin(), columns.end(), [&](const Column &column) {
            return is_name(column.kind) &&
                   lower(cell_text(column.cell(row), column.kind, false)).find(wanted) !=
                       std::string::npos;
        });
    });
}

void Table::print(TextStyle style) const
{
    const Layout layout(columns, rows, style);
    write_out(styled(layout.header(), Style::bold) + '\n');
    for (const size_t row : rows)
        write_out(layout.line(row) + '\n');
}

void Table::write(JsonWriter &json, std::string_view key) const
{
    json.objects(key, rows, [&](size_t row) {
        for (const Column &column : columns)
            write_cell(json.escaped_key(column.key), column.cell(row));
    });
}

} // namespace dca
