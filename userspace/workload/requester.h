// SPDX-License-Identifier: GPL-2.0
// The sending end: keeps a window of requests in flight, and has each one verified.
#pragma once

#include <cstdint>
#include <vector>

#include "util/histogram.h"
#include "workload/endpoint.h"
#include "workload/payload.h"
#include "workload/peer.h"
#include "workload/receive_plan.h"

namespace dca::workload {

/// Of the requests that have completed and passed their check.
struct Totals {
    uint64_t messages = 0;
    uint64_t bytes = 0;
    uint64_t lost = 0; ///< datagrams
    Histogram latency; ///< from post to completion, in nanoseconds
};

class Requester {
public:
    Requester(Endpoint &endpoint, Peer &peer, std::vector<Op> ops);

    /// Posts the next request on QP `from`, whose peer has the index `to`. Returns false if that
    /// has to wait for an earlier one.
    bool try_post(uint32_t from, uint32_t to);
    /// Waits for completions and has them checked. Returns false if none came in time.
    bool reap(Duration patience);
    /// With nothing in flight: puts a QP in error, and checks that a send posted to it is flushed.
    void flush(uint32_t qp, Duration timeout);

    [[nodiscard]] size_t in_flight() const { return slots_.size() - free_slots_.size(); }
    [[nodiscard]] const Totals &totals() const { return totals_; }

private:
    struct QpState {
        uint32_t sends = 0;
        uint32_t in_flight = 0;
    };

    struct Slot {
        Transfer transfer;
        uint32_t from = 0;
        Clock::time_point posted;
        bool in_flight = false;
    };

    [[nodiscard]] bool has_receive(const Transfer &transfer, const QpState &state) const;
    void hold_receive(const Transfer &transfer, bool held);
    void post(uint32_t from, const Transfer &transfer);
    void complete(const ibv_wc &completion, Clock::time_point now);
    void check_result(const Transfer &transfer);
    void release(const Transfer &transfer);

    Endpoint &endpoint_;
    const Shape &shape_;
    Peer &peer_;
    std::vector<Op> ops_;
    Targets targets_;
    Payload payload_;
    ReceivePlan plan_;
    size_t stride_;
    verbs::Region text_;
    verbs::Region results_; ///< a buffer for each slot, for what reads and atomics bring back
    std::vector<QpState> qps_;
    std::vector<Slot> slots_;
    std::vector<uint32_t> free_slots_;
    std::vector<bool> buffer_in_use_; ///< the peer's receive buffers, if they are shared
    std::vector<Transfer> completed_;
    uint64_t posted_ = 0;
    uint64_t sends_completed_ = 0;
    Totals totals_;
};

} // namespace dca::workload
