// SPDX-License-Identifier: GPL-2.0
#include "sources/trace_reader.h"

#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace dca {
namespace {

constexpr size_t npos = std::string_view::npos;
/// A line's head is far shorter, and the bound keeps the search for it linear.
constexpr size_t max_head = 200;

/// What the tool needs of an event, and so what a line must have.
struct Shape {
    std::string_view name;
    EventKind kind;
    std::array<std::string_view, 3> numbers;
    std::array<std::string_view, 2> words;
};

constexpr std::array<Shape, 8> shapes{{
    {"dca_sq_wqe", EventKind::send_request, {"qpn", "wr_id", "flags"}, {"opcode"}},
    {"dca_cqe", EventKind::completion, {"qpn", "wr_id"}, {"opcode", "status"}},
    {"dca_attach", EventKind::attach, {"qpn", "page", "ns"}, {"ring"}},
    {"dca_detach", EventKind::detach, {"qpn", "page"}, {"ring"}},
    {"dca_pool_grow", EventKind::pool, {"total", "free", "overflow"}, {}},
    {"dca_pool_shrink", EventKind::pool, {"total", "free", "overflow"}, {}},
    {"dca_pool_overflow", EventKind::pool, {"total", "free", "overflow"}, {}},
    {"dca_qp_state", EventKind::qp_state, {"qpn"}, {"new"}},
}};

/// Removes the digits at the end of `text` and returns them.
std::string_view take_last_digits(std::string_view &text)
{
    size_t start = text.size();
    while (start > 0 && is_digit(text[start - 1]))
        start--;
    const std::string_view digits = text.substr(start);
    text.remove_suffix(digits.size());
    return digits;
}

std::optional<uint32_t> to_u32(std::string_view text)
{
    const std::optional<uint64_t> value = to_number(text);
    return value && *value <= UINT32_MAX ? std::optional(static_cast<uint32_t>(*value))
                                         : std::nullopt;
}

struct Timestamp {
    std::string_view seconds;
    std::string_view fraction; ///< empty for a clock that only counts
    bool microseconds = false; ///< The latency format has them in place of seconds.

