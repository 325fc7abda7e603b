// SPDX-License-Identifier: GPL-2.0
#include "workload/report.h"

#include "util/json_writer.h"
#include "util/output.h"
#include "util/text.h"
#include "util/units.h"

#include <unistd.h>

#include <cstdio>

namespace dca::workload {
namespace {

struct Percentile {
    const char *label;
    const char *key;
    double percent;
};

constexpr std::array<Percentile, 5> percentiles{{{"p50", "p50", 50},
                                                 {"p90", "p90", 90},
                                                 {"p99", "p99", 99},
                                                 {"p99.9", "p99_9", 99.9},
                                                 {"max", "max", 100}}};

double per_second(uint64_t count, Duration time)
{
    return time > Duration::zero() ? static_cast<double>(count) / seconds(time) : 0;
}

struct MemoryRow {
    const char *key;
    std::optional<int64_t> bytes;
};

std::array<MemoryRow, 4> rows_of(const MemoryCost &cost)
{
    return {{{"idle", cost.idle}, {"busy", cost.busy}, {"peak", cost.peak}, {"after", cost.after}}};
}

std::string describe(const Progress &progress, uint32_t qps)
{
    switch (progress.step) {
    case Progress::Step::creating:
        return fmt::format("creating QPs: {} of {}", progress.count, qps);
    case Progress::Step::connecting:
        return fmt::format("connecting QPs: {} of {}", progress.count, qps);
    case Progress::Step::settling:
        return "waiting for memory to settle";
    case Progress::Step::sending:
        break;
    }
    return fmt::format("{:.0f} s: {} verified, {} a second", seconds(progress.elapsed),
                       plural(progress.count, "message"),
                       format_count(per_second(progress.count, progress.elapsed)));
}

void row(std::string_view label, std::string_view text)
{
    print("{:<10} {}\n", label, text);
}

/// With few QPs, the rest of the system can shrink by more than they take.
std::string signed_size(double bytes)
{
    return (bytes < 0 ? "-" : "") + format_size(std::abs(bytes));
}

void print_qps(const Spec &spec, const Report &report)
{
    const Shape &shape = spec.shape;
    row("Device", report.device + (spec.server.empty() ? "" : ", to " + spec.server));
    row("QPs",
        fmt::format("{} {} of depth {}{}, with {} posted on {}", shape.qps,
                    shape.datagram ? "UD" : "RC", shape.depth,
                    spec.processes > 1 ? fmt::format(" in {} processes", spec.processes) : "",
                    plural(shape.receives, shape.random_receives ? "random receive" : "receive"),
                    shape.srq ? "the SRQ" : "each"));
    row("Set-up", fmt::format("created in {}, connected in {}", format_duration(report.create_time),
                              format_duration(report.connect_time)));
}

void print_traffic(const Spec &spec, const Report &report)
{
    const Totals &totals = report.totals;
    std::vector<std::string> ops;
    for (const Op op : spec.traffic.ops)
        ops.emplace_back(name(op));
    row("Traffic",
        fmt::format("{} on {}, {}, for {}", join(ops, ", "), plural(report.busy_qps, "QP"),
                    name(spec.traffic.pattern), format_duration(report.traffic_time)));
    row("Verified", fmt::format("{}, {}", plural(totals.messages, "message"),
                                format_size(static_cast<double>(totals.bytes))) +
                        (totals.lost > 0 ? fmt::format(", but for {} lost", totals.lost) : ""));
    row("Rate", fmt::format("{} messages/s, {}/s",
                            format_count(per_second(totals.messages, report.traffic_time)),
                            format_size(per_second(totals.bytes, report.traffic_time))));
    std::vector<std::string> latencies;
    for (const Percentile &percentile : percentiles) {
        const Duration latency(totals.latency.percentile(percentile.percent));
        latencies.push_back(fmt::format("{} {}", percentile.label, format_duration(latency)));
    }
    row("Latency", join(latencies, ", "));
}

void print_memory(const MemoryCost &cost, uint32_t qps)
{
    const char *label = "Memory";
    for (const auto &[key, bytes] : rows_of(cost)) {
        if (!bytes)
            continue;
        const auto total = static_cast<double>(*bytes);
        row(std::exchange(label, ""),
            fmt::format("{:<5} {:>9} a QP, {:>9} in the whole system", key,
                        signed_size(total / qps), signed_size(total)));
    }
}

void write_spec(JsonWriter &json, const Spec &spec)
{
    const Shape &shape = spec.shape;
    json.field("server", spec.server.empty() ? std::nullopt : std::optional(spec.server));
    json.field("transport", shape.datagram ? "ud" : "rc");
    json.field("qps", shape.qps);
    json.field("processes", spec.processes);
    json.field("depth", shape.depth);
    json.field("srq", shape.srq);
    json.field("receives", shape.receives);
    json.field("random_receives", shape.random_receives);
    json.field("own_cq", shape.own_cq);
    json.field("on_demand", shape.on_demand);
    json.key("ops").array([&] {
        for (const Op op : spec.traffic.ops)
            json.value(name(op));
    });
    json.field("min_size", shape.min_size);
    json.field("size", shape.max_size);
    json.field("pattern", name(spec.traffic.pattern));
    json.field("window", shape.window);
    json.field("seed", shape.seed);
}

void write_traffic(JsonWriter &json, const Report &report)
{
    const Totals &totals = report.totals;
    json.field("busy_qps", report.busy_qps);
    json.field("traffic_seconds", seconds(report.traffic_time));
    json.field("messages", totals.messages);
    json.field("bytes", totals.bytes);
    json.field("lost", totals.lost);
    json.field("messages_per_second", per_second(totals.messages, report.traffic_time));
    json.field("bytes_per_second", per_second(totals.bytes, report.traffic_time));
    json.key("latency_ns");
    if (totals.messages == 0) {
        json.null();
        return;
    }
    json.object([&] {
        for (const Percentile &percentile : percentiles)
            json.escaped_key(percentile.key).value(totals.latency.percentile(percentile.percent));
    });
}

void write_memory(JsonWriter &json, const std::optional<MemoryCost> &cost, int64_t divisor)
{
    if (!cost) {
        json.null();
        return;
    }
    json.object([&] {
        for (const auto &[key, bytes] : rows_of(*cost))
            json.escaped_key(key).value(bytes ? std::optional(*bytes / divisor) : std::nullopt);
    });
}

} // namespace

ProgressLine::ProgressLine(const Spec &spec, bool quiet)
    : qps_(spec.shape.qps), quiet_(quiet), terminal_(isatty(STDERR_FILENO) != 0)
{
}

void ProgressLine::show(const Progress &progress)
{
    if (quiet_ || (!terminal_ && Clock::now() - shown_ < std::chrono::seconds(1)))
        return;
    shown_ = Clock::now();
    clear();
    (void)std::fputs((describe(progress, qps_) + (terminal_ ? "" : "\n")).c_str(), stderr);
    drawn_ = terminal_;
}

void ProgressLine::clear()
{
    if (std::exchange(drawn_, false))
        (void)std::fputs("\r\033[K", stderr);
}

void print_text(const Spec &spec, const Report &report)
{
    print_qps(spec, report);
    if (report.totals.messages > 0)
        print_traffic(spec, report);
    if (spec.traffic.flush > 0)
        row("Flushed", fmt::format("{} on {}", plural(report.flushed, "request"),
                                   plural(spec.traffic.flush, "QP")));
    if (report.memory)
        print_memory(*report.memory, spec.shape.qps);
}

void print_json(const Spec &spec, const Report &report)
{
    JsonWriter json;
    json.object([&] {
        json.field("device", report.device);
        write_spec(json, spec);
        json.field("create_seconds", seconds(report.create_time));
        json.field("connect_seconds", seconds(report.connect_time));
        write_traffic(json, report);
        json.field("flushed", report.flushed);
        write_memory(json.key("memory"), report.memory, 1);
        write_memory(json.key("memory_per_qp"), report.memory, spec.shape.qps);
    });
}

void print_served(const Served &served, bool json)
{
    if (!json) {
        row("Device", served.device);
        row("Served",
            fmt::format("{} on {}", plural(served.messages, "message"), plural(served.qps, "QP")));
        return;
    }
    JsonWriter writer;
    writer.object([&] {
        writer.field("device", served.device);
        writer.field("qps", served.qps);
        writer.field("messages", served.messages);
    });
}

} // namespace dca::workload
