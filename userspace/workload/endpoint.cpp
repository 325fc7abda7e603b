// SPDX-License-Identifier: GPL-2.0
#include "workload/endpoint.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "util/error.h"
#include "workload/limits.h"
#include "workload/payload.h"
#include "workload/verbs/objects.h"

namespace dca::workload {
namespace {

constexpr size_t batch_size = 64;
// Empty polls before going to sleep on the completion channel.
constexpr int spins = 256;
constexpr uint32_t slots_per_memory_check = 32768;
constexpr uint32_t psn_mask = 0xffffff;

// Both ends can work out a QP's first PSN.
uint32_t first_psn(const Shape &shape, uint32_t qpn)
{
    return static_cast<uint32_t>(hash(shape.seed, qpn)) & psn_mask;
}

void arm(ibv_cq *cq)
{
    verbs::check(ibv_req_notify_cq(cq, 0), "cannot arm a CQ");
}

} // namespace

Route loopback_route(ibv_context *context, std::optional<uint8_t> gid_index)
{
    const ibv_port_attr port = verbs::query_port(context);
    if (port.state != IBV_PORT_ACTIVE) {
        throw Error(fmt::format("the port of {} is down", ibv_get_device_name(context->device)),
                    "Bring its netdev up.");
    }
    const auto address =
        gid_index ? verbs::address_at(context, *gid_index) : verbs::find_address(context);
    return {.local = address, .remote = address, .mtu = port.active_mtu};
}

Endpoint::Endpoint(ibv_context *context, const Shape &shape, const Route &route)
    : context_(context), shape_(shape), route_(route)
{
    check_device_limits(context, shape, route.mtu);
    check_free_memory(size_t{shape.window} * shape.max_size);
    pd_ = verbs::alloc_pd(context);
    channel_ = verbs::create_channel(context);
    sends_ = create_cq(shape.window);
    // A flush completes all of a QP's receives at once.
    receives_ = create_cq(shape.window + shape.receives);
    if (shape.srq)
        srq_ = verbs::create_srq(pd(), shape.depth);
    if (shape.datagram)
        ah_ = verbs::create_ah(pd(), verbs::path_between(route.local, route.remote));
    // A server's threads share the context, and only one of them gets each event.
    verbs::check(fcntl(context->async_fd, F_SETFL, O_NONBLOCK), "cannot watch the device's events");
    qps_.reserve(shape.qps);
    peer_qpns_.reserve(shape.qps);
    by_number_.reserve(shape.qps);
}

Endpoint::CompletionQueue Endpoint::create_cq(uint32_t entries)
{
    return {.cq = verbs::create_cq(context_, static_cast<int>(entries), channel_.get()),
            .batch = std::vector<ibv_wc>(batch_size)};
}

verbs::Region Endpoint::register_buffers(size_t bytes, unsigned access) const
{
    check_free_memory(bytes);
    return workload::register_buffers(pd(), bytes,
                                      access | (shape_.on_demand ? IBV_ACCESS_ON_DEMAND : 0));
}

ibv_cq *Endpoint::next_receive_cq()
{
    if (shape_.own_cq == 0)
        return receives_.cq.get();
    const auto entries = static_cast<int>(shape_.own_cq);
    ibv_cq *cq = own_cqs_.emplace_back(verbs::create_cq(context_, entries, channel_.get())).get();
    arm(cq);
    return cq;
}

ibv_qp *Endpoint::add_qp()
{
    const uint32_t index = size();
    if (index % std::max(slots_per_memory_check / shape_.depth, 1U) == 0)
        check_free_memory(0);
    try {
        qps_.push_back(verbs::create_qp(pd(), {.type = shape_.datagram ? IBV_QPT_UD : IBV_QPT_RC,
                                               .send_cq = sends_.cq.get(),
                                               .recv_cq = next_receive_cq(),
                                               .srq = srq(),
                                               .send_depth = shape_.depth,
                                               .recv_depth = shape_.depth,
                                               .signal_all = true}));
    } catch (const std::system_error &error) {
        explain_qp_failure(error, index, shape_);
    }
    peer_qpns_.push_back(0);
    by_number_.emplace_back(qp(index)->qp_num, index);
    if (size() == shape_.qps)
        std::ranges::sort(by_number_);
    return qp(index);
}

void Endpoint::connect(uint32_t index, uint32_t peer_qpn)
{
    peer_qpns_.at(index) = peer_qpn;
    verbs::connect(qp(index), {.local = route_.local,
                               .remote = route_.remote,
                               .remote_qpn = peer_qpn,
                               .send_psn = first_psn(shape_, qp(index)->qp_num),
                               .recv_psn = first_psn(shape_, peer_qpn),
                               .mtu = route_.mtu,
                               .timeout = shape_.ack_timeout,
                               .read_depth = route_.read_depth});
}

uint32_t Endpoint::index_of(uint32_t qpn) const
{
    const auto found = std::ranges::lower_bound(by_number_, std::pair{qpn, 0U});
    if (found == by_number_.end() || found->first != qpn)
        throw Corruption(fmt::format("a completion names QP {}, which is not one of ours", qpn));
    return found->second;
}

std::span<const ibv_wc> Endpoint::CompletionQueue::take(ibv_cq *from)
{
    const int count = ibv_poll_cq(from, static_cast<int>(batch.size()), batch.data());
    if (count < 0)
        throw Error("cannot poll a CQ");
    return std::span(batch).first(static_cast<size_t>(count));
}

std::span<const ibv_wc> Endpoint::take(Queue queue)
{
    if (queue == Queue::send)
        return sends_.take(sends_.cq.get());
    if (own_cqs_.empty())
        return receives_.take(receives_.cq.get());

    while (!announced_.empty() || await_event(Duration::zero())) {
        if (announced_.empty())
            continue;
        if (const auto found = receives_.take(announced_.back()); !found.empty())
            return found;
        announced_.pop_back();
    }
    return {};
}

std::span<const ibv_wc> Endpoint::poll(Queue queue, Duration patience)
{
    for (int spin = 0; spin < spins; ++spin)
        if (const auto found = take(queue); !found.empty())
            return found;
    const auto deadline = Clock::now() + patience;
    for (;;) {
        arm((queue == Queue::send ? sends_ : receives_).cq.get());
        const auto found = take(queue);
        const Duration left = deadline - Clock::now();
        if (!found.empty() || left <= Duration::zero())
            return found;
        idle(left);
    }
}

bool Endpoint::await_event(Duration time)
{
    std::array<pollfd, 2> watched{{{.fd = context_->async_fd, .events = POLLIN, .revents = 0},
                                   {.fd = channel_->fd, .events = POLLIN, .revents = 0}}};
    const timespec limit{.tv_sec = time / std::chrono::seconds(1),
                         .tv_nsec = (time % std::chrono::seconds(1)).count()};
    if (ppoll(watched.data(), watched.size(), &limit, nullptr) <= 0)
        return false;
    if (watched[0].revents != 0)
        read_async_event();
    if (watched[1].revents != 0)
        note_event(take_cq_event(channel_.get()));
    return true;
}

void Endpoint::note_event(ibv_cq *cq)
{
    if (cq == sends_.cq.get() || cq == receives_.cq.get())
        return;
    arm(cq);
    announced_.push_back(cq);
}

// A QP's failure also shows in a completion, which says more.
void Endpoint::read_async_event()
{
    ibv_async_event event{};
    if (ibv_get_async_event(context_, &event) != 0) {
        verbs::check(errno == EAGAIN ? 0 : errno, "the device has gone");
        return;
    }
    ibv_ack_async_event(&event);
    if (event.event_type == IBV_EVENT_DEVICE_FATAL)
        throw Error("the device has gone");
    if (event.event_type == IBV_EVENT_CQ_ERR)
        throw Error("the device reports a CQ overrun");
}

ibv_cq *take_cq_event(ibv_comp_channel *channel)
{
    ibv_cq *cq = nullptr;
    void *unused = nullptr;
    verbs::check(ibv_get_cq_event(channel, &cq, &unused), "the device has gone");
    ibv_ack_cq_events(cq, 1);
    return cq;
}

void expect_success(const ibv_wc &completion, std::string_view request)
{
    if (completion.status != IBV_WC_SUCCESS) {
        throw Error(fmt::format("a {} on QP {} failed: {}", request, completion.qp_num,
                                ibv_wc_status_str(completion.status)));
    }
}

void expect_flushed(const ibv_wc &completion)
{
    if (completion.status != IBV_WC_WR_FLUSH_ERR) {
        throw Corruption(fmt::format("a request on QP {} should be flushed, and its status is: {}",
                                     completion.qp_num, ibv_wc_status_str(completion.status)));
    }
}

} // namespace dca::workload
