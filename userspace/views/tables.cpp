// SPDX-License-Identifier: GPL-2.0
#include "views/tables.h"

#include "util/text.h"

#include <algorithm>

namespace dca {
namespace {

template <typename Item>
std::vector<OwnedRow<Item>> owned_rows(const Model &model, std::vector<Item> Device::*items)
{
    std::vector<OwnedRow<Item>> rows;
    for (const Device &device : model.devices) {
        for (const Item &item : device.*items)
            rows.push_back({&device, item.pid, &item});
    }
    return rows;
}

template <typename Item>
std::optional<double> loading_of(const Item &item)
{
    return loading(item.total, item.free);
}

} // namespace

std::vector<QpRow> qp_rows(const Model &model)
{
    return owned_rows(model, &Device::qps);
}

std::vector<MemoryRow> memory_rows(const Model &model)
{
    std::vector<MemoryRow> rows;
    for (const Device &device : model.devices) {
        for (const auto &[pid, memory] : device.memory)
            rows.push_back({&device, pid, &memory});
    }
    return rows;
}

Table pool_table(const Model &model)
{
    TableOf table(owned_rows(model, &Device::pools));
    add_device(table);
    add_process(table, model);
    add_item(table, "total_bytes", "Total", Kind::kilobytes, &Pool::total);
    add_item(table, "free_bytes", "Free", Kind::kilobytes, &Pool::free);
    add_item(table, "clean_blocks", "Clean(BLK)", Kind::count, &Pool::clean_blocks);
    add_item(table, "loading_percent", "Loading", Kind::percent, loading_of<Pool>);
    return table;
}

Table qp_table(const Model &model)
{
    TableOf table(qp_rows(model));
    add_device(table);
    add_item(table, "qpn", "QPN", Kind::id, &Qp::qpn);
    add_process(table, model);
    add_item(table, "type", "Type", Kind::text, &Qp::type);
    add_item(table, "verbs_state", "Verbs", Kind::text, &Qp::verbs_state);
    add_item(table, "peer_qpn", "Peer", Kind::id, &Qp::peer_qpn).detail = true;
    add_item(table, "state", "State", Kind::text, &Qp::state);
    add_item(table, "attachments", "Attachments", Kind::count, &Qp::attachments).detail = true;
    add_item(table, "size_bytes", "Size", Kind::kilobytes, &Qp::size);
    add_item(table, "held_bytes", "Held", Kind::kilobytes, &Qp::held);
    add_item(table, "sq_bytes", "SQ", Kind::kilobytes, &Qp::sq).detail = true;
    add_item(table, "sge_bytes", "SGE", Kind::kilobytes, &Qp::sge).detail = true;
    add_item(table, "rq_bytes", "RQ", Kind::kilobytes, &Qp::rq).detail = true;
    return table;
}

Table memory_table(const Model &model)
{
    TableOf table(memory_rows(model));
    const auto add = [&](const char *key, const char *title, Kind kind,
                         Figure Memory::*figure) -> Column & {
        return add_item(table, key, title, kind, figure);
    };

    add_device(table);
    add_process(table, model);
    add("rings_bytes", "Rings", Kind::kilobytes, &Memory::rings);
    add_item(table, "held_bytes", "Held", Kind::kilobytes, &Memory::held);
    add_item(table, "saved_bytes", "Saved", Kind::kilobytes, &Memory::saved);
    add("active_bytes", "Active", Kind::kilobytes, &Memory::active);
    add("peak_bytes", "Peak", Kind::kilobytes, &Memory::peak);

    const size_t first_detail = table.columns.size();
    add("total_bytes", "Total", Kind::kilobytes, &Memory::total);
    add("free_bytes", "Free", Kind::kilobytes, &Memory::free);
    add("locked_bytes", "Locked", Kind::kilobytes, &Memory::locked);
    add_item(table, "loading_percent", "Loading", Kind::percent, loading_of<Memory>);
    add("dirty_blocks", "Dirty(BLK)", Kind::count, &Memory::dirty_blocks);
    add("clean_blocks", "Clean(BLK)", Kind::count, &Memory::clean_blocks);
    add("packed_bytes", "Packed", Kind::bytes, &Memory::packed);
    add("overflow_bytes", "Overflow", Kind::kilobytes, &Memory::overflow);
    add("overflows", "Overflows", Kind::count, &Memory::overflows);
    add("resident_bytes", "Resident", Kind::kilobytes, &Memory::resident);
    add("pinned_bytes", "Pinned", Kind::kilobytes, &Memory::pinned);
    add("unit_bytes", "Unit", Kind::kilobytes, &Memory::unit);
    add("min_bytes", "Min", Kind::kilobytes, &Memory::min);
    add("max_bytes", "Max", Kind::kilobytes, &Memory::max);
    for (size_t i = first_detail; i < table.columns.size(); i++)
        table.columns[i].detail = true;
    return table;
}

Table usage_table(const Model &model)
{
    struct Row {
        const Device *device;
        const Usage *item;
    };
    std::vector<Row> rows;
    for (const Device &device : model.devices) {
        for (const Usage &usage : device.usage)
            rows.push_back({&device, &usage});
    }

    TableOf table(std::move(rows));
    add_device(table);
    add_item(table, "object", "Object", Kind::text, &Usage::object);
    add_item(table, "total", "Total", Kind::count, &Usage::total);
    add_item(table, "current", "Current", Kind::count, &Usage::current);
    add_item(table, "max", "Max", Kind::count, &Usage::max);
    add_item(table, "fail", "Fail", Kind::count, &Usage::fail);
    add_item(table, "unit", "Unit", Kind::text, [](const Usage &usage) {
        return std::string_view(usage.in_bytes() ? "bytes" : "objects");
    });
    return table;
}

Table usage_detail_table(const Model &model)
{
    struct Row {
        const Device *device;
        std::string_view name;
        Cell value;
    };
    std::vector<Row> rows;
    for (const Device &device : model.devices) {
        for (const auto &[name, text] : device.usage_details) {
            const Figure number = to_number(text);
            rows.push_back({&device, name, number ? Cell(number) : Cell(text)});
        }
    }

    TableOf table(std::move(rows));
    add_device(table);
    table.add("name", "Name", Kind::text, &Row::name);
    table.add("value", "Value", Kind::text, &Row::value);
    return table;
}

Table port_counter_table(const Model &model)
{
    struct Row {
        const Device *device;
        uint32_t port;
        const Counter *item;
    };
    std::vector<Row> rows;
    for (const Device &device : model.devices) {
        for (const Port &port : device.ports) {
            for (const Counter &counter : port.counters)
                rows.push_back({&device, port.number, &counter});
        }
    }

    TableOf table(std::move(rows));
    add_device(table);
    table.add("port", "Port", Kind::id, &Row::port);
    add_item(table, "name", "Counter", Kind::text, &Counter::name);
    add_item(table, "value", "Value", Kind::count, &Counter::value);
    return table;
}

Table qp_counter_table(const Model &model)
{
    std::vector<QpRow> rows = qp_rows(model);
    std::erase_if(rows, [](const QpRow &row) { return row.item->counters.empty(); });

    TableOf table(std::move(rows));
    add_device(table);
    add_item(table, "qpn", "QPN", Kind::id, &Qp::qpn);
    add_process(table, model);
    for (const Device &device : model.devices) {
        for (const std::string &name : device.qp_counter_names) {
            const auto is_it = [&](const Column &column) { return column.key == name; };
            if (std::none_of(table.columns.begin(), table.columns.end(), is_it))
                table.add(name, name, Kind::count, [&name](const QpRow &row) {
                    return row.device->qp_counter(*row.item, name);
                });
        }
    }
    return table;
}

} // namespace dca
