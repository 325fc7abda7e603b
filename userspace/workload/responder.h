// SPDX-License-Identifier: GPL-2.0
// The receiving end: keeps receives posted, and verifies all that arrives.
#pragma once

#include <cstdint>
#include <vector>

#include "workload/endpoint.h"
#include "workload/payload.h"
#include "workload/peer.h"
#include "workload/receive_plan.h"

namespace dca::workload {

class Responder final : public Peer {
public:
    Responder(Endpoint &endpoint, Duration timeout);
    /// The QPs go before the regions in which their receives are posted.
    ~Responder() override { endpoint_.destroy_qps(); }

    /// Call it for each QP in turn, once that is connected.
    void post_receives(uint32_t qp);

    [[nodiscard]] Targets targets() const override;
    uint64_t check(std::span<const Transfer> transfers) override;

    /// Collects the receives of a QP in error, checking that each is flushed once and in order.
    /// Returns their number.
    uint32_t collect_flushed(uint32_t qp);

private:
    struct QpState {
        uint32_t consumed = 0; ///< receives
        uint32_t next =
            0; ///< the number after the latest message's; ahead of consumed after a loss
    };

    void post(uint32_t qp, uint32_t number);
    void await_send(const Transfer &transfer, Clock::time_point deadline);
    void accept(const ibv_wc &completion);
    void check_atomic(const Transfer &transfer);
    [[nodiscard]] uint64_t &word(uint32_t slot) const;

    Endpoint &endpoint_;
    const Shape &shape_;
    Duration timeout_;
    Payload payload_;
    ReceivePlan plan_;
    verbs::Region text_;
    verbs::Region slots_;
    verbs::Region words_;
    verbs::Region inbox_;
    std::vector<QpState> qps_;
    uint64_t arrived_ = 0;
};

} // namespace dca::workload
