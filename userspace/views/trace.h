// SPDX-License-Identifier: GPL-2.0
// A trace as text or JSON: event by event, and in summary.
#pragma once

#include "model/trace_spans.h"
#include "util/histogram.h"
#include "util/json_writer.h"

namespace dca {

/// A line that `trace --file` reads back.
std::string format_event(const TraceEvent &event);
std::string format_loss(const TraceLoss &loss);

void write_event(JsonWriter &json, const TraceEvent &event);
void write_loss(JsonWriter &json, const TraceLoss &loss);

/// What people read has a wr_id in decimal. Scripts get it as the kernel prints it.
enum class WrIdBase { decimal, hex };
/// The event's own fields, as members of the open object.
void write_event_fields(JsonWriter &json, const TraceEvent &event, WrIdBase base);

class TraceSummary {
public:
    /// `span` is the one that the event ends.
    void add(const TraceEvent &event, const std::optional<Span> &span);
    void add(const TraceLoss &loss);

    [[nodiscard]] uint64_t events() const { return events_; }
    /// "12 events were lost"; empty if none was.
    [[nodiscard]] std::string describe_loss() const;

    void print() const;
    void write(JsonWriter &json) const;

private:
    [[nodiscard]] uint64_t duration_ns() const { return events_ != 0 ? last_ns_ - first_ns_ : 0; }

    std::map<std::string, uint64_t, std::less<>> counts_;
    Histogram attach_, residence_, latency_;
    uint64_t events_ = 0;
    uint64_t first_ns_ = UINT64_MAX;
    uint64_t last_ns_ = 0;
    uint64_t lost_ = 0;
    uint64_t uncounted_gaps_ = 0;
};

} // namespace dca