    [[nodiscard]] std::optional<uint64_t> nanoseconds() const
    {
        if (const Figure count = microseconds ? to_number(seconds) : std::nullopt)
            return *count < UINT64_MAX / 1000 ? Figure(*count * 1000) : std::nullopt;
        const std::optional<uint32_t> whole = to_u32(seconds);
        if (!whole || fraction.empty())
            return std::nullopt;
        uint64_t time = *whole;
        for (size_t i = 0; i < 9; i++)
            time = time * 10 + (i < fraction.size() ? static_cast<uint64_t>(fraction[i] - '0') : 0);
        return time;
    }
};

Timestamp take_timestamp(std::string_view &head)
{
    // "1234us+", where the last character marks a delay.
    if (head.size() > 3 && !is_digit(head.back()) && head.substr(head.size() - 3, 2) == "us") {
        head.remove_suffix(3);
        return {take_last_digits(head), {}, true};
    }
    const std::string_view digits = take_last_digits(head);
    if (!head.ends_with('.'))
        return {digits, {}};
    head.remove_suffix(1);
    return {take_last_digits(head), digits};
}

/// Takes "[cpu] flags", "[cpu]" or the latency format's "3d..1" from the end of `head`.
bool take_cpu(std::string_view &head, TraceEvent &event)
{
    const size_t last_word = head.find_last_of(" \t") + 1;
    const std::string_view word = head.substr(last_word);
    if (!word.ends_with(']')) {
        head = trim(head.substr(0, last_word));
        if (!head.ends_with(']')) {
            event.cpu = to_u32(word.substr(0, word.find_first_not_of("0123456789")));
            return event.cpu.has_value();
        }
    }

    head.remove_suffix(1);
    event.cpu = to_u32(take_last_digits(head));
    if (!event.cpu || !head.ends_with('['))
        return false;
    head = trim(head.substr(0, head.size() - 1));
    return true;
}

/// "task-tid (tgid) [cpu] flags", read from the right, since a task's name may hold anything.
bool parse_head(std::string_view head, TraceEvent &event)
{
    if (!take_cpu(head, event))
        return false;

    event.tgid.reset();
    if (const size_t open = head.ends_with(')') ? head.rfind('(') : npos; open != npos) {
        event.tgid = to_u32(trim(head.substr(open + 1, head.size() - open - 2)));
        head = trim(head.substr(0, open));
    }

    const std::optional<uint32_t> tid = to_u32(take_last_digits(head));
    if (!tid || head.empty() || (head.back() != '-' && !is_blank(head.back())))
        return false;
    event.tid = *tid;
    event.task = trim(head.substr(0, head.size() - 1));
    // trace-cmd puts "instance: " before a task that it pads to 16 columns.
    if (const size_t colon = event.task.find(": "); event.task.size() > 16 && colon != npos)
        event.task = trim(event.task.substr(colon + 1));
    return true;
}

/// "event: text", where perf writes "system:event: text".
void parse_name(std::string_view rest, TraceEvent &event)
{
    std::string_view name = take_word(rest);
    if (name.ends_with(':'))
        name.remove_suffix(1);
    event.name = name.substr(name.find(':') + 1);
    event.text = trim(rest);
}

/// The kernel's "CPU:1 [LOST 12 EVENTS]" or trace-cmd's "CPU:1 [12 EVENTS DROPPED]".
std::optional<TraceLoss> parse_loss(std::string_view line)
{
    const size_t start = line.find("CPU:");
    if (start == npos || (!line.ends_with("EVENTS]") && !line.ends_with("DROPPED]")))
        return std::nullopt;

    line.remove_prefix(start + 4);
    TraceLoss loss{.cpu = to_u32(take_word(line))};
    while (!line.empty() && !loss.events) {
        const std::string_view word = take_word(line);
        loss.events = to_number(word.substr(word.find('[') + 1));
    }
    return loss;
}

/// "# entries-in-buffer/entries-written: 10/250" tells of events that were overwritten.
std::optional<TraceLoss> parse_overwritten(std::string_view line)
{
    constexpr std::string_view label = "entries-in-buffer/entries-written:";
    const size_t start = line.find(label);
    if (start == npos)
        return std::nullopt;

    line.remove_prefix(start + label.size());
    const std::vector<std::string_view> counts = split(take_word(line), '/');
    const Figure kept = to_number(counts.front());
    const Figure written = to_number(counts.back());
    if (!kept || !written || *written <= *kept)
        return std::nullopt;
    return TraceLoss{.events = *written - *kept};
}

bool is_qp_event(std::string_view event)
{
    return event.starts_with("QP_") || event.starts_with("PATH_MIG") || event == "COMM_EST" ||
           event == "SQ_DRAINED";
}

} // namespace

std::optional<TraceReader::Item> TraceReader::next()
{
    for (;;) {
        std::optional<std::string_view> line;
        try {
            line = lines_.next();
        } catch (const BinaryLine &) {
            // One such line is damage. Several before any event are another kind of file.
            if (!saw_trace_ && std::exchange(saw_binary_, true))
                throw;
            saw_other_ = true;
            return BadLine{lines_.locate("the line has a NUL byte in it")};
        }
        if (!line)
            break;
        try {
            if (std::optional<Item> item = parse(*line))
                return item;
        } catch (const ParseError &error) {
            saw_trace_ = true;
            return BadLine{error.what()};
        }
    }
    if (saw_other_ && !saw_trace_)
        throw ParseError(
            lines_.name() + " is not a trace: none of its lines is an event",
            "Give the text of tracefs's trace or trace_pipe, or of 'trace-cmd report'.");
    return std::nullopt;
}

std::optional<TraceReader::Item> TraceReader::parse(std::string_view line)
{
    // The head ends at the first "<time>:" that has a task and a CPU before it.
    bool headless = false;
    for (size_t colon = line.find(':'); colon < max_head; colon = line.find(':', colon + 1)) {
        std::string_view head = line.substr(0, colon);
        const Timestamp timestamp = take_timestamp(head);
        if (timestamp.seconds.empty())
            continue;
        parse_name(line.substr(colon + 1), event_);
        if (head.empty() || !is_blank(head.back()) || !parse_head(trim(head), event_)) {
            headless = headless || is_dca_event(event_.name);
            continue;
        }

        saw_trace_ = true;
        if (!is_dca_event(event_.name))
            return std::nullopt;
        const std::optional<uint64_t> time = timestamp.nanoseconds();
        if (!time)
            lines_.fail(
                "the time is not in seconds; record with the trace clock 'mono' or 'local'");
        event_.time_ns = *time;
        parse_fields();
        attribute();
        return &event_;
    }

    if (headless)
        lines_.fail("the event does not follow 'task-pid [cpu] seconds:'");
    return parse_other(line);
}

