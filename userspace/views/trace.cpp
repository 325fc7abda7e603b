// SPDX-License-Identifier: GPL-2.0
#include "views/trace.h"

#include "util/text.h"
#include "util/units.h"
#include "views/table.h"

#include <algorithm>
#include <limits>

namespace dca {
namespace {

/// The module has a score of events; a file that has more is not allowed to grow the table.
constexpr size_t max_event_names = 256;

struct Timing {
    std::string_view name;
    const Histogram *histogram;
};

Table timing_table(const Histogram &attach, const Histogram &residence, const Histogram &latency)
{
    TableOf<Timing> table(
        {{"attach", &attach}, {"residence", &residence}, {"post_to_completion", &latency}});
    table.add("name", "Time", Kind::text, &Timing::name);
    table.add("count", "Count", Kind::count,
              [](const Timing &row) { return row.histogram->count(); });
    for (const int percent : {50, 90, 99, 100}) {
        const std::string title = percent == 100 ? "max" : fmt::format("p{}", percent);
        table.add(title + "_ns", title, Kind::nanoseconds, [percent](const Timing &row) {
            const Histogram &times = *row.histogram;
            return times.count() == 0 ? Figure()
                   : percent == 100   ? times.max()
                                      : times.percentile(percent);
        });
    }
    return table;
}

void append_padded(std::string &line, uint64_t number, size_t width, char fill)
{
    const std::string digits = std::to_string(number);
    line.append(width - std::min(width, digits.size()), fill);
    line += digits;
}

/// Such text need not be converted and printed again.
bool is_json_number(std::string_view text)
{
    return !text.empty() && text.size() <= std::numeric_limits<uint64_t>::digits10 &&
           (text.size() == 1 || text.front() != '0') && std::ranges::all_of(text, is_digit);
}

void write_wr_id(JsonWriter &json, std::string_view text, WrIdBase base)
{
    const bool as_wanted = text.starts_with("0x") == (base == WrIdBase::hex);
    if (const Figure id = as_wanted ? Figure() : to_number(text))
        json.value(base == WrIdBase::hex ? fmt::format("{:#x}", *id) : std::to_string(*id));
    else
        json.value(text);
}

} // namespace

// Built by hand, since this line is most of the time that a long trace takes.
std::string format_event(const TraceEvent &event)
{
    const std::string task = printable(event.task);
    std::string line;
    line.reserve(80 + event.text.size());
    line.append(16 - std::min<size_t>(16, task.size()), ' ').append(task).append(1, '-');
    line += std::to_string(event.tid);
    line.resize(std::max<size_t>(line.size(), 24), ' ');
    line += " [";
    append_padded(line, event.cpu.value_or(0), 3, '0');
    line += "] ";
    append_padded(line, event.time_ns / 1'000'000'000, 5, ' ');
    line += '.';
    append_padded(line, event.time_ns / 1000 % 1'000'000, 6, '0');
    line.append(": ").append(printable(event.name)).append(": ");

    // The kernel prints a wr_id in hex, and the tool's text has it in decimal everywhere.
    const std::string_view wr_id = event.field("wr_id");
    if (const Figure number = to_number(wr_id)) {
        const auto at = static_cast<size_t>(wr_id.data() - event.text.data());
        append_printable(line, event.text.substr(0, at));
        line += std::to_string(*number);
        append_printable(line, event.text.substr(at + wr_id.size()));
    } else {
        append_printable(line, event.text);
    }
    line += '\n';
    return line;
}

std::string format_loss(const TraceLoss &loss)
{
    return fmt::format("CPU:{} [LOST {}EVENTS]\n", loss.cpu ? std::to_string(*loss.cpu) : "all",
                       loss.events ? fmt::format("{} ", *loss.events) : "");
}

void write_event_fields(JsonWriter &json, const TraceEvent &event, WrIdBase base)
{
    for (const TraceEvent::Field &field : event.fields()) {
        if (field.name == "qpn" && event.qpn)
            continue;
        json.escaped_key(field.name == "qpn"     ? "srqn"
                         : field.name == "event" ? "async_event"
                                                 : field.name);
        // This and a wr_id use all 64 bits, which most readers of JSON would round.
        const bool wide = field.name == "iova";
        if (field.name == "wr_id")
            write_wr_id(json, field.value, base);
        else if (!wide && is_json_number(field.value))
            json.literal(field.value);
        else if (const Figure number = wide ? Figure() : to_number(field.value))
            json.value(*number);
        else
            json.value(field.value);
    }
}

void write_event(JsonWriter &json, const TraceEvent &event)
{
    json.object([&] {
        json.field("time_ns", event.time_ns);
        json.field("event", event.name);
        json.field("cpu", event.cpu);
        json.field("task", event.task);
        json.field("tid", event.tid);
        json.field("device", unless_empty(event.device));
        json.field("pid", event.owner);
        json.field("qpn", event.qpn);
        write_event_fields(json, event, WrIdBase::hex);
    });
}

void write_loss(JsonWriter &json, const TraceLoss &loss)
{
    json.object([&] {
        json.field("event", "lost");
        json.field("cpu", loss.cpu);
        json.field("count", loss.events);
    });
}

void TraceSummary::add(const TraceEvent &event, const std::optional<Span> &span)
{
    events_++;
    first_ns_ = std::min(first_ns_, event.time_ns);
    last_ns_ = std::max(last_ns_, event.time_ns);
    if (const auto count = counts_.find(event.name); count != counts_.end())
        count->second++;
    else
        counts_[std::string(counts_.size() < max_event_names ? event.name : "others")]++;

    if (event.kind == EventKind::attach)
        attach_.add(to_number(event.field("ns")).value_or(0));
    if (span && span->kind == Span::Kind::residence)
        residence_.add(span->end_ns - span->start_ns);
    else if (span && event.field("status") == "SUCCESS")
        latency_.add(span->end_ns - span->start_ns);
}

void TraceSummary::add(const TraceLoss &loss)
{
    lost_ += loss.events.value_or(0);
    uncounted_gaps_ += loss.events ? 0 : 1;
}

std::string TraceSummary::describe_loss() const
{
    if (lost_ == 0 && uncounted_gaps_ == 0)
        return {};
    return fmt::format("the kernel lost {}{}", uncounted_gaps_ != 0 ? "at least " : "",
                       plural(lost_ + uncounted_gaps_, "event"));
}

void TraceSummary::print() const
{
    const std::string loss = describe_loss();
    dca::print("{} in {}; {}\n", plural(events_, "event"),
               format_duration(std::chrono::nanoseconds(duration_ns())),
               loss.empty() ? "none lost" : loss);
    if (events_ == 0)
        return;

    using Count = std::pair<std::string_view, uint64_t>;
    TableOf<Count> counts({counts_.begin(), counts_.end()});
    counts.add("event", "Event", Kind::text, &Count::first);
    counts.sort(counts.add("count", "Count", Kind::count, &Count::second), false);
    write_out("\n");
    counts.print();
    write_out("\n");
    timing_table(attach_, residence_, latency_).print();
}

void TraceSummary::write(JsonWriter &json) const
{
    json.object([&] {
        json.field("events", events_);
        json.field("duration_ns", duration_ns());
        json.field("lost_events", lost_);
        json.field("uncounted_gaps", uncounted_gaps_);
        json.key("counts").object([&] {
            for (const auto &[name, count] : counts_)
                json.escaped_key(name).value(count);
        });
        timing_table(attach_, residence_, latency_).write(json, "times");
    });
}

} // namespace dca
