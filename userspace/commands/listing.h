// SPDX-License-Identifier: GPL-2.0
// The options that choose and order a table's rows, and how the table is then shown.
#pragma once

#include "cli/globals.h"
#include "cli/spec.h"
#include "views/table.h"

namespace dca {

class Listing {
public:
    /// --sort, --reverse and --limit
    void describe(Spec &spec);
    /// --wide, for a table that has detail columns
    void describe_wide(Spec &spec);
    /// An option that keeps the rows in which one of `columns` has one of its values.
    Option &describe_filter(Spec &spec, std::string names, std::string value_name, std::string help,
                            std::vector<std::string> columns);
    void describe_command_filter(Spec &spec);
    void describe_qp_filter(Spec &spec);

    /// Filters, sorts and cuts the rows.
    void arrange(Table &table) const;
    /// Arranges, then prints text, or JSON with the rows under `key`.
    void show(Table table, std::string_view key, const Globals &globals) const;
    void print(const Table &table) const { table.print({.wide = wide_}); }

private:
    struct Filter {
        std::vector<std::string> columns;
        std::vector<std::string> values;
    };

    std::vector<Filter> filters_;
    std::string sort_;
    bool reverse_ = false;
    size_t limit_ = SIZE_MAX;
    bool wide_ = false;
};

} // namespace dca