std::optional<TraceReader::Item> TraceReader::parse_other(std::string_view line)
{
    std::optional<TraceLoss> loss = parse_loss(line);
    if (!loss)
        loss = parse_overwritten(line);
    if (loss) {
        saw_trace_ = true;
        return *loss;
    }

    const std::string_view first = line.substr(0, line.find(':'));
    if (first.size() < line.size() && is_dca_event(first) && line.find_first_of("=.") != npos)
        lines_.fail("the event has no task and time; record with the trace option 'context-info'");
    const bool header = line.starts_with("# tracer:") || line.starts_with("cpus=");
    (header ? saw_trace_ : saw_other_) = true;
    return std::nullopt;
}

uint64_t TraceReader::require(std::string_view name, std::string_view value, uint64_t max) const
{
    const std::optional<uint64_t> number = to_number(value);
    if (value.empty())
        lines_.fail(fmt::format("{} has no {}", event_.name, name));
    if (!number || *number > max)
        lines_.fail(fmt::format("{} has '{}' for its {}", event_.name, clip(value, 40), name));
    return *number;
}

void TraceReader::parse_fields()
{
    event_.clear_fields();
    event_.device = {};
    event_.owner.reset();
    event_.qpn.reset();
    event_.kind = EventKind::other;
    if (event_.name.ends_with("_flush_cqe"))
        return parse_flush();

    for (std::string_view rest = event_.text; !rest.empty();) {
        const std::string_view word = take_word(rest);
        const auto *equals = std::ranges::find(word, '=');
        if (equals == word.end() && word.starts_with('(') && word.ends_with(')'))
            lines_.fail("the event's values are raw; record with the trace option 'fields' off");
        if (equals == word.end())
            continue;
        const TraceEvent::Field field{{word.begin(), equals}, {equals + 1, word.end()}};
        if (field.name == "dev")
            event_.device = field.value;
        else if (field.name == "owner")
            event_.owner = require(field.name, field.value, UINT32_MAX);
        else
            event_.add_field(field);
    }

    const std::string_view qpn =
        event_.field(is_qp_event(event_.field("event")) ? "object" : "qpn");
    if (!qpn.empty() && event_.field("ring") != "SRQ" && event_.field("ring") != "CQ")
        event_.qpn = require("qpn", qpn, max_qpn);

    const auto *shape = std::find_if(shapes.begin(), shapes.end(),
                                     [&](const Shape &s) { return s.name == event_.name; });
    if (shape == shapes.end())
        return;
    event_.kind = shape->kind;
    for (const std::string_view name : shape->numbers) {
        if (!name.empty())
            (void)require(name, event_.field(name));
    }
    for (const std::string_view name : shape->words) {
        if (!name.empty() && event_.field(name).empty())
            lines_.fail(fmt::format("{} has no {}", event_.name, name));
    }
}

/// "SQ 0x11 flush head 0x47."
void TraceReader::parse_flush()
{
    std::string_view rest = event_.text;
    const std::string_view ring = take_word(rest);
    const std::string_view qpn = take_word(rest);
    const bool worded = take_word(rest) == "flush" && take_word(rest) == "head";
    std::string_view head = take_word(rest);
    // Without its full stop, the head may have been cut short.
    if (!worded || !head.ends_with('.'))
        lines_.fail(fmt::format("{} does not read 'SQ 0x11 flush head 0x47.'", event_.name));
    head.remove_suffix(1);

    (void)require("head", head);
    event_.kind = EventKind::flush;
    event_.qpn = require("qpn", qpn, max_qpn);
    event_.add_field({"ring", ring});
    event_.add_field({"head", head});
}

void TraceReader::attribute()
{
    if (!event_.qpn)
        return;
    Sighting &last = sightings_[*event_.qpn % sightings_.size()];
    const bool same = last.qpn == event_.qpn;

    if (event_.kind == EventKind::flush) {
        if (same && !last.ambiguous && event_.name.starts_with("dca_")) {
            event_.device = last.device;
            event_.owner = last.owner;
        }
    } else if (event_.owner) {
        // The change to ERR comes just before the flush, and so settles whose that is.
        const bool failing = event_.kind == EventKind::qp_state && event_.field("new") == "ERR";
        last.ambiguous = same && !failing && (last.ambiguous || last.device != event_.device);
        last.qpn = event_.qpn;
        last.device = event_.device;
        last.owner = event_.owner;
    }
}

} // namespace dca
