// SPDX-License-Identifier: GPL-2.0
// What a program can see of one step, in terms that are the same on every device.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "memory.h"

namespace differential {

/// Holds only what ibv_poll_cq(3) defines for its kind: of an error, the id and the status.
struct Completion {
    uint64_t id = 0;
    ibv_wc_status status = IBV_WC_SUCCESS;
    ibv_wc_opcode opcode{};
    uint32_t byte_len = 0;
    unsigned flags = 0;
    uint32_t immediate = 0; ///< or the Key that was invalidated
    int source = 0;         ///< a datagram's QP
    uint8_t sl = 0;
    /// A datagram's, less what names the device or the packet: addresses, IP ID and checksum.
    std::array<uint8_t, sizeof(ibv_grh)> header{};

    bool operator==(const Completion &) const = default;
};

/// The number of the QP that TryModify works on.
inline constexpr int kSpareQp = 2;

struct Event {
    ibv_event_type type{};
    int object = 0; ///< the number of the QP or CQ

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the generated "!= 0" for a pointer
    auto operator<=>(const Event &) const = default;
};

struct Value {
    std::string_view name;
    int64_t number = 0;

    bool operator==(const Value &) const = default;
};

/// Completions keep their order within a work queue. Between queues they have none.
struct QpOutcome {
    ibv_qp_state state = IBV_QPS_UNKNOWN;
    std::vector<Completion> sends;
    std::vector<Completion> receives;

    bool operator==(const QpOutcome &) const = default;
};

struct Outcome {
    int error = 0;             ///< of the step's call
    std::vector<Value> values; ///< whatever else it returned, or a query then showed
    std::array<QpOutcome, 2> qps;
    std::vector<Event> events;    ///< sorted
    std::array<int, 2> wakeups{}; ///< completion events of each CQ

    bool operator==(const Outcome &) const = default;
};

std::string describe(const Outcome &outcome);

} // namespace differential
