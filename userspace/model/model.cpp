// SPDX-License-Identifier: GPL-2.0
#include "model/model.h"

#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace dca {

void accumulate(Figure &sum, const Figure &part)
{
    if (part)
        sum = sum.value_or(0) + *part;
}

Figure find_counter(const std::vector<Counter> &counters, std::string_view name)
{
    for (const Counter &counter : counters) {
        if (counter.name == name)
            return counter.value;
    }
    return std::nullopt;
}

std::optional<double> loading(const Figure &total, const Figure &free)
{
    if (!total || !free)
        return std::nullopt;
    if (*total == 0)
        return 0;
    return 100 * static_cast<double>(*total - *free) / static_cast<double>(*total);
}

Figure Memory::held() const
{
    if (!total)
        return std::nullopt;
    return *total + overflow.value_or(0) + packed.value_or(0);
}

std::optional<int64_t> Memory::saved() const
{
    const Figure bytes = held();
    if (!rings || !bytes)
        return std::nullopt;
    return static_cast<int64_t>(*rings - *bytes);
}

std::optional<double> Memory::saved_percent() const
{
    const std::optional<int64_t> bytes = saved();
    if (!bytes || *bytes < 0 || *rings == 0)
        return std::nullopt;
    return 100 * static_cast<double>(*bytes) / static_cast<double>(*rings);
}

const Qp *find_qp(const std::vector<Qp> &qps, uint32_t qpn)
{
    const auto found =
        std::partition_point(qps.begin(), qps.end(), [qpn](const Qp &qp) { return qp.qpn < qpn; });
    return found != qps.end() && found->qpn == qpn ? &*found : nullptr;
}

Qp *find_qp(std::vector<Qp> &qps, uint32_t qpn)
{
    return const_cast<Qp *>(find_qp(std::as_const(qps), qpn));
}

Memory Device::total_memory() const
{
    Memory sum;
    for (const auto &[pid, part] : memory) {
        for (const auto figure :
             {&Memory::total, &Memory::free, &Memory::active, &Memory::packed, &Memory::overflow,
              &Memory::rings, &Memory::resident, &Memory::pinned})
            accumulate(sum.*figure, part.*figure);
    }
    return sum;
}

std::map<std::string, uint64_t> Device::qps_by_state() const
{
    std::map<std::string, uint64_t> counts;
    if (has_pools)
        counts = {{"attached", 0}, {"detached", 0}, {"stable", 0}};
    for (const Qp &qp : qps) {
        const std::string &state = has_pools ? qp.state : qp.verbs_state;
        counts[state.empty() ? "unknown" : state]++;
    }
    return counts;
}

Figure Device::port_counter(std::string_view counter) const
{
    Figure sum;
    for (const Port &port : ports)
        accumulate(sum, find_counter(port.counters, counter));
    return sum;
}

Figure Device::qp_counter(const Qp &qp, std::string_view counter) const
{
    for (size_t i = 0; i < qp.counters.size(); i++) {
        if (qp_counter_names[i] == counter)
            return qp.counters[i];
    }
    return std::nullopt;
}

std::optional<Gap> find_overpolls(const Device &device)
{
    const uint64_t count = device.port_counter("cq_overpolls").value_or(0);
    if (count == 0)
        return std::nullopt;
    return Gap{fmt::format("on {}, a CQ's consumer passed its producer {}, and until it is put "
                           "back a poll returns stale completions",
                           device.name, plural(count, "time")),
               "rdma-core before 55 does that in ibv_end_poll, after ibv_next_poll has returned "
               "ENOENT: upgrade it, or use ibv_poll_cq."};
}

std::string_view Model::command(Pid pid) const
{
    const auto found = commands.find(pid);
    return found != commands.end() ? std::string_view(found->second) : "";
}

std::string Model::describe_process(Pid pid) const
{
    if (pid == kernel_pid)
        return "the kernel";
    if (pid == unknown_pid)
        return "an unknown process";
    const std::string number = "pid " + std::to_string(pid);
    const std::string name(command(pid));
    return name.empty() ? number : name + " (" + number + ')';
}

const Device *Model::find_device(std::string_view name) const
{
    const auto found = std::find_if(devices.begin(), devices.end(),
                                    [name](const Device &device) { return device.name == name; });
    return found != devices.end() ? &*found : nullptr;
}

void Model::keep_process(Pid pid)
{
    for (Device &device : devices) {
        std::erase_if(device.pools, [pid](const Pool &pool) { return pool.pid != pid; });
        std::erase_if(device.memory, [pid](const auto &entry) { return entry.first != pid; });
        std::erase_if(device.qps, [pid](const Qp &qp) { return qp.pid != pid; });
    }
}

} // namespace dca
