// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "model/model.h"

#include <array>
#include <span>

namespace dca {

/// The events that the tool makes something of, beyond listing them.
enum class EventKind { other, flush, attach, detach, pool, qp_state, send_request, completion };

/// One line of a trace. Its text belongs to the reader, and lasts until the next is read.
class TraceEvent {
public:
    struct Field {
        std::string_view name;
        std::string_view value;
    };

    std::string_view task;
    Pid tid = 0;
    std::optional<Pid> tgid;
    std::optional<uint32_t> cpu;
    uint64_t time_ns = 0;

    std::string_view name;
    std::string_view text; ///< what follows the name
    EventKind kind = EventKind::other;

    std::string_view device;  ///< empty if unknown
    std::optional<Pid> owner; ///< whose QP or pool it is; the task may be any
    std::optional<uint32_t> qpn;

    /// The owner, or else the process that was running.
    [[nodiscard]] Pid process() const { return owner.value_or(tgid.value_or(tid)); }

    /// The name=value pairs of the text, other than dev and owner.
    [[nodiscard]] std::span<const Field> fields() const { return {fields_.data(), field_count_}; }
    /// Empty if there is no such field.
    [[nodiscard]] std::string_view field(std::string_view wanted) const
    {
        for (const Field &candidate : fields()) {
            if (candidate.name == wanted)
                return candidate.value;
        }
        return {};
    }

    void clear_fields() { field_count_ = 0; }
    /// Fields beyond any that an event has today stay in the text alone.
    void add_field(Field added)
    {
        if (field_count_ < fields_.size())
            fields_[field_count_++] = added;
    }

private:
    std::array<Field, 24> fields_;
    size_t field_count_ = 0;
};

/// A gap in a trace.
struct TraceLoss {
    std::optional<uint32_t> cpu;
    Figure events;
};

/// What to keep of a trace; an empty member keeps everything.
struct TraceFilter {
    std::string device;
    std::optional<Pid> pid;
    std::vector<uint32_t> qpns;
    std::vector<std::string> events; ///< shell patterns, with or without the driver's prefix

    [[nodiscard]] bool wants_event(std::string_view name) const;
    /// An event that names no device is kept whichever device is wanted.
    [[nodiscard]] bool wants(const TraceEvent &event) const;
};

/// Whether `name` is that of an rdma_dca event, or of an hns flush.
bool is_dca_event(std::string_view name);

/// Whether the shell `pattern` matches the event's name, with or without its driver's prefix.
bool event_matches(const std::string &pattern, std::string_view name);

} // namespace dca
