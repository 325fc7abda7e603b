// SPDX-License-Identifier: GPL-2.0
#include "top/monitor.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace dca {
namespace {

constexpr size_t history_length = 200;
constexpr size_t errors_kept = 200;
/// A mass failure gets a few lines, and does not push everything else out of the log.
constexpr size_t qp_errors_per_sample = 5;

void add_rate(Rate &sum, const Rate &part)
{
    if (part)
        sum = sum.value_or(0) + *part;
}

/// A counter that fell belongs to a new object with an old name, and started from 0.
Figure growth(const Figure &now, const Figure &before)
{
    if (!now || !before)
        return std::nullopt;
    return *now >= *before ? *now - *before : *now;
}

Rate rate(const Figure &now, const Figure &before, double seconds)
{
    const Figure grown = growth(now, before);
    return grown && seconds > 0 ? Rate(static_cast<double>(*grown) / seconds) : std::nullopt;
}

bool is_error_counter(std::string_view name)
{
    return name.starts_with("drop_") || name == "timeouts" || name == "dca_overflow" ||
           name.find("_nak_") != std::string_view::npos ||
           name.find("_err") != std::string_view::npos;
}

} // namespace

void History::add(const std::optional<double> &value)
{
    latest_ = value;
    if (!value)
        return;
    peak_ = std::max(peak_, *value);
    values_.push_back(*value);
    if (values_.size() > history_length)
        values_.pop_front();
}

std::string History::graph(size_t cells, bool unicode) const
{
    static constexpr std::array blocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static constexpr std::array marks{"_", ".", ":", "-", "=", "+", "*", "#"};

    const auto first = values_.end() - static_cast<ptrdiff_t>(std::min(cells, values_.size()));
    std::string bars;
    if (first == values_.end())
        return bars;
    const double top = *std::max_element(first, values_.end());
    for (auto value = first; value != values_.end(); ++value) {
        // Only nothing at all gets the lowest bar.
        const auto level =
            *value > 0 ? static_cast<size_t>(std::ceil(*value / top * (blocks.size() - 1))) : 0;
        bars += (unicode ? blocks : marks).at(level);
    }
    return bars;
}

void Monitor::add(Model model, Clock::time_point time)
{
    const Model before = std::exchange(model_, std::move(model));
    const double seconds = std::chrono::duration<double>(time - std::exchange(time_, time)).count();

    traffic_.clear();
    for (const Device &device : model_.devices) {
        const Device *earlier = before.find_device(device.name);
        compare_qps(device, earlier, seconds);
        if (earlier != nullptr)
            log_port_errors(device, *earlier);
    }
    for (const Device &device : before.devices) {
        if (model_.find_device(device.name) == nullptr)
            log({.device = device.name, .text = "the device has gone"});
    }
    update_totals(before, seconds);
    update_processes();
}

void Monitor::log(LoggedError error)
{
    std::erase_if(errors_, [&](const LoggedError &older) {
        return error.qpn && older.qpn == error.qpn && older.device == error.device;
    });
    errors_.push_back(std::move(error));
    if (errors_.size() > errors_kept)
        errors_.pop_front();
}

const Traffic &Monitor::traffic(const Device &device, const Qp &qp) const
{
    return traffic_.at(device.name).at(static_cast<size_t>(&qp - device.qps.data()));
}

