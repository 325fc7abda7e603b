// SPDX-License-Identifier: GPL-2.0
#include "views/metrics.h"

#include "util/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

namespace dca {
namespace {

using Labels = std::vector<std::pair<std::string_view, std::string>>;

std::string quote(std::string_view value)
{
    std::string quoted = "\"";
    for (const char c : printable(value)) {
        if (c == '"' || c == '\\')
            quoted += '\\';
        quoted += c;
    }
    return quoted + '"';
}

/// Collects samples by family, since the format wants each family in one piece.
class Exposition {
public:
    /// A name that ends in _total is a counter. An unknown value has no sample.
    template <typename T>
    void add(std::string_view name, std::string_view help, const Labels &labels,
             const std::optional<T> &value)
    {
        if (value)
            add_sample(name, help, labels, std::to_string(*value));
    }

    [[nodiscard]] std::string text() const
    {
        std::string text;
        for (const auto &family : families_)
            text += family.second;
        return text;
    }

private:
    void add_sample(std::string_view short_name, std::string_view help, const Labels &labels,
                    const std::string &value)
    {
        const std::string name = fmt::format("rdma_dca_{}", short_name);
        std::vector<std::string> pairs;
        for (const auto &[label, text] : labels)
            pairs.push_back(fmt::format("{}={}", label, quote(text)));
        const std::string series = pairs.empty() ? name : name + '{' + join(pairs, ",") + '}';
        if (!series_.insert(series).second) // One repeat would have the whole file refused.
            return;

        std::string &family = families_[name];
        if (family.empty())
            family = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                                 name.ends_with("_total") ? "counter" : "gauge");
        family += fmt::format("{} {}\n", series, value);
    }

    std::map<std::string, std::string> families_;
    std::set<std::string> series_;
};

Labels with(Labels labels, std::string_view label, std::string value)
{
    labels.emplace_back(label, std::move(value));
    return labels;
}

void add_port_counter(Exposition &out, const Labels &port, const Counter &counter)
{
    const std::string &name = counter.name;
    const Figure value = counter.value;
    if (name == "tx_bytes" || name == "rx_bytes")
        out.add("port_bytes_total", "Bytes through the port.",
                with(port, "direction", name.substr(0, 2)), value);
    else if (name == "tx_pkts" || name == "rx_pkts")
        out.add("port_packets_total", "Packets through the port.",
                with(port, "direction", name.substr(0, 2)), value);
    else
        out.add("port_events_total", "The port's other counters, under the driver's names.",
                with(port, "event", name), value);
}

void add_ports(Exposition &out, const Labels &labels, const Device &device)
{
    for (const Port &port : device.ports) {
        const Labels own = with(labels, "port", std::to_string(port.number));
        out.add("port_active", "1 if the port is active.", own, Figure(port.state == "ACTIVE"));
        for (const Counter &counter : port.counters)
            add_port_counter(out, own, counter);
    }
}

void add_memory(Exposition &out, const Labels &labels, const Memory &memory)
{
    out.add("pool_bytes", "Size of the pools.", labels, memory.total);
    out.add("pool_free_bytes", "Pool memory that is in no ring.", labels, memory.free);
    out.add("overflow_bytes", "Pages lent beyond dca_max_size.", labels, memory.overflow);
    out.add("packed_bytes", "Records of detached pages.", labels, memory.packed);
    out.add("rings_bytes", "Whole size of the rings, attached or not.", labels, memory.rings);
    out.add("held_bytes", "Memory held for rings: pools, overflow and records.", labels,
            memory.held());
    out.add("saved_bytes", "Size of the rings less the memory held for them.", labels,
            memory.saved());
    out.add("resident_bytes", "Pages that are in completion queues.", labels, memory.resident);
    out.add("pinned_bytes", "Pages pinned by memory regions.", labels, memory.pinned);
}

void add_processes(Exposition &out, const Labels &labels, const Model &model, const Device &device,
                   size_t max_processes)
{
    std::vector<std::pair<Pid, Memory>> ranked(device.memory.begin(), device.memory.end());
    std::stable_sort(ranked.begin(), ranked.end(), [](const auto &a, const auto &b) {
        return a.second.held() > b.second.held();
    });

    const auto add = [&](std::string pid, std::string_view command, const Figure &held,
                         const Figure &rings) {
        const Labels own =
            with(with(labels, "pid", std::move(pid)), "command", std::string(command));
        out.add("process_held_bytes", "Memory held for a process's rings.", own, held);
        out.add("process_rings_bytes", "Whole size of a process's rings.", own, rings);
    };
    Figure other_held;
    Figure other_rings;
    for (size_t i = 0; i < ranked.size(); i++) {
        const auto &[pid, memory] = ranked[i];
        if (i < max_processes) {
            add(pid == kernel_pid ? "kernel" : std::to_string(pid), model.command(pid),
                memory.held(), memory.rings);
        } else {
            accumulate(other_held, memory.held());
            accumulate(other_rings, memory.rings);
        }
    }
    add("other", "", other_held, other_rings);
}

void add_usage(Exposition &out, const Labels &labels, const Device &device)
{
    for (const Usage &usage : device.usage) {
        const Labels own = with(labels, "object", usage.object);
        const std::string unit = usage.in_bytes() ? "_bytes" : "";
        out.add("usage_limit" + unit, "Capacity of a resource; 0 for no limit.", own, usage.total);
        out.add("usage_current" + unit, "Use of a resource.", own, usage.current);
        out.add("usage_peak" + unit, "Highest use of a resource since the last reset.", own,
                usage.max);
        out.add("usage_failures_total", "Refused allocations of a resource.", own, usage.fail);
    }
    for (const Counter &resource : device.resources)
        out.add("objects", "Verbs objects, as RDMA netlink counts them.",
                with(labels, "type", resource.name), Figure(resource.value));
}

} // namespace

std::string format_metrics(const Model &model, size_t max_processes)
{
    Exposition out;
    out.add("debugfs_up", "1 if a driver's debugfs files could be read.", {},
            Figure(!model.debugfs_gap));
    for (const Device &device : model.devices) {
        const Labels labels{{"device", device.name}};
        out.add("device_info", "An RDMA device and its driver.",
                with(labels, "driver", device.driver), Figure(1));
        for (const auto &[state, count] : device.qps_by_state())
            out.add("qps", "Queue pairs by DCA state, or by verbs state without DCA.",
                    with(labels, "state", state), Figure(count));
        add_ports(out, labels, device);
        add_memory(out, labels, device.total_memory());
        add_processes(out, labels, model, device, max_processes);
        add_usage(out, labels, device);
    }
    return out.text();
}

} // namespace dca
