// SPDX-License-Identifier: GPL-2.0
// A bundle's JSON files: its manifest, its devices and its findings.
#include "sources/bundle.h"
#include "util/error.h"
#include "util/json_writer.h"

#define JSON_DIAGNOSTICS 1 // The library's errors then name the member.
#include <nlohmann/json.hpp>
#include <sys/utsname.h>

namespace dca {
namespace {

using Json = nlohmann::json;

constexpr std::string_view format_name = "rdma-dca-bundle";

/// A tree costs some 100 bytes for each '[', so bound the nesting before one is built.
bool is_too_deep(std::string_view text)
{
    constexpr int max_depth = 64;
    int depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < text.size() && depth <= max_depth; i++) {
        const char c = text[i];
        if (c == '"')
            quoted = !quoted;
        else if (c == '\\')
            i++;
        else if (!quoted && (c == '[' || c == '{'))
            depth++;
        else if (!quoted && (c == ']' || c == '}'))
            depth--;
    }
    return depth > max_depth;
}

/// What `read` makes of the document. Whatever is missing or of the wrong type is an Error.
template <typename Read>
auto read_saved(std::string_view text, const std::string &name, const Read &read)
{
    if (is_too_deep(text))
        throw Error(fmt::format("{} is nested too deeply", name));
    try {
        return read(Json::parse(text));
    } catch (const Json::parse_error &error) {
        throw Error(fmt::format("{} is not valid JSON: {:.200}", name, error.what()));
    } catch (const Json::exception &error) {
        throw Error(fmt::format("{}: {:.200}", name, error.what()));
    } catch (const std::range_error &error) {
        throw Error(fmt::format("{}: {}", name, error.what()));
    }
}

/// The library would cast a fraction or a negative number without a word.
template <typename T = uint64_t>
T whole(const Json &object, const char *key)
{
    const Json &value = object.at(key);
    if (!value.is_number_unsigned() || !std::in_range<T>(value.get<uint64_t>()))
        throw std::range_error(fmt::format("'{}' is not a whole number that fits", key));
    return value.get<T>();
}

Figure whole_or_null(const Json &object, const char *key)
{
    return object.contains(key) && !object.at(key).is_null() ? Figure(whole(object, key))
                                                             : std::nullopt;
}

void save_counters(JsonWriter &json, std::string_view key, const std::vector<Counter> &counters)
{
    json.objects(key, counters, [&](const Counter &counter) {
        json.field("name", counter.name);
        json.field("value", counter.value);
    });
}

std::vector<Counter> load_counters(const Json &list)
{
    std::vector<Counter> counters;
    for (const Json &counter : list)
        counters.push_back({counter.at("name"), whole(counter, "value")});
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

Device load_device(const Json &json)
{
    Device device{.name = json.at("name"),
                  .driver = json.at("driver"),
                  .bus_address = json.at("bus_address"),
                  .resources = load_counters(json.at("resources"))};
    for (const Json &port : json.at("ports"))
        device.ports.push_back({whole<uint32_t>(port, "number"), port.at("state"),
                                port.at("netdev"), load_counters(port.at("counters"))});
    for (const Json &saved : json.at("qps")) {
        Qp &qp = device.qps.emplace_back();
        qp.qpn = whole<uint32_t>(saved, "qpn");
        qp.pid = whole<uint32_t>(saved, "pid");
        qp.type = saved.at("type");
        qp.verbs_state = saved.at("state");
        qp.peer_qpn = whole_or_null(saved, "peer_qpn");
        qp.path_mtu = whole_or_null(saved, "path_mtu");
    }
    return device;
}

} // namespace

std::string make_manifest(std::time_t now)
{
    utsname system{};
    uname(&system);
    return to_json([&](JsonWriter &json) {
        json.field("format", format_name);
        json.field("version", bundle_version);
        json.field("tool_version", DCA_VERSION);
        json.field("created_unix_time", now);
        json.field("kernel", system.release);
        json.field("machine", system.machine);
    });
}

void check_manifest(const Files &files, const std::string &name)
{
    const auto manifest = files.find(bundle_paths::manifest);
    if (manifest == files.end())
        throw Error(fmt::format("{} is not a bundle: it has no {}", name, bundle_paths::manifest),
                    make_a_bundle);

    const auto [format, version] =
        read_saved(manifest->second, name + ':' + bundle_paths::manifest, [](const Json &json) {
            return std::pair(json.at("format").get<std::string>(), whole(json, "version"));
        });
    if (format != format_name)
        throw Error(fmt::format("{} is not a bundle: its manifest is of another kind", name),
                    make_a_bundle);
    if (version != bundle_version)
        throw Error(fmt::format("{} is a bundle of version {}, and this tool reads version {}",
                                name, version, bundle_version),
                    "Read it with a newer rdma-dca-stat.");
}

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
    return read_saved(json, name + ':' + bundle_paths::devices, [](const Json &saved) {
        Model model;
        for (const Json &device : saved.at("devices"))
            model.devices.push_back(load_device(device));
        for (const Json &process : saved.at("processes"))
            model.commands[whole<Pid>(process, "pid")] = process.at("command");
        if (saved.contains("debugfs_gap"))
            model.debugfs_gap = {"when the bundle was made: " +
                                 saved.at("debugfs_gap").get<std::string>()};
        return model;
    });
}

Findings load_findings(std::string_view json, const std::string &name)
{
    return read_saved(json, name, [](const Json &document) {
        Findings findings;
        for (const Json &saved : document.at("checks")) {
            const std::string word = saved.at("verdict");
            const auto *verdict = std::ranges::find(verdict_names, word);
            if (verdict == verdict_names.end())
                throw std::range_error(fmt::format("'{:.40}' is not a verdict", word));
            findings.push_back({saved.at("check"), saved.at("device"),
                                static_cast<Verdict>(verdict - verdict_names.begin()),
                                saved.at("message"), saved.at("mend")});
        }
        return findings;
    });
}

} // namespace dca
