// SPDX-License-Identifier: GPL-2.0
// A bundle's devices.json.
#include "sources/bundle.h"
#include "sources/saved_json.h"
#include "util/json_writer.h"

namespace dca {
namespace {

void save_counters(JsonWriter &json, std::string_view key, const std::vector<Counter> &counters)
{
    json.objects(key, counters, [&](const Counter &counter) {
        json.field("name", counter.name);
        json.field("value", counter.value);
    });
}

std::vector<Counter> load_counters(const SavedJson &list)
{
    std::vector<Counter> counters;
    for (const SavedJson &counter : list.items())
        counters.push_back({counter.text("name"), counter.number("value")});
    return counters;
}

void save_device(JsonWriter &json, const Device &device)
{
    json.field("name", device.name);
    json.field("driver", device.driver);
    json.field("bus_address", device.bus_address);
    save_counters(json, "resources", device.resources);
    json.objects("ports", device.ports, [&](const Port &port) {
        json.field("number", port.number);
        json.field("state", port.state);
        json.field("netdev", port.netdev);
        save_counters(json, "counters", port.counters);
    });
    json.objects("qps", device.qps, [&](const Qp &qp) {
        json.field("qpn", qp.qpn);
        json.field("pid", qp.pid);
        json.field("type", qp.type);
        json.field("state", qp.verbs_state);
        json.field("peer_qpn", qp.peer_qpn);
        json.field("path_mtu", qp.path_mtu);
    });
}

Device load_device(const SavedJson &json)
{
    Device device{.name = json.text("name"),
                  .driver = json.text("driver"),
                  .bus_address = json.text("bus_address"),
                  .resources = load_counters(json.at("resources"))};
    for (const SavedJson &port : json.at("ports").items())
        device.ports.push_back({port.u32("number"), port.text("state"), port.text("netdev"),
                                load_counters(port.at("counters"))});
    for (const SavedJson &saved : json.at("qps").items()) {
        Qp &qp = device.qps.emplace_back();
        qp.qpn = saved.u32("qpn");
        qp.pid = saved.u32("pid");
        qp.type = saved.text("type");
        qp.verbs_state = saved.text("state");
        qp.peer_qpn = saved.figure("peer_qpn");
        qp.path_mtu = saved.figure("path_mtu");
    }
    return device;
}

} // namespace

std::string save_devices(const Model &model)
{
    return to_json([&](JsonWriter &json) {
        json.objects("devices", model.devices,
                     [&](const Device &device) { save_device(json, device); });
        json.objects("processes", model.commands, [&](const auto &process) {
            json.field("pid", process.first);
            json.field("command", process.second);
        });
        if (model.debugfs_gap)
            json.field("debugfs_gap", model.debugfs_gap->cause);
    });
}

Model load_devices(std::string_view json, const std::string &name)
{
    const SavedJson saved(json, name + ':' + bundle_paths::devices);
    Model model;
    for (const SavedJson &device : saved.at("devices").items())
        model.devices.push_back(load_device(device));
    for (const SavedJson &process : saved.at("processes").items())
        model.commands[process.u32("pid")] = process.text("command");
    if (const std::optional<SavedJson> gap = saved.find("debugfs_gap"))
        model.debugfs_gap = {"when the bundle was made: " + gap->text()};
    return model;
}

} // namespace dca
