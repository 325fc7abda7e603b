// SPDX-License-Identifier: GPL-2.0
#include "top/pages.h"

#include "views/tables.h"

#include <ctime>

namespace dca {
namespace {

struct ProcessRow {
    const Device *device;
    Pid pid;
    const Memory *item;
    const ProcessActivity *activity;
    std::string graph;
};

std::vector<ProcessRow> process_rows(const Monitor &monitor, History ProcessActivity::*history,
                                     GraphStyle graphs)
{
    static const Memory unknown;
    std::vector<ProcessRow> rows;
    for (const auto &[key, activity] : monitor.processes()) {
        const Device *device = monitor.model().find_device(key.first);
        const auto memory = device->memory.find(key.second);
        rows.push_back({device, key.second,
                        memory != device->memory.end() ? &memory->second : &unknown, &activity,
                        (activity.*history).graph(graphs.cells, graphs.unicode)});
    }
    return rows;
}

template <typename Row>
void add_owner(TableOf<Row> &table, const Model &model)
{
    add_device(table).detail = model.devices.size() == 1;
    if constexpr (std::is_same_v<Row, QpRow>)
        add_item(table, "qpn", "QPN", Kind::id, &Qp::qpn);
    add_process(table, model);
}

template <typename Row, typename Get>
void add_traffic(TableOf<Row> &table, Get traffic)
{
    const auto add = [&](const char *key, const char *title, Kind kind,
                         Rate Traffic::*rate) -> Column & {
        return table.add(key, title, kind,
                         [traffic, rate](const Row &row) { return traffic(row).*rate; });
    };
    add("tx_bytes_per_second", "Tx/s", Kind::bytes, &Traffic::tx_bytes);
    add("rx_bytes_per_second", "Rx/s", Kind::bytes, &Traffic::rx_bytes);
    add("requests_per_second", "Posts/s", Kind::rate, &Traffic::requests).detail = true;
}

Page page_of_processes(TableOf<ProcessRow> table, const char *graph_title)
{
    table.add(graph_key, graph_title, Kind::text, &ProcessRow::graph);
    return {table, [table](size_t row) { return Target{table[row].device->name, table[row].pid}; }};
}

} // namespace

Page process_page(const Monitor &monitor, GraphStyle graphs)
{
    TableOf table(process_rows(monitor, &ProcessActivity::throughput, graphs));
    add_owner(table, monitor.model());
    table.add("qps", "QPs", Kind::count, [](const ProcessRow &row) { return row.activity->qps; });
    std::map<Monitor::ProcessKey, uint64_t> waits;
    for (const Diagnosis &wait : monitor.waits())
        waits[{wait.device(), wait.pid()}]++;
    table.add("stuck", "Stuck", Kind::count, [waits = std::move(waits)](const ProcessRow &row) {
        const auto found = waits.find({row.device->name, row.pid});
        return found != waits.end() ? Cell(found->second) : Cell();
    });
    add_item(table, "rings_bytes", "Rings", Kind::bytes, &Memory::rings).detail = true;
    add_item(table, "held_bytes", "Held", Kind::bytes, &Memory::held);
    add_item(table, "saved_bytes", "Saved", Kind::bytes, &Memory::saved);
    add_traffic(table, [](const ProcessRow &row) { return row.activity->traffic; });
    return page_of_processes(std::move(table), "Traffic");
}

Page pool_page(const Monitor &monitor, GraphStyle graphs)
{
    std::vector<ProcessRow> rows = process_rows(monitor, &ProcessActivity::held, graphs);
    std::erase_if(rows, [](const ProcessRow &row) { return !row.item->total; });

    TableOf table(std::move(rows));
    add_owner(table, monitor.model());
    add_item(table, "total_bytes", "Total", Kind::bytes, &Memory::total);
    add_item(table, "free_bytes", "Free", Kind::bytes, &Memory::free).detail = true;
    add_item(table, "loading_percent", "Loading", Kind::percent,
             [](const Memory &memory) { return loading(memory.total, memory.free); });
    add_item(table, "packed_bytes", "Packed", Kind::bytes, &Memory::packed);
    add_item(table, "overflow_bytes", "Overflow", Kind::bytes, &Memory::overflow).detail = true;
    add_item(table, "peak_bytes", "Peak", Kind::bytes, &Memory::peak);
    return page_of_processes(std::move(table), "Held");
}

Page qp_page(const Monitor &monitor)
{
    TableOf table(qp_rows(monitor.model()));
    const auto add_counter = [&](const char *name, const char *title) -> Column & {
        return table.add(name, title, Kind::count, [name](const QpRow &row) {
            return row.device->qp_counter(*row.item, name);
        });
    };

    add_owner(table, monitor.model());
    add_item(table, "type", "Type", Kind::text, &Qp::type).detail = true;
    add_item(table, "verbs_state", "Verbs", Kind::text, &Qp::verbs_state);
    add_item(table, "state", "State", Kind::text, &Qp::state);
    add_item(table, "held_bytes", "Held", Kind::bytes, &Qp::held);
    add_traffic(table,
                [&monitor](const QpRow &row) { return monitor.traffic(*row.device, *row.item); });
    add_counter("retransmits", "Resent").detail = true;
    add_counter("errors", "Errors").detail = true;
    return {table, [table](size_t row) {
                return Target{table[row].device->name, table[row].pid, table[row].item->qpn};
            }};
}

Page error_page(const Monitor &monitor)
{
    struct Row {
        const LoggedError *error;
        std::string text;
    };
    std::vector<Row> rows;
    for (auto error = monitor.errors().rbegin(); error != monitor.errors().rend(); ++error)
        rows.push_back({&*error, describe_error(*error)});

    TableOf table(std::move(rows));
    table.add("error", "Newest first", Kind::text, &Row::text);
    return {table, [table](size_t row) {
                return Target{.device = table[row].error->device, .qpn = table[row].error->qpn};
            }};
}

std::string describe_error(const LoggedError &error)
{
    return fmt::format("{} {}{} {}", time_of_day(error.time), error.device,
                       error.qpn ? fmt::format(" QP {},", *error.qpn) : ":", error.text);
}

std::string time_of_day(std::chrono::system_clock::time_point time)
{
    const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
    std::tm local{};
    localtime_r(&seconds, &local);
    return fmt::format("{:02}:{:02}:{:02}", local.tm_hour, local.tm_min, local.tm_sec);
}

} // namespace dca
