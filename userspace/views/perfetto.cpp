// SPDX-License-Identifier: GPL-2.0
#include "views/perfetto.h"

#include "util/text.h"
#include "views/trace.h"

#include <algorithm>

namespace dca {
namespace {

/// A track's id is its device's number, from 1, above a 24-bit QPN, and so is no real thread's.
constexpr size_t max_devices = 126;
constexpr unsigned qpn_bits = 24;
constexpr size_t max_named = 1 << 15;
/// Perfetto keeps PID 0 for the idle task, and Linux has none this high.
constexpr Pid kernel_stand_in = 1U << 23;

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

void PerfettoWriter::name_once(const char *what, Pid pid, uint32_t id, const std::string &name)
{
    if (named_.size() >= max_named)
        named_.clear(); // Naming a track again is harmless.
    if (!named_.insert(uint64_t{pid} << 32 | id).second)
        return;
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
    Track track{owner == kernel_pid ? kernel_stand_in : owner,
                device << qpn_bits | event.qpn.value_or(0), std::string(event.device)};
    if (event.qpn)
        track.name.append(track.name.empty() ? "QP " : " QP ").append(std::to_string(*event.qpn));

    if (owner == kernel_pid)
        name_once("process_name", track.pid, 0, "kernel");
    else if (owner == event.tid)
        name_once("process_name", track.pid, 0, std::string(event.task));
    name_once("thread_name", track.pid, track.id, track.name);
    return track;
}

void PerfettoWriter::begin(const char *phase, std::string_view name, Pid pid, uint64_t time_ns)
{
    json_.field("ph", phase);
    json_.field("name", name);
    json_.field("pid", pid);
    json_.field("ts", static_cast<double>(time_ns) / 1000);
}

void PerfettoWriter::add(const TraceEvent &event, const std::optional<Span> &span)
{
    const Track track = track_of(event);
    last_ns_ = event.time_ns;
    json_.object([&] {
        begin("i", event.name, track.pid, event.time_ns);
        json_.field("tid", track.id);
        json_.field("s", "t");
        json_.key("args").object([&] { write_event_fields(json_, event); });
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
    const std::string name = span.kind == Span::Kind::request
                                 ? track.name + " requests"
                                 : track.name + ' ' + std::string(event.field("ring")) + " pages";
    const std::string id = std::to_string(++spans_);
    for (const bool start : {true, false}) {
        json_.object([&] {
            begin(start ? "b" : "e", name, track.pid, start ? span.start_ns : span.end_ns);
            json_.field("tid", track.id);
            json_.field("cat", "rdma_dca");
            json_.key("id2").object([&] { json_.field("local", id); });
            if (start)
                json_.key("args").object([&] { write_event_fields(json_, event); });
        });
    }
}

void PerfettoWriter::add_pool_counters(const TraceEvent &event, Pid pid)
{
    json_.object([&] {
        begin("C", fmt::format("{} pool", event.device), pid, event.time_ns);
        json_.key("args").object([&] {
            for (const char *figure : {"total", "free", "overflow"})
                json_.field(figure, to_number(event.field(figure)));
        });
    });
}

} // namespace dca
