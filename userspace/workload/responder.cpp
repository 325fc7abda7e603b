// SPDX-License-Identifier: GPL-2.0
#include "workload/responder.h"

#include <endian.h>
#include <fmt/core.h>

#include <algorithm>

#include "workload/limits.h"

namespace dca::workload {
namespace {

// A datagram that takes longer no longer holds up the others.
constexpr Duration datagram_patience = std::chrono::seconds(1);

// Message numbers wrap.
bool before(uint32_t a, uint32_t b)
{
    return static_cast<int32_t>(a - b) < 0;
}

void expect_wr_id(const ibv_wc &completion, uint64_t wr_id)
{
    if (completion.wr_id != wr_id) {
        throw Corruption(fmt::format("QP {} completed receive {:#x} where {:#x} was due",
                                     completion.qp_num, completion.wr_id, wr_id));
    }
}

} // namespace

Responder::Responder(Endpoint &endpoint, Duration timeout)
    : endpoint_(endpoint), shape_(endpoint.shape()), timeout_(timeout), payload_(shape_),
      plan_(shape_),
      text_(endpoint.register_buffers(payload_.text().size(), IBV_ACCESS_REMOTE_READ)),
      slots_(endpoint.register_buffers(shape_.window * buffer_stride(shape_.max_size),
                                       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)),
      words_(endpoint.register_buffers(shape_.window * sizeof(uint64_t),
                                       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_ATOMIC)),
      inbox_(endpoint.register_buffers(plan_.area_bytes(), IBV_ACCESS_LOCAL_WRITE))
{
    std::ranges::copy(payload_.text(), text_.bytes().begin());
    for (uint32_t slot = 0; slot < shape_.window; ++slot)
        word(slot) = payload_.resting_word(slot);
    qps_.reserve(shape_.qps);
}

uint64_t &Responder::word(uint32_t slot) const
{
    return static_cast<uint64_t *>(words_.mr()->addr)[slot];
}

Targets Responder::targets() const
{
    return {.text = {text_.address(), text_.rkey()},
            .slots = {slots_.address(), slots_.rkey()},
            .words = {words_.address(), words_.rkey()}};
}

void Responder::post_receives(uint32_t qp)
{
    qps_.emplace_back();
    if (!shape_.srq || qp == 0)
        for (uint32_t number = 0; number < shape_.receives; ++number)
            post(qp, number);
}

void Responder::post(uint32_t qp, uint32_t number)
{
    const auto receive = plan_.at(qp, number);
    ibv_sge sge = inbox_.sge(receive.offset, plan_.header_bytes() + shape_.max_size);
    ibv_recv_wr request{.wr_id = receive.wr_id, .next = nullptr, .sg_list = &sge, .num_sge = 1};
    ibv_recv_wr *refused = nullptr;
    verbs::check(shape_.srq ? ibv_post_srq_recv(endpoint_.srq(), &request, &refused)
                            : ibv_post_recv(endpoint_.qp(qp), &request, &refused),
                 "cannot post a receive");
}

uint64_t Responder::check(std::span<const Transfer> transfers)
{
    const auto deadline = Clock::now() + (shape_.datagram ? datagram_patience : timeout_);
    for (const Transfer &transfer : transfers) {
        if (transfer.qp >= qps_.size() || transfer.slot >= shape_.window)
            throw std::runtime_error("the peer names a request that it cannot have made");
        if (transfer.op == Op::send) {
            await_send(transfer, deadline);
        } else if (transfer.op == Op::write) {
            payload_.consume(
                message_key(transfer.qp, transfer.number),
                slots_.bytes().subspan(transfer.slot * buffer_stride(shape_.max_size)));
        } else if (transfer.op != Op::read) {
            check_atomic(transfer);
        }
    }
    return arrived_;
}

void Responder::await_send(const Transfer &transfer, Clock::time_point deadline)
{
    while (!before(transfer.number, qps_[transfer.qp].next)) {
        const auto completions = endpoint_.poll(Endpoint::Queue::receive, deadline - Clock::now());
        if (completions.empty() && shape_.datagram)
            return;
        if (completions.empty()) {
            throw Corruption(fmt::format("a send to QP {} completed, and its receive did not",
                                         endpoint_.qp(transfer.qp)->qp_num));
        }
        for (const ibv_wc &completion : completions)
            accept(completion);
    }
}

void Responder::accept(const ibv_wc &completion)
{
    expect_success(completion, "receive");
    const uint32_t qp = endpoint_.index_of(completion.qp_num);
    QpState &state = qps_[qp];

    // An SRQ's receives complete in any order, so there the wr_id says which one this is.
    const uint32_t owner = shape_.srq ? 0 : qp;
    const uint32_t position = shape_.srq ? static_cast<uint32_t>(completion.wr_id) : state.consumed;
    const auto receive = plan_.at(owner, position);
    expect_wr_id(completion, receive.wr_id);

    const uint32_t number = shape_.datagram ? be32toh(completion.imm_data) : state.next;
    const uint64_t key = message_key(qp, number);
    const uint32_t length = plan_.header_bytes() + payload_.slice(key).length;
    if (completion.byte_len != length) {
        throw Corruption(fmt::format("QP {} received {} bytes where {} were sent",
                                     completion.qp_num, completion.byte_len, length));
    }
    payload_.consume(key, inbox_.bytes().subspan(receive.offset + plan_.header_bytes()));

    post(owner, position + shape_.receives);
    ++state.consumed;
    ++arrived_;
    if (!before(number, state.next))
        state.next = number + 1;
}

void Responder::check_atomic(const Transfer &transfer)
{
    const uint64_t resting = payload_.resting_word(transfer.slot);
    const uint64_t operand = payload_.operand(message_key(transfer.qp, transfer.number));
    const uint64_t expected = transfer.op == Op::fetch_add ? resting + operand : operand;
    const uint64_t found = std::exchange(word(transfer.slot), resting);
    if (found != expected) {
        throw Corruption(fmt::format("a {} left {:#x} and should leave {:#x}", name(transfer.op),
                                     found, expected));
    }
}

uint32_t Responder::collect_flushed(uint32_t qp)
{
    const uint32_t posted = shape_.srq ? 0 : shape_.receives;
    uint32_t flushed = 0;
    while (flushed < posted) {
        const auto completions = endpoint_.poll(Endpoint::Queue::receive, timeout_);
        if (completions.empty()) {
            throw Corruption(fmt::format("QP {} flushed {} of its {} receives",
                                         endpoint_.qp(qp)->qp_num, flushed, posted));
        }
        for (const ibv_wc &completion : completions) {
            expect_flushed(completion);
            expect_wr_id(completion, plan_.at(qp, qps_[qp].consumed++).wr_id);
            ++flushed;
        }
    }
    return flushed;
}

} // namespace dca::workload
