// SPDX-License-Identifier: GPL-2.0
// Trace text, through the reader to the listing, the summary and the timeline.
#include "tool_checks.h"

#include "sources/trace_reader.h"
#include "views/perfetto.h"
#include "views/trace.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    using namespace dca;
    LineReader lines("input", fuzz::as_text(data, size));
    TraceReader reader(lines);
    SpanMatcher spans(8);
    TraceSummary summary;
    JsonWriter json(fuzz::check_json);
    std::string timeline_text;
    PerfettoWriter timeline([&](std::string_view part) { timeline_text += part; });

    fuzz::accepts([&] {
        while (const std::optional<TraceReader::Item> item = reader.next()) {
            if (const auto *loss = std::get_if<TraceLoss>(&*item)) {
                summary.add(*loss);
                timeline.add(*loss);
            } else if (const auto *event = std::get_if<const TraceEvent *>(&*item)) {
                const std::optional<Span> span = spans.add(**event);
                summary.add(**event, span);
                timeline.add(**event, span);
                write_event(json, **event);
                fuzz::check_text(format_event(**event));
            }
        }
    });
    summary.write(json);
    timeline.finish();
    fuzz::check_json(timeline_text);
    return 0;
}