void Monitor::compare_qps(const Device &device, const Device *before, double seconds)
{
    std::vector<Traffic> &traffic = traffic_[device.name];
    traffic.assign(device.qps.size(), {});
    if (before == nullptr)
        return;

    size_t failed = 0;
    for (size_t i = 0; i < device.qps.size(); i++) {
        const Qp &qp = device.qps[i];
        const Qp *earlier = find_qp(before->qps, qp.qpn);
        const auto was = [&](std::string_view name) {
            return earlier != nullptr ? before->qp_counter(*earlier, name) : 0;
        };
        const auto rate_of = [&](std::string_view name) {
            return rate(device.qp_counter(qp, name), was(name), seconds);
        };
        traffic[i] = {rate_of("tx_bytes"), rate_of("rx_bytes"), rate_of("send_wrs")};

        const bool broke = qp.verbs_state == "ERR" &&
                           (earlier == nullptr ||
                            (!earlier->verbs_state.empty() && earlier->verbs_state != "ERR"));
        const uint64_t errors = growth(device.qp_counter(qp, "errors"), was("errors")).value_or(0);
        if ((broke || errors != 0) && ++failed <= qp_errors_per_sample)
            log({.device = device.name,
                 .qpn = qp.qpn,
                 .text = fmt::format("{}: {}", model_.describe_process(qp.pid),
                                     broke ? "went into the error state"
                                           : fmt::format("errors +{}", errors))});
    }
    if (failed > qp_errors_per_sample)
        log({.device = device.name,
             .text = fmt::format("{} more QPs met errors", failed - qp_errors_per_sample)});
}

void Monitor::log_port_errors(const Device &device, const Device &before)
{
    for (size_t i = 0; i < std::min(device.ports.size(), before.ports.size()); i++) {
        const Port &port = device.ports[i];
        if (port.state != before.ports[i].state)
            log({.device = device.name,
                 .text = fmt::format("port {} is {}", port.number, port.state)});

        std::string grown;
        for (const Counter &counter : port.counters) {
            const Figure added =
                growth(counter.value, find_counter(before.ports[i].counters, counter.name));
            if (added > 0U && is_error_counter(counter.name))
                grown += fmt::format("{}{} +{}", grown.empty() ? "" : ", ", counter.name,
                                     added.value_or(0));
        }
        if (!grown.empty())
            log({.device = device.name, .text = grown});
    }
}

void Monitor::update_totals(const Model &before, double seconds)
{
    Rate held;
    Rate saved;
    for (const Device &device : model_.devices) {
        const Memory memory = device.total_memory();
        add_rate(held, memory.held());
        add_rate(saved, memory.saved());
    }
    totals_.held.add(held);
    totals_.saved.add(saved);

    const auto total_rate = [&](std::string_view counter) {
        Rate sum;
        for (const Device &device : model_.devices) {
            if (const Device *earlier = before.find_device(device.name))
                add_rate(sum, rate(device.port_counter(counter), earlier->port_counter(counter),
                                   seconds));
        }
        return sum;
    };
    totals_.tx_bytes.add(total_rate("tx_bytes"));
    totals_.rx_bytes.add(total_rate("rx_bytes"));
    totals_.attaches.add(total_rate("dca_attach"));
    totals_.detaches.add(total_rate("dca_detach"));
}

void Monitor::update_processes()
{
    std::map<ProcessKey, ProcessActivity> current;
    for (const Device &device : model_.devices) {
        std::map<Pid, ProcessActivity> seen;
        for (const Qp &qp : device.qps) {
            ProcessActivity &process = seen[qp.pid];
            const Traffic &own = traffic(device, qp);
            process.qps++;
            for (const auto figure : {&Traffic::tx_bytes, &Traffic::rx_bytes, &Traffic::requests})
                add_rate(process.traffic.*figure, own.*figure);
        }
        for (const auto &entry : device.memory)
            seen.try_emplace(entry.first);

        for (auto &[pid, process] : seen) {
            ProcessKey key{device.name, pid};
            ProcessActivity &earlier = processes_[key];
            process.held = std::move(earlier.held);
            process.throughput = std::move(earlier.throughput);

            const auto memory = device.memory.find(pid);
            process.held.add(memory != device.memory.end() ? memory->second.held() : std::nullopt);
            Rate throughput = process.traffic.tx_bytes;
            add_rate(throughput, process.traffic.rx_bytes);
            process.throughput.add(throughput);
            current.emplace(std::move(key), std::move(process));
        }
    }
    processes_ = std::move(current);
}

} // namespace dca
