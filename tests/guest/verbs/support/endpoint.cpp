// SPDX-License-Identifier: GPL-2.0
#include "support/endpoint.h"

#include <algorithm>
#include <cstring>

namespace dca::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

verbs::Qp make_qp(ibv_pd *pd, ibv_cq *cq, const Shape &shape)
{
    ibv_qp_init_attr_ex init{};
    init.qp_type = shape.type;
    init.send_cq = cq;
    init.recv_cq = cq;
    init.srq = shape.srq;
    init.sq_sig_all = shape.signal_all ? 1 : 0;
    init.cap = {shape.depth, shape.depth, shape.max_sge, shape.max_sge, shape.max_inline};
    init.pd = pd;
    init.send_ops_flags = shape.send_ops;
    init.comp_mask = IBV_QP_INIT_ATTR_PD;
    if (shape.send_ops != 0) {
        init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
    }
    return verbs::Qp(verbs::checked(ibv_create_qp_ex(pd->context, &init), "cannot create a QP"));
}

int cq_entries(const Shape &shape)
{
    return shape.cq_entries != 0 ? shape.cq_entries : static_cast<int>(4 * shape.depth);
}

unsigned access_flags(const Shape &shape)
{
    const bool on_demand = shape.on_demand || environment("DCA_TEST_ON_DEMAND", "0") == "1";
    return verbs::kFullAccess | IBV_ACCESS_MW_BIND | (on_demand ? IBV_ACCESS_ON_DEMAND : 0);
}

std::string describe(uint64_t id, ibv_wc_status status)
{
    return "request " + std::to_string(id) + " with \"" + ibv_wc_status_str(status) + '"';
}

} // namespace

Bytes pattern(size_t length, uint64_t seed)
{
    constexpr uint64_t kMultiplier = 6364136223846793005;
    constexpr uint64_t kLowBits = 0x0101010101010101;
    Bytes bytes(length + sizeof(seed));
    uint64_t state = seed * kMultiplier;
    for (size_t at = 0; at < length; at += sizeof(state)) {
        state = state * kMultiplier + 1;
        const uint64_t word = (state ^ state >> 32U) | kLowBits;
        std::memcpy(&bytes[at], &word, sizeof(word));
    }
    bytes.resize(length);
    return bytes;
}

AssertionResult same_bytes(std::span<const uint8_t> actual, std::span<const uint8_t> expected)
{
    if (actual.size() != expected.size()) {
        return AssertionFailure() << actual.size() << " bytes, not " << expected.size();
    }
    if (std::equal(actual.begin(), actual.end(), expected.begin())) {
        return AssertionSuccess();
    }
    return AssertionFailure() << "they differ at byte "
                              << std::ranges::mismatch(actual, expected).in1 - actual.begin()
                              << " of " << actual.size();
}

Node::Node(std::string device, verbs::Family family)
    : name(std::move(device)), context(verbs::open_device(name)),
      pd(verbs::alloc_pd(context.get())), address(verbs::find_address(context.get(), family))
{
}

std::optional<ibv_async_event> Node::event(milliseconds limit) const
{
    ibv_async_event event{};
    if (!readable(context->async_fd, limit) || ibv_get_async_event(context.get(), &event) != 0) {
        return std::nullopt;
    }
    ibv_ack_async_event(&event);
    return event;
}

AssertionResult Node::raises(ibv_event_type type) const
{
    AssertionResult failure = AssertionFailure() << "no \"" << ibv_event_type_str(type) << '"';
    while (const auto next = event()) {
        if (next->event_type == type) {
            return AssertionSuccess();
        }
        failure << "; got \"" << ibv_event_type_str(next->event_type) << '"';
    }
    return failure;
}

Endpoint::Endpoint(const Node &owner, const Shape &shape)
    : node(&owner), memory(owner.pd.get(), shape.memory, access_flags(shape)),
      cq(verbs::create_cq(owner.context.get(), cq_entries(shape), shape.channel)),
      qp(make_qp(owner.pd.get(), cq.get(), shape))
{
}

void Endpoint::aim_at(const verbs::Region &region)
{
    target.address = region.address();
    target.rkey = region.rkey();
}

