// SPDX-License-Identifier: GPL-2.0
#include "views/histories.h"

#include "views/tables.h"

#include <algorithm>

namespace dca {

Table history_table(std::vector<ProcessHistory> histories)
{
    TableOf table(std::move(histories));
    table.add("device", "Device", Kind::text, &ProcessHistory::device);
    table.add("pid", "PID", Kind::pid, &ProcessHistory::pid);
    table.add("command", "Command", Kind::text, &ProcessHistory::command);
    table.add("state", "State", Kind::text, [](const ProcessHistory &history) {
        return std::string_view(history.ended_ns ? "exited" : "running");
    });
    table.add("peak_bytes", "Peak", Kind::kilobytes, &ProcessHistory::peak_held);
    table.add("peak_rings_bytes", "PeakRings", Kind::kilobytes, &ProcessHistory::peak_rings)
        .detail = true;
    table.add("peak_cq_bytes", "PeakCQs", Kind::kilobytes, &ProcessHistory::peak_cqs);
    table.add("peak_pinned_bytes", "PeakPinned", Kind::kilobytes, &ProcessHistory::peak_pinned);
    table.add("qp_errors", "QPErrors", Kind::count, &ProcessHistory::qp_errors);
    table.add("leaked", "Leaked", Kind::count, &ProcessHistory::leaks);
    return table;
}

Table memory_history_table(const Model &model, const std::vector<ProcessHistory> &histories)
{
    // A row is one of either table, or of both.
    struct Row {
        std::optional<size_t> live;
        std::optional<size_t> history;
    };
    std::vector<Row> rows;
    std::map<std::pair<std::string_view, Pid>, size_t> live_rows;
    for (const MemoryRow &live : memory_rows(model)) {
        live_rows[{live.device->name, live.pid}] = rows.size();
        rows.push_back({.live = rows.size()});
    }
    for (size_t i = 0; i < histories.size(); i++) {
        const auto live = live_rows.find({histories[i].device, histories[i].pid});
        if (!histories[i].ended_ns && live != live_rows.end())
            rows[live->second].history = i;
        else
            rows.push_back({.history = i});
    }

    TableOf table(std::move(rows));
    const auto join_in = [&table](const Table &from, std::optional<size_t> Row::*index) {
        for (const Column &column : from.columns) {
            auto joined = std::ranges::find(table.columns, column.key, &Column::key);
            if (joined == table.columns.end()) {
                table.add(column.key, column.title, column.kind, [](const Row &) { return Cell(); })
                    .detail = column.detail;
                joined = table.columns.end() - 1;
            }
            joined->cell = [rows = table.data(), index, cell = column.cell,
                            otherwise = joined->cell](size_t row) {
                const std::optional<size_t> &at = (*rows)[row].*index;
                return at ? cell(*at) : otherwise(row);
            };
        }
    };
    join_in(memory_table(model), &Row::live);
    join_in(history_table(histories), &Row::history);
    return table;
}

} // namespace dca
