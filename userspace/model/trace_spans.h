// SPDX-License-Identifier: GPL-2.0
// Pairs the events that begin and end something: a page's stay in a ring, and a send request.
#pragma once

#include "model/trace_event.h"

#include <tuple>

namespace dca {

struct Span {
    enum class Kind { residence, request };

    Kind kind;
    uint64_t start_ns;
    uint64_t end_ns;
};

/// Holds at most `capacity` beginnings, and forgets them all when it would hold more.
class SpanMatcher {
public:
    explicit SpanMatcher(size_t capacity = 500'000) : capacity_(capacity) {}

    /// The span that `event` ends, if it ends one whose beginning was seen.
    std::optional<Span> add(const TraceEvent &event);
    /// After a gap in the trace, an end could be paired with an older beginning than its own.
    void forget();

    /// Beginnings that were forgotten for want of room.
    [[nodiscard]] uint64_t overflowed() const { return overflowed_; }

private:
    struct Key {
        size_t device; ///< a hash of its name
        uint64_t ring; ///< the QPN or SRQ number, and for a page which of its rings
        uint64_t item; ///< a page, or a request's place in the trace

        bool operator<(const Key &other) const
        {
            return std::tie(device, ring, item) < std::tie(other.device, other.ring, other.item);
        }
    };

    struct Request {
        uint64_t time_ns;
        uint64_t wr_id;
        bool signalled;
    };

    static Key key_of(const TraceEvent &event, uint64_t item);
    void make_room();
    void post(const TraceEvent &event);
    std::optional<Span> complete(const TraceEvent &event);
    std::optional<Span> detach(const TraceEvent &event);

    size_t capacity_;
    std::map<Key, uint64_t> pages_; ///< and when each attached
    std::map<Key, Request> requests_;
    uint64_t posted_ = 0;
    uint64_t overflowed_ = 0;
};

} // namespace dca
