// SPDX-License-Identifier: GPL-2.0
#include "workload/requester.h"

#include <endian.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "workload/limits.h"

namespace dca::workload {
namespace {

constexpr uint32_t word_bytes = sizeof(uint64_t);

bool is_atomic(Op op)
{
    return op == Op::fetch_add || op == Op::compare_swap;
}

uint64_t key_of(const Transfer &transfer)
{
    return message_key(transfer.qp, transfer.number);
}

} // namespace

Requester::Requester(Endpoint &endpoint, Peer &peer, std::vector<Op> ops)
    : endpoint_(endpoint), shape_(endpoint.shape()), peer_(peer), ops_(std::move(ops)),
      targets_(peer.targets()), payload_(shape_), plan_(shape_),
      stride_(buffer_stride(shape_.max_size)),
      text_(endpoint.register_buffers(payload_.text().size(), IBV_ACCESS_LOCAL_WRITE)),
      results_(endpoint.register_buffers(shape_.window * stride_, IBV_ACCESS_LOCAL_WRITE)),
      slots_(shape_.window), free_slots_(shape_.window),
      buffer_in_use_(plan_.shared() ? plan_.buffers() : 0)
{
    std::ranges::copy(payload_.text(), text_.bytes().begin());
    std::iota(free_slots_.begin(), free_slots_.end(), 0);
}

bool Requester::try_post(uint32_t from, uint32_t to)
{
    qps_.resize(endpoint_.size());
    QpState &state = qps_.at(from);
    if (free_slots_.empty() || state.in_flight == shape_.depth)
        return false;
    const Op op = ops_[hash(shape_.seed, posted_) % ops_.size()];
    const Transfer transfer{.op = op,
                            .qp = to,
                            .number = op == Op::send ? state.sends : static_cast<uint32_t>(posted_),
                            .slot = free_slots_.back()};
    if (op == Op::send) {
        if (!has_receive(transfer, state))
            return false;
        hold_receive(transfer, true);
        ++state.sends;
    }
    free_slots_.pop_back();
    ++state.in_flight;
    ++posted_;
    slots_[transfer.slot] = {
        .transfer = transfer, .from = from, .posted = Clock::now(), .in_flight = true};
    post(from, transfer);
    return true;
}

// A request stays in flight until its receive is replaced, so no send ever finds none.
bool Requester::has_receive(const Transfer &transfer, const QpState &state) const
{
    if ((shape_.srq ? in_flight() : state.in_flight) >= shape_.receives)
        return false;
    return !plan_.shared() || !buffer_in_use_[plan_.at(transfer.qp, transfer.number).buffer];
}

void Requester::hold_receive(const Transfer &transfer, bool held)
{
    if (plan_.shared())
        buffer_in_use_[plan_.at(transfer.qp, transfer.number).buffer] = held;
}

void Requester::post(uint32_t from, const Transfer &transfer)
{
    const auto [offset, length] = payload_.slice(key_of(transfer));
    const size_t buffer = transfer.slot * stride_;
    ibv_sge sge = text_.sge(offset, length);
    ibv_send_wr request{};
    request.wr_id = transfer.slot;
    request.sg_list = &sge;

    if (shape_.datagram) {
        request.opcode = IBV_WR_SEND_WITH_IMM;
        request.imm_data = htobe32(transfer.number);
        request.wr.ud = {endpoint_.ah(), endpoint_.peer_qpn(from), verbs::kQkey};
    } else if (transfer.op == Op::send) {
        request.opcode = IBV_WR_SEND;
    } else if (transfer.op == Op::write) {
        request.opcode = IBV_WR_RDMA_WRITE;
        request.wr.rdma = {targets_.slots.address + buffer, targets_.slots.rkey};
    } else if (transfer.op == Op::read) {
        request.opcode = IBV_WR_RDMA_READ;
        request.wr.rdma = {targets_.text.address + offset, targets_.text.rkey};
        sge = results_.sge(buffer, length);
    } else {
        const bool add = transfer.op == Op::fetch_add;
        const uint64_t operand = payload_.operand(key_of(transfer));
        request.opcode = add ? IBV_WR_ATOMIC_FETCH_AND_ADD : IBV_WR_ATOMIC_CMP_AND_SWP;
        request.wr.atomic = {.remote_addr =
                                 targets_.words.address + uint64_t{transfer.slot} * word_bytes,
                             .compare_add = add ? operand : payload_.resting_word(transfer.slot),
                             .swap = add ? 0 : operand,
                             .rkey = targets_.words.rkey};
        sge = results_.sge(buffer, word_bytes);
    }
    // To some devices, an SGE of no length means 2 GB.
    request.num_sge = sge.length > 0 ? 1 : 0;
    ibv_send_wr *refused = nullptr;
    verbs::check(ibv_post_send(endpoint_.qp(from), &request, &refused), "cannot post a request");
}

bool Requester::reap(Duration patience)
{
    const auto completions = endpoint_.poll(Endpoint::Queue::send, patience);
    if (completions.empty())
        return false;
    const auto now = Clock::now();
    completed_.clear();
    for (const ibv_wc &completion : completions)
        complete(completion, now);
    const uint64_t arrived = peer_.check(completed_);
    for (const Transfer &transfer : completed_)
        release(transfer);
    totals_.lost = sends_completed_ - std::min(arrived, sends_completed_);
    return true;
}

void Requester::complete(const ibv_wc &completion, Clock::time_point now)
{
    Slot *slot = completion.wr_id < slots_.size() ? &slots_[completion.wr_id] : nullptr;
    if (slot == nullptr || !slot->in_flight ||
        endpoint_.qp(slot->from)->qp_num != completion.qp_num) {
        throw Corruption(
            fmt::format("QP {} completed request {:#x}, which it did not have in flight",
                        completion.qp_num, completion.wr_id));
    }
    expect_success(completion, name(slot->transfer.op));
    slot->in_flight = false;
    check_result(slot->transfer);
    totals_.latency.add(static_cast<uint64_t>(Duration(now - slot->posted).count()));
    completed_.push_back(slot->transfer);
}

void Requester::check_result(const Transfer &transfer)
{
    const auto buffer = results_.bytes().subspan(transfer.slot * stride_);
    if (transfer.op == Op::read) {
        payload_.consume(key_of(transfer), buffer);
    } else if (is_atomic(transfer.op)) {
        uint64_t found = 0;
        std::memcpy(&found, buffer.data(), word_bytes);
        std::memset(buffer.data(), 0, word_bytes);
        if (const uint64_t expected = payload_.resting_word(transfer.slot); found != expected) {
            throw Corruption(fmt::format("a {} returned {:#x} and should return {:#x}",
                                         name(transfer.op), found, expected));
        }
    }
}

void Requester::release(const Transfer &transfer)
{
    if (transfer.op == Op::send) {
        hold_receive(transfer, false);
        ++sends_completed_;
    }
    --qps_[slots_[transfer.slot].from].in_flight;
    free_slots_.push_back(transfer.slot);
    ++totals_.messages;
    totals_.bytes += is_atomic(transfer.op) ? word_bytes : payload_.slice(key_of(transfer)).length;
}

void Requester::flush(uint32_t qp, Duration timeout)
{
    verbs::set_state(endpoint_.qp(qp), IBV_QPS_ERR);
    post(qp, {.op = Op::send});
    const auto completions = endpoint_.poll(Endpoint::Queue::send, timeout);
    if (completions.size() != 1) {
        throw Corruption(fmt::format("QP {} flushed {} sends where 1 was posted",
                                     endpoint_.qp(qp)->qp_num, completions.size()));
    }
    expect_flushed(completions.front());
}

} // namespace dca::workload
