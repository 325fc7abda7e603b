// SPDX-License-Identifier: GPL-2.0
// What must hold of the tool's output, whatever its input was.
#pragma once

#include "sources/debugfs.h"
#include "util/error.h"
#include "util/text.h"
#include "views/metrics.h"
#include "views/summary.h"
#include "views/tables.h"

#include <nlohmann/json.hpp>

#include <cstdlib>

namespace dca::fuzz {

inline std::string_view as_text(const uint8_t *data, size_t size)
{
    return {reinterpret_cast<const char *>(data), size};
}

/// Refusing the input is fine; any other exception ends the fuzzer.
template <typename Action>
bool accepts(const Action &action)
{
    try {
        action();
        return true;
    } catch (const Error &) {
        return false;
    }
}

inline void check_text(std::string_view text)
{
    for (const std::string_view line : split(text, '\n')) {
        if (printable(line) != line)
            std::abort();
    }
}

inline void check_json(std::string_view text)
{
    if (!nlohmann::json::accept(text))
        std::abort();
}

/// Adds `debugfs` to `model`, and draws every view of the result.
inline void read_and_show(const Tree &debugfs, Model model)
{
    find_debugfs_devices(debugfs, model.devices);
    for (Device &device : model.devices) {
        if (!device.directory.empty())
            read_debugfs_device(debugfs, Parts::all(), device, model);
    }

    for (const auto make : {pool_table, qp_table, memory_table, usage_table, usage_detail_table,
                            port_counter_table, qp_counter_table}) {
        Table table = make(model);
        table.sort(table.columns.back(), false);
        const Layout layout(table.columns, table.rows, {.wide = true});
        check_text(layout.header());
        for (const size_t row : table.rows)
            check_text(layout.line(row));
        check_json(to_json([&](JsonWriter &json) { table.write(json, "rows"); }));
    }
    check_json(to_json([&](JsonWriter &json) { write_summary(json, model); }));
    check_text(format_metrics(model, 1));
}

} // namespace dca::fuzz
