// SPDX-License-Identifier: GPL-2.0
#include "views/perfetto.h"

#include "util/text.h"
#include "views/trace.h"

#include <fmt/format.h>

#include <algorithm>

namespace dca {
namespace {

/// A track's id is its device's number, from 1, above a 24-bit QPN, and so is no real thread's.
constexpr size_t max_devices = 126;
constexpr unsigned qpn_bits = 24;
constexpr size_t max_named = 1 << 15;
/// Perfetto keeps PID 0 for the idle task, and Linux has none this high.
constexpr Pid kernel_stand_in = 1U << 23;

std::string track_name(const TraceEvent &event)
{
    std::string name(event.device);
    if (event.qpn)
        name.append(name.empty() ? "QP " : " QP ").append(fmt::format_int(*event.qpn).c_str());
    return name;
}

} // namespace

PerfettoWriter::PerfettoWriter(JsonWriter::Sink sink) : json_(std::move(sink))
{
    json_.open('{');
    json_.field("displayTimeUnit", "ns");
    json_.key("traceEvents").open('[');
}

void PerfettoWriter::finish()
{
    json_.close(']');
    json_.close('}');
}

/// True the first time, and perhaps again later, which is harmless.
bool PerfettoWriter::needs_name(Pid pid, uint32_t id)
{
    if (named_.size() >= max_named)
        named_.clear();
    return named_.insert(uint64_t{pid} << 32 | id).second;
}

void PerfettoWriter::add_name(const char *what, Pid pid, uint32_t id, std::string_view name)
{
    json_.object([&] {
        begin("M", what, pid, 0);
        json_.field("tid", id);
        json_.key("args").object([&] { json_.field("name", name); });
    });
}

PerfettoWriter::Track PerfettoWriter::track_of(const TraceEvent &event)
{
    const auto known = std::find(devices_.begin(), devices_.end(), event.device);
    const auto device = static_cast<uint32_t>(known - devices_.begin() + 1);
    if (known == devices_.end() && devices_.size() < max_devices)
        devices_.emplace_back(event.device);

    const Pid owner =
        event.kind == EventKind::flush ? event.process() : event.owner.value_or(kernel_pid);
    const Track track{owner == kernel_pid ? kernel_stand_in : owner,
                      device << qpn_bits | event.qpn.value_or(0)};

    if ((owner == kernel_pid || owner == event.tid) && needs_name(track.pid, 0))
        add_name("process_name", track.pid, 0, owner == kernel_pid ? "kernel" : event.task);
    if (needs_name(track.pid, track.id))
        add_name("thread_name", track.pid, track.id, track_name(event));
    return track;
}

void PerfettoWriter::begin(const char *phase, std::string_view name, Pid pid, uint64_t time_ns)
{
    json_.field("ph", phase);
    json_.field("name", name);
    json_.field("pid", pid);
    // Most traces are in whole microseconds, which are much cheaper to print.
    if (time_ns % 1000 == 0)
        json_.field("ts", time_ns / 1000);
    else
        json_.field("ts", static_cast<double>(time_ns) / 1000);
}

void PerfettoWriter::add(const TraceEvent &event, const std::optional<Span> &span)
{
    const Track track = track_of(event);
    last_ns_ = event.time_ns;
    args_writer_.object([&] { write_event_fields(args_writer_, event, WrIdBase::decimal); });
    json_.object([&] {
        begin("i", event.name, track.pid, event.time_ns);
        json_.field("tid", track.id);
        json_.field("s", "t");
        json_.key("args").literal(args_);
    });
    if (span)
        add_span(event, *span, track);
    if (event.kind == EventKind::pool)
        add_pool_counters(event, track.pid);
}

void PerfettoWriter::add(const TraceLoss &loss)
{
    json_.object([&] {
        begin("i", "lost events", kernel_stand_in, last_ns_);
        json_.field("s", "g");
        json_.key("args").object([&] { json_.field("count", loss.events); });
    });
}

/// Asynchronous slices, since those on a thread's track may not overlap.
void PerfettoWriter::add_span(const TraceEvent &event, const Span &span, const Track &track)
{
    std::string name = track_name(event);
    if (span.kind == Span::Kind::request)
        name += " requests";
    else
        name.append(" ").append(event.field("ring")).append(" pages");
    const std::string id = std::to_string(++spans_);
    for (const bool start : {true, false}) {
        json_.object([&] {
            begin(start ? "b" : "e", name, track.pid, start ? span.start_ns : span.end_ns);
            json_.field("tid", track.id);
            json_.field("cat", "rdma_dca");
            json_.key("id2").object([&] { json_.field("local", id); });
            if (start)
                json_.key("args").literal(args_);
        });
    }
}

void PerfettoWriter::add_pool_counters(const TraceEvent &event, Pid pid)
{
    json_.object([&] {
        begin("C", fmt::format("{} pool", event.device), pid, event.time_ns);
        json_.key("args").object([&] {
            for (const char *figure : {"total", "free", "overflow"})
                json_.escaped_key(figure).value(to_number(event.field(figure)));
        });
    });
}

} // namespace dca