void Endpoint::post(const Request &request) const
{
    std::vector<ibv_sge> sges = request.sges;
    if (sges.empty() && request.length != 0) {
        sges.push_back(memory.sge(request.offset, request.length));
    }
    ibv_send_wr wr{};
    wr.wr_id = request.id;
    wr.opcode = request.opcode;
    wr.send_flags = request.flags;
    wr.imm_data = request.immediate;
    wr.sg_list = sges.data();
    wr.num_sge = static_cast<int>(sges.size());
    const uint64_t remote = target.address + request.remote_offset;
    if (qp->qp_type == IBV_QPT_UD) {
        wr.wr.ud = {target.ah.get(), target.qpn, target.qkey};
    } else if (wr.opcode == IBV_WR_ATOMIC_CMP_AND_SWP || wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
        wr.wr.atomic = {remote, request.compare_add, request.swap, target.rkey};
    } else {
        wr.wr.rdma = {remote, target.rkey};
    }
    post(wr);
}

void Endpoint::post(ibv_send_wr &wr) const
{
    ibv_send_wr *refused = nullptr;
    verbs::check(ibv_post_send(qp.get(), &wr, &refused), "cannot post a send");
}

void Endpoint::receive(uint64_t id, size_t offset, uint32_t length) const
{
    receive(id, std::vector{memory.sge(offset, length)});
}

void Endpoint::receive(uint64_t id, std::vector<ibv_sge> sges) const
{
    ibv_recv_wr wr{id, nullptr, sges.data(), static_cast<int>(sges.size())};
    ibv_recv_wr *refused = nullptr;
    verbs::check(qp->srq != nullptr ? ibv_post_srq_recv(qp->srq, &wr, &refused)
                                    : ibv_post_recv(qp.get(), &wr, &refused),
                 "cannot post a receive");
}

std::optional<ibv_wc> Endpoint::poll(milliseconds limit) const
{
    ibv_wc wc{};
    if (eventually([&] { return ibv_poll_cq(cq.get(), 1, &wc) == 1; }, limit)) {
        return wc;
    }
    return std::nullopt;
}

ibv_wc Endpoint::next() const
{
    if (const auto wc = poll(kPatience)) {
        return *wc;
    }
    throw std::runtime_error("no completion came on QP " + std::to_string(qpn()));
}

AssertionResult Endpoint::completes(uint64_t id, ibv_wc_status status, ibv_wc *out) const
{
    const auto wc = poll(kPatience);
    if (!wc) {
        return AssertionFailure() << "nothing came; expected " << describe(id, status);
    }
    if (out != nullptr) {
        *out = *wc;
    }
    if (wc->wr_id != id || wc->status != status || wc->qp_num != qpn()) {
        return AssertionFailure() << "got " << describe(wc->wr_id, wc->status) << " on QP "
                                  << wc->qp_num << "; expected " << describe(id, status)
                                  << " on QP " << qpn();
    }
    return AssertionSuccess();
}

AssertionResult Endpoint::completes_all(uint64_t first, uint64_t count, ibv_wc_status status) const
{
    AssertionResult result = AssertionSuccess();
    for (uint64_t i = 0; i < count && result; ++i) {
        result = completes(first + i, status);
    }
    return result;
}

AssertionResult Endpoint::performs(const Request &request, ibv_wc_status status) const
{
    post(request);
    return completes(request.id, status);
}

AssertionResult Endpoint::stays_quiet() const
{
    if (const auto wc = poll(kMoment)) {
        return AssertionFailure() << "got " << describe(wc->wr_id, wc->status);
    }
    return AssertionSuccess();
}

uint64_t &Endpoint::word(size_t offset) const
{
    return *reinterpret_cast<uint64_t *>(bytes(offset, sizeof(uint64_t)).data());
}

void Endpoint::fill(size_t offset, size_t length, uint64_t seed) const
{
    std::ranges::copy(pattern(length, seed), bytes(offset, length).begin());
}

AssertionResult Endpoint::holds(size_t offset, size_t length, uint64_t seed) const
{
    return same_bytes(bytes(offset, length), pattern(length, seed));
}

AssertionResult Endpoint::untouched(size_t offset, size_t length) const
{
    return same_bytes(bytes(offset, length), Bytes(length));
}

} // namespace dca::test
