// SPDX-License-Identifier: GPL-2.0
// The model as tables. Each refers to the model, which must outlive it.
#pragma once

#include "model/model.h"
#include "views/table.h"

namespace dca {

/// Something of one process on one device.
template <typename Item>
struct OwnedRow {
    const Device *device;
    Pid pid;
    const Item *item;
};

using QpRow = OwnedRow<Qp>;
using MemoryRow = OwnedRow<Memory>;

std::vector<QpRow> qp_rows(const Model &model);
std::vector<MemoryRow> memory_rows(const Model &model);

Table pool_table(const Model &model);
Table qp_table(const Model &model);
Table memory_table(const Model &model);
Table usage_table(const Model &model);
Table usage_detail_table(const Model &model);
Table port_counter_table(const Model &model);
Table qp_counter_table(const Model &model);

// Columns that many tables share. `Row` has the members that they name.

template <typename Row>
Column &add_device(TableOf<Row> &table)
{
    return table.add("device", "Device", Kind::text,
                     [](const Row &row) { return Cell(row.device->name); });
}

template <typename Row>
void add_process(TableOf<Row> &table, const Model &model)
{
    table.add("pid", "PID", Kind::pid,
              [](const Row &row) { return row.pid == unknown_pid ? Cell() : Cell(row.pid); });
    table.add("command", "Command", Kind::text,
              [&model](const Row &row) { return model.command(row.pid); });
}

/// A member or method of the row's item.
template <typename Row, typename Member>
Column &add_item(TableOf<Row> &table, const char *key, const char *title, Kind kind, Member member)
{
    return table.add(key, title, kind,
                     [member](const Row &row) { return Cell(std::invoke(member, *row.item)); });
}

} // namespace dca
