// SPDX-License-Identifier: GPL-2.0
#include "model/trace_spans.h"

#include "util/text.h"

namespace dca {
namespace {

constexpr uint64_t send_signalled = 0x2; // IB_SEND_SIGNALED
/// No ring holds more, so a completion's request is never further in.
constexpr size_t max_depth = 16384;

/// The reader has checked each field that an event of this kind must have.
uint64_t number(const TraceEvent &event, std::string_view field)
{
    return to_number(event.field(field)).value_or(0);
}

/// Traces that were joined, or taken with a per-CPU clock, can run backwards.
std::optional<Span> span(Span::Kind kind, uint64_t start_ns, uint64_t end_ns)
{
    return start_ns <= end_ns ? std::optional(Span{kind, start_ns, end_ns}) : std::nullopt;
}

} // namespace

SpanMatcher::Key SpanMatcher::key_of(const TraceEvent &event, uint64_t item)
{
    const std::string_view ring = event.field("ring");
    const uint64_t which = ring == "RQ" ? 1 : ring == "SRQ" ? 2 : ring == "CQ" ? 3 : 0;
    return {std::hash<std::string_view>()(event.device), number(event, "qpn") << 2 | which, item};
}

void SpanMatcher::forget()
{
    pages_.clear();
    requests_.clear();
}

void SpanMatcher::make_room()
{
    const size_t held = pages_.size() + requests_.size();
    if (held < capacity_)
        return;
    overflowed_ += held;
    forget();
}

std::optional<Span> SpanMatcher::add(const TraceEvent &event)
{
    switch (event.kind) {
    case EventKind::attach:
        make_room();
        pages_[key_of(event, number(event, "page"))] = event.time_ns;
        break;
    case EventKind::detach:
        return detach(event);
    case EventKind::send_request:
        post(event);
        break;
    case EventKind::completion:
        return complete(event);
    case EventKind::qp_state:
        if (event.field("new") == "RESET" || event.field("new") == "INIT")
            requests_.erase(requests_.lower_bound(key_of(event, 0)),
                            requests_.upper_bound(key_of(event, UINT64_MAX)));
        break;
    default:
        break;
    }
    return std::nullopt;
}

std::optional<Span> SpanMatcher::detach(const TraceEvent &event)
{
    const auto page = pages_.extract(key_of(event, number(event, "page")));
    return page ? span(Span::Kind::residence, page.mapped(), event.time_ns) : std::nullopt;
}

void SpanMatcher::post(const TraceEvent &event)
{
    make_room();
    const Key key = key_of(event, ++posted_);
    const Request request{event.time_ns, number(event, "wr_id"),
                          (number(event, "flags") & send_signalled) != 0};
    const auto added = requests_.emplace(key, request).first;

    // Unsignalled requests may share a signalled one's wr_id, and must not be taken for it. They
    // are kept until one follows, since a QP can also signal everything without the flag.
    while (request.signalled && added != requests_.begin()) {
        const auto earlier = std::prev(added);
        if (earlier->first.device != key.device || earlier->first.ring != key.ring ||
            earlier->second.signalled)
            break;
        requests_.erase(earlier);
    }
}

std::optional<Span> SpanMatcher::complete(const TraceEvent &event)
{
    if (event.field("opcode").starts_with("RECV"))
        return std::nullopt;

    Key key = key_of(event, 0);
    const auto first = requests_.lower_bound(key);
    key.item = UINT64_MAX;
    const uint64_t wr_id = number(event, "wr_id");
    size_t depth = 0;
    for (auto at = first; at != requests_.end() && at->first < key; ++at) {
        if (at->second.wr_id == wr_id) {
            const uint64_t start_ns = at->second.time_ns;
            requests_.erase(first, std::next(at)); // A QP completes in order.
            return span(Span::Kind::request, start_ns, event.time_ns);
        }
        if (++depth > max_depth) {
            requests_.erase(first, at);
            break;
        }
    }
    return std::nullopt;
}

} // namespace dca
