// SPDX-License-Identifier: GPL-2.0
#include "views/summary.h"

#include "util/text.h"
#include "util/units.h"
#include "views/tables.h"

#include <cmath>

namespace dca {
namespace {

constexpr size_t largest_shown = 8;

std::string size_text(const Cell &bytes)
{
    return cell_text(bytes, Kind::bytes, true);
}

std::string describe_device(const Device &device)
{
    std::vector<std::string> parts;
    if (!device.driver.empty())
        parts.push_back(device.driver);
    for (const Port &port : device.ports)
        parts.push_back(fmt::format("port {} {}{}{}", port.number, port.state,
                                    port.netdev.empty() ? "" : " on ", port.netdev));
    return printable(join(parts, ", "));
}

void print_memory(const Device &device)
{
    const Memory memory = device.total_memory();
    if (!memory.total)
        return;

    print("  {}: {}, {} free\n", plural(device.pools.size(), "pool"), size_text(memory.total),
          size_text(memory.free));
    print("  Ring memory: {} held", size_text(memory.held()));
    if (memory.rings)
        print(" for {} of rings", size_text(memory.rings));
    if (const std::optional<double> percent = memory.saved_percent())
        print(", {}", styled(fmt::format("{} saved ({:.1f}%)", size_text(memory.saved()),
                                         std::floor(*percent * 10) / 10),
                             Style::good));
    print("\n");
}

void print_device(const Device &device)
{
    print("{}: {}\n", styled(printable(device.name), Style::bold), describe_device(device));
    if (device.lists_qps())
        print("  {}\n", printable(describe_qps(device.qps_by_state())));
    print_memory(device);

    std::vector<std::string> objects;
    for (const Counter &resource : device.resources)
        objects.push_back(fmt::format("{} {}", resource.name, resource.value));
    for (const Usage &usage : device.usage) {
        if (device.resources.empty() && usage.current && !usage.in_bytes())
            objects.push_back(fmt::format("{} {}", usage.object, *usage.current));
    }
    if (!objects.empty())
        print("  Objects: {}\n", printable(join(objects, ", ")));
}

void write_device(JsonWriter &json, const Device &device)
{
    json.field("name", device.name);
    json.field("driver", device.driver);
    json.objects("ports", device.ports, [&](const Port &port) {
        json.field("port", port.number);
        json.field("state", port.state);
        json.field("netdev", unless_empty(port.netdev));
    });
    json.key("objects").object([&] {
        for (const Counter &resource : device.resources)
            json.escaped_key(resource.name).value(resource.value);
    });
    json.field("qps", device.lists_qps() ? Figure(device.qps.size()) : std::nullopt);
    json.key("qps_by_state").object([&] {
        for (const auto &[state, count] : device.qps_by_state())
            json.escaped_key(lower(state)).value(count);
    });

    const Memory memory = device.total_memory();
    json.field("pools", device.has_pools ? Figure(device.pools.size()) : std::nullopt);
    json.field("total_bytes", memory.total);
    json.field("free_bytes", memory.free);
    json.field("rings_bytes", memory.rings);
    json.field("held_bytes", memory.held());
    json.field("saved_bytes", memory.saved());
}

} // namespace

std::string describe_qps(const std::map<std::string, uint64_t> &by_state)
{
    uint64_t total = 0;
    std::vector<std::string> parts;
    for (const auto &[state, count] : by_state) {
        total += count;
        parts.push_back(fmt::format("{} {}", count, state));
    }
    return plural(total, "QP") + (total != 0 ? ": " + join(parts, ", ") : "");
}

void print_summary(const Model &model)
{
    for (const Device &device : model.devices) {
        if (&device != &model.devices.front())
            print("\n");
        print_device(device);
    }

    Table table = memory_table(model);
    const size_t count = table.rows.size();
    if (count == 0)
        return;
    table.sort(table.column("held"), false);
    table.rows.resize(std::min(count, largest_shown));
    print("\n");
    table.print({.human = true});
    if (count > largest_shown)
        print("and {} more: see 'rdma-dca-stat mem'\n", count - largest_shown);
}

void write_summary(JsonWriter &json, const Model &model)
{
    json.objects("devices", model.devices,
                 [&](const Device &device) { write_device(json, device); });
}

} // namespace dca
