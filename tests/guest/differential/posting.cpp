// SPDX-License-Identifier: GPL-2.0
// The part of Execution that posts work.
#include <utility>

#include "execution.h"

namespace differential {
namespace {

constexpr uint32_t kUnusedQpn = 0xfffff0;
constexpr uint32_t kControlledQkey = 0x80000000;

uint32_t qkey_for(Route route)
{
    if (route == Route::kControlledQkey)
        return kControlledQkey;
    return route == Route::kWrongQkey ? verbs::kQkey + 1 : verbs::kQkey;
}

} // namespace

// Inline data is `mapped`: the provider reads it, at the program's own address.
std::vector<ibv_sge> Execution::sges_of(const std::vector<Span> &spans, bool mapped) const
{
    const uint64_t base = mapped ? reinterpret_cast<uintptr_t>(device_.arena().data()) : kIova;
    std::vector<ibv_sge> sges;
    sges.reserve(spans.size());
    for (const Span &span : spans)
        sges.push_back({base + span.offset, span.length, keys_[span.key]});
    return sges;
}

void Execution::fill(ibv_send_wr &wr, const Request &request, int qp)
{
    const uint32_t key = keys_[request.remote.key];

    wr.wr_id = request.id;
    wr.opcode = request.opcode;
    wr.send_flags = request.flags;
    if (request.opcode == IBV_WR_LOCAL_INV || request.opcode == IBV_WR_SEND_WITH_INV)
        wr.invalidate_rkey = key;
    else
        wr.imm_data = request.immediate;

    if (setup_.type == IBV_QPT_UD) {
        wr.wr.ud = {device_.address_handle(setup_.ipv6, request.route),
                    request.route == Route::kNoSuchQp ? kUnusedQpn : qpns_[1 - qp],
                    qkey_for(request.route)};
    } else if (is_atomic(request.opcode)) {
        wr.wr.atomic = {request.remote_address, request.compare_add, request.swap, key};
    } else if (request.opcode == IBV_WR_BIND_MW) {
        ibv_mw *window = windows_[request.window - kWindow1].get();
        bound_region_.lkey = key;
        wr.bind_mw = {
            window,
            ibv_inc_rkey(window->rkey),
            {&bound_region_, request.remote_address, request.remote.length, request.window_access}};
    } else {
        wr.wr.rdma = {request.remote_address, key};
    }
}

void Execution::post_receives(int qp, const std::vector<Receive> &receives)
{
    std::vector<std::vector<ibv_sge>> sges(receives.size());
    std::vector<ibv_recv_wr> list(receives.size());
    ibv_recv_wr *refused = nullptr;

    for (size_t i = 0; i < list.size(); ++i) {
        sges[i] = sges_of(receives[i].buffers, false);
        list[i] = {receives[i].id, i + 1 < list.size() ? &list[i + 1] : nullptr, sges[i].data(),
                   static_cast<int>(sges[i].size())};
    }
    receives_.insert(receives_.end(), receives.begin(), receives.end());

    const int error = srq_ ? ibv_post_srq_recv(srq_.get(), list.data(), &refused)
                           : ibv_post_recv(qps_[qp].get(), list.data(), &refused);
    if (error != 0) {
        note("receive error", error);
        note("bad receive", refused != nullptr ? refused->wr_id : 0);
    }
}

// A window of type 1 is bound by the same request that ibv_bind_mw() would post.
void Execution::post_requests(const Post &post)
{
    const std::vector<Request> &requests = post.requests;
    const bool binds = requests[0].opcode == IBV_WR_BIND_MW &&
                       (post.facts.flaw == Flaw::kNone || post.facts.flawed > 0);
    std::vector<std::vector<ibv_sge>> sges(requests.size());
    std::vector<ibv_send_wr> list(requests.size());
    ibv_send_wr *refused = nullptr;

    for (size_t i = 0; i < list.size(); ++i) {
        sges[i] = sges_of(requests[i].local, requests[i].flags & IBV_SEND_INLINE);
        list[i].next = i + 1 < list.size() ? &list[i + 1] : nullptr;
        list[i].sg_list = sges[i].data();
        list[i].num_sge = static_cast<int>(sges[i].size());
        fill(list[i], requests[i], post.qp);
        if (i == 0 && binds)
            keys_[kRetired] = std::exchange(keys_[requests[0].window], list[0].bind_mw.rkey);
    }

    outcome_.error = ibv_post_send(qps_[post.qp].get(), list.data(), &refused);
    if (refused != nullptr)
        note("bad request", refused->wr_id);
    if (binds)
        list[0].bind_mw.mw->rkey = list[0].bind_mw.rkey;
}

// The provider refuses an atomic with no buffer, and rings the doorbell all the same.
void Execution::ring_doorbell(int qp)
{
    ibv_send_wr wr{.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD};
    ibv_send_wr *refused = nullptr;
    note("doorbell", ibv_post_send(qps_[qp].get(), &wr, &refused));
}

void Execution::act(const Post &post)
{
    if (!post.receives.empty())
        post_receives(1 - post.qp, post.receives);
    if (post.peer_doorbell)
        ring_doorbell(1 - post.qp);
    if (!post.requests.empty())
        post_requests(post);
}

} // namespace differential
