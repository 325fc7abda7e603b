// SPDX-License-Identifier: GPL-2.0
#include "commands/listing.h"

#include "util/text.h"

#include <algorithm>

namespace dca {
namespace {

bool matches(const Cell &cell, const std::string &value)
{
    if (const auto *text = std::get_if<std::string_view>(&cell.value))
        return equal_ignoring_case(*text, value);
    const auto *number = std::get_if<uint64_t>(&cell.value);
    return number != nullptr && to_number(value) == *number;
}

} // namespace

void Listing::describe(Spec &spec)
{
    spec.option("-s,--sort", "COLUMN", "Sort by this column, largest amount first", sort_);
    spec.flag("-r,--reverse", "Turn the order round", reverse_);
    spec.count("-n,--limit", "Show at most this many rows", limit_, 1);
}

void Listing::describe_wide(Spec &spec)
{
    spec.flag("-w,--wide", "Show every column", wide_);
}

Option &Listing::describe_filter(Spec &spec, std::string names, std::string value_name,
                                 std::string help, std::vector<std::string> columns)
{
    const size_t index = filters_.size();
    filters_.push_back({.columns = std::move(columns)});
    Option &option = spec.custom(
        std::move(names), std::move(value_name), std::move(help),
        [this, index](const std::string &word) { filters_[index].values.push_back(word); });
    option.arity = Option::Arity::list;
    return option;
}

void Listing::describe_command_filter(Spec &spec)
{
    describe_filter(spec, "--comm", "NAME", "Only processes with these names", {"command"});
}

void Listing::describe_qp_filter(Spec &spec)
{
    Option &option = describe_filter(spec, "--qp", "QPN", "Only these QPs", {"qpn"});
    option.take = [keep = option.take](const std::string &word) {
        parse_qpn(word);
        keep(word);
    };
}

void Listing::arrange(Table &table) const
{
    for (const Filter &filter : filters_) {
        if (filter.values.empty())
            continue;
        std::vector<const Column *> columns;
        for (const std::string &name : filter.columns)
            columns.push_back(&table.column(name));
        std::erase_if(table.rows, [&](size_t row) {
            return std::find_first_of(columns.begin(), columns.end(), filter.values.begin(),
                                      filter.values.end(),
                                      [row](const Column *column, const std::string &value) {
                                          return matches(column->cell(row), value);
                                      }) == columns.end();
        });
    }

    if (!sort_.empty())
        table.sort(table.column(sort_), reverse_);
    else if (reverse_)
        std::reverse(table.rows.begin(), table.rows.end());
    table.rows.resize(std::min(table.rows.size(), limit_));
}

void Listing::show(Table table, std::string_view key, const Globals &globals) const
{
    arrange(table);
    if (globals.json) {
        JsonWriter json;
        json.object([&] { table.write(json, key); });
    } else {
        print(table);
    }
}

} // namespace dca
