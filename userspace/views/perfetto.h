// SPDX-License-Identifier: GPL-2.0
// A trace as a timeline, in the Trace Event JSON that ui.perfetto.dev opens.
#pragma once

#include "model/trace_spans.h"
#include "util/json_writer.h"
#include "util/text.h"

#include <unordered_set>

namespace dca {

/// Each process has a track for each QP's events, slices for its requests and pages, and counters
/// for its pools. Nothing is held back, so memory does not grow with the trace.
class PerfettoWriter {
public:
    explicit PerfettoWriter(JsonWriter::Sink sink);
    PerfettoWriter(const PerfettoWriter &) = delete;
    PerfettoWriter &operator=(const PerfettoWriter &) = delete;

    /// `span` is the one that the event ends.
    void add(const TraceEvent &event, const std::optional<Span> &span);
    void add(const TraceLoss &loss);
    void finish();

private:
    struct Track {
        Pid pid;
        uint32_t id;
    };

    Track track_of(const TraceEvent &event);
    bool needs_name(Pid pid, uint32_t id);
    void add_name(const char *what, Pid pid, uint32_t id, std::string_view name);
    void begin(const char *phase, std::string_view name, Pid pid, uint64_t time_ns);
    void add_span(const TraceEvent &event, const Span &span, const Track &track);
    void add_pool_counters(const TraceEvent &event, Pid pid);

    JsonWriter json_;
    std::string args_; ///< the current event's fields, which its slice repeats
    JsonWriter args_writer_{[this](std::string_view line) { args_ = trim(line); }};
    std::vector<std::string> devices_;
    std::unordered_set<uint64_t> named_; ///< PID, then track
    uint64_t spans_ = 0;
    uint64_t last_ns_ = 0;
};

} // namespace dca
