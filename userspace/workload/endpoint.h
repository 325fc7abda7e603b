// SPDX-License-Identifier: GPL-2.0
// One process's QPs on one device, with their PD, CQs and SRQ.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "workload/spec.h"
#include "workload/verbs/device.h"
#include "workload/verbs/qp.h"
#include "workload/verbs/region.h"

namespace dca::workload {

/// How the QPs reach their peers.
struct Route {
    verbs::Address local;
    verbs::Address remote;
    ibv_mtu mtu = IBV_MTU_1024;
    uint8_t read_depth = 1;
};

/// The route from a device to itself.
Route loopback_route(ibv_context *context, std::optional<uint8_t> gid_index);

class Endpoint {
public:
    enum class Queue { send, receive };

    Endpoint(ibv_context *context, const Shape &shape, const Route &route);

    /// Creates the next QP. Its index is the number of those before it.
    ibv_qp *add_qp();
    void connect(uint32_t index, uint32_t peer_qpn);
    void destroy_qps() { qps_.clear(); }

    [[nodiscard]] verbs::Region register_buffers(size_t bytes, unsigned access) const;

    [[nodiscard]] const Shape &shape() const { return shape_; }
    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(qps_.size()); }
    [[nodiscard]] ibv_pd *pd() const { return pd_.get(); }
    [[nodiscard]] ibv_srq *srq() const { return srq_.get(); }
    [[nodiscard]] ibv_ah *ah() const { return ah_.get(); }
    [[nodiscard]] ibv_qp *qp(uint32_t index) const { return qps_.at(index).get(); }
    [[nodiscard]] uint32_t peer_qpn(uint32_t index) const { return peer_qpns_.at(index); }
    [[nodiscard]] uint32_t index_of(uint32_t qpn) const;

    /// Some completions, or none if none came in time. They last until the queue's next poll.
    std::span<const ibv_wc> poll(Queue queue, Duration patience);
    /// Sleeps, but throws as soon as the device reports a fault.
    void idle(Duration time) { await_event(time); }

private:
    struct CompletionQueue {
        verbs::Cq cq;
        std::vector<ibv_wc> batch;

        std::span<const ibv_wc> take(ibv_cq *from);
    };

    CompletionQueue create_cq(uint32_t entries);
    ibv_cq *next_receive_cq();
    std::span<const ibv_wc> take(Queue queue);
    bool await_event(Duration time);
    void note_event(ibv_cq *cq);
    void read_async_event();

    ibv_context *context_;
    Shape shape_;
    Route route_;
    verbs::Pd pd_;
    verbs::Channel channel_;
    CompletionQueue sends_;
    CompletionQueue receives_;
    std::vector<verbs::Cq> own_cqs_;  ///< always armed
    std::vector<ibv_cq *> announced_; ///< those of them that may hold completions
    verbs::Srq srq_;
    verbs::Ah ah_;
    std::vector<verbs::Qp> qps_;
    std::vector<uint32_t> peer_qpns_;
    std::vector<std::pair<uint32_t, uint32_t>> by_number_; ///< QPN and index, sorted when complete
};

/// Reads and acknowledges the event that is waiting. Returns its CQ.
ibv_cq *take_cq_event(ibv_comp_channel *channel);

/// Throws unless the request succeeded.
void expect_success(const ibv_wc &completion, std::string_view request);
/// Throws unless the request was flushed.
void expect_flushed(const ibv_wc &completion);

} // namespace dca::workload
