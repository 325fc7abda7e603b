// SPDX-License-Identifier: GPL-2.0
// The part of Execution that collects what a step has brought about.
#include <netinet/ip.h>
#include <poll.h>

#include <algorithm>

#include "execution.h"

namespace differential {
namespace {

// Where rxe reports an invalidation.
constexpr unsigned kInvalidationFlags = IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK;

} // namespace

int Execution::number_of(uint32_t qpn) const
{
    return qpn == qpns_[0] ? 0 : qpn == qpns_[1] ? 1 : kSpareQp;
}

// Moves a datagram's header out of the arena, which must be the same on both devices. An address
// that is right becomes zero.
void Execution::take_header(const Receive &receive, Completion &completion) const
{
    const ibv_gid &gid = device_.addresses[setup_.ipv6].gid;
    const size_t address_length = setup_.ipv6 ? sizeof(gid) : sizeof(in_addr);
    auto &header = completion.header;
    size_t taken = 0;

    for (const Span &span : receive.buffers)
        for (uint32_t i = 0; i < span.length && taken < header.size(); ++i)
            std::swap(header[taken++], device_.arena()[span.offset + i]);

    for (size_t i = 1; i <= 2 * address_length; ++i)
        header[header.size() - i] ^= gid.raw[sizeof(gid) - 1 - (i - 1) % address_length];
    if (!setup_.ipv6)
        for (const size_t field : {offsetof(iphdr, id), offsetof(iphdr, check)})
            std::fill_n(&header[header.size() - sizeof(iphdr) + field], sizeof(uint16_t), 0);
}

void Execution::record(const ibv_wc &wc)
{
    const auto receive = std::ranges::find(receives_, wc.wr_id, &Receive::id);
    const bool is_receive = receive != receives_.end();
    QpOutcome &qp = outcome_.qps.at(number_of(wc.qp_num));
    Completion &completion = (is_receive ? qp.receives : qp.sends).emplace_back();

    completion.id = wc.wr_id;
    completion.status = wc.status;
    if (wc.status != IBV_WC_SUCCESS)
        return;

    completion.opcode = wc.opcode;
    completion.byte_len = wc.byte_len;
    completion.flags = wc.wc_flags;
    if (is_receive && wc.wc_flags & IBV_WC_WITH_IMM)
        completion.immediate = wc.imm_data;
    if (is_receive && wc.wc_flags & kInvalidationFlags)
        completion.immediate = wc.invalidated_rkey == keys_[kWindow2] ? kWindow2 : kKeyCount;
    if (is_receive && setup_.type == IBV_QPT_UD) {
        completion.source = number_of(wc.src_qp);
        completion.sl = wc.sl;
        take_header(*receive, completion);
    }
}

void Execution::poll_cqs()
{
    ibv_wc wc{};
    for (const verbs::Cq &cq : cqs_)
        while (cq && ibv_poll_cq(cq.get(), 1, &wc) == 1)
            record(wc);
}

void Execution::take_events()
{
    std::array<pollfd, 2> files = {
        {{device_.context->async_fd, POLLIN, 0}, {device_.channel->fd, POLLIN, 0}}};
    ibv_async_event event{};
    ibv_cq *cq = nullptr;
    void *context = nullptr;

    poll(files.data(), files.size(), 0);
    while (files[0].revents != 0 && ibv_get_async_event(device_.context.get(), &event) == 0) {
        int object = 0;
        if (event.event_type == IBV_EVENT_CQ_ERR)
            object = event.element.cq == cqs_[0].get() ? 0 : 1;
        else if (event.event_type < IBV_EVENT_DEVICE_FATAL ||
                 event.event_type == IBV_EVENT_QP_LAST_WQE_REACHED)
            object = number_of(event.element.qp->qp_num);
        outcome_.events.push_back({event.event_type, object});
        ibv_ack_async_event(&event);
    }
    std::ranges::sort(outcome_.events);

    while (files[1].revents != 0 && ibv_get_cq_event(device_.channel.get(), &cq, &context) == 0) {
        ++outcome_.wakeups[cq == cqs_[0].get() ? 0 : 1];
        ibv_ack_cq_events(cq, 1);
    }
}

void Execution::observe(Polling polling)
{
    if (polling == Polling::kAwait)
        yield_until("a send to complete", [&] {
            poll_cqs();
            return !outcome_.qps[0].sends.empty();
        });
    barrier_.wait();

    if (polling != Polling::kLeave)
        poll_cqs();
    take_events();
    for (int qp = 0; qp < 2; ++qp)
        if (qps_[qp])
            outcome_.qps[qp].state = verbs::query_state(qps_[qp].get());
}

} // namespace differential
