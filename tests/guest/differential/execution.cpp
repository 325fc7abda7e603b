// SPDX-License-Identifier: GPL-2.0
// The part of Execution that makes and changes the program's objects.
#include "execution.h"

#include "workload/verbs/objects.h"

namespace differential {
namespace {

// Lets go of the object only if the device has.
template <typename Handle>
int try_to_destroy(Handle &handle, int (*destroy)(typename Handle::pointer))
{
    auto *object = handle.release();
    const int error = destroy(object);
    if (error != 0)
        handle.reset(object);
    return error;
}

} // namespace

Execution::Execution(const Device &device, const Barrier &barrier, const Setup &setup)
    : device_(device), barrier_(barrier), setup_(setup), keys_(device.keys)
{
    device.refill();
    for (int cq = 0; cq <= setup.recv_cq(); ++cq)
        cqs_[cq] = verbs::create_cq(device.context.get(), kRoomyCq, device.channel.get());
    if (setup.srq) {
        ibv_srq_init_attr init{.attr = {setup.recv_depth, setup.max_sge, setup.srq_limit}};
        srq_.reset(verbs::checked(ibv_create_srq(device.pd.get(), &init), "cannot create an SRQ"));
    }
    for (int qp = 0; qp < 2; ++qp) {
        qps_[qp] = make_qp();
        qpns_[qp] = qps_[qp]->qp_num;
    }
    for (int i = 0; i < 2 && setup.windows; ++i) {
        windows_[i].reset(
            verbs::checked(ibv_alloc_mw(device.pd.get(), i == 0 ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2),
                           "cannot allocate a window"));
        keys_[kWindow1 + i] = windows_[i]->rkey;
    }
}

Outcome Execution::run(const Step &step)
{
    outcome_ = {};
    std::visit([this](const auto &action) { act(action); }, step.action);
    observe(step.polling);
    return std::move(outcome_);
}

verbs::Qp Execution::make_qp() const
{
    const auto max_inline = static_cast<uint32_t>(setup_.max_sge * sizeof(ibv_sge));
    return verbs::create_qp(device_.pd.get(),
                            {setup_.type, cqs_[0].get(), cqs_[setup_.recv_cq()].get(), srq_.get(),
                             setup_.send_depth, setup_.recv_depth, setup_.max_sge, max_inline,
                             setup_.signal_all});
}

verbs::Connection Execution::connection(const Link &link) const
{
    return {.local = device_.addresses[setup_.ipv6],
            .remote = device_.addresses[setup_.ipv6],
            .send_psn = link.psn,
            .mtu = link.mtu,
            .access = link.access,
            .timeout = link.timeout,
            .retry_count = link.retry_cnt,
            .rnr_retry = link.rnr_retry,
            .min_rnr_timer = 1,
            .read_depth = link.max_rd_atomic};
}

// To the link's state, or to RTS if that is beyond.
void Execution::walk(ibv_qp *qp, const Link &link, const verbs::Connection &connection) const
{
    verbs::Connection responder = connection;
    responder.read_depth = link.max_dest_rd_atomic;

    if (qp->state != IBV_QPS_RESET)
        verbs::set_state(qp, IBV_QPS_RESET);
    if (link.state >= IBV_QPS_INIT)
        verbs::to_init(qp, connection);
    if (link.state >= IBV_QPS_RTR)
        verbs::to_rtr(qp, responder);
    if (link.state >= IBV_QPS_RTS)
        verbs::to_rts(qp, connection);
}

void Execution::act(const Connect &connect)
{
    links_ = connect.links;
    for (int qp = 0; qp < 2; ++qp) {
        verbs::Connection side = connection(links_[qp]);
        side.remote_qpn = qpns_[1 - qp];
        side.recv_psn = links_[1 - qp].psn;
        walk(qps_[qp].get(), links_[qp], side);
    }
}

void Execution::act(const Move &move)
{
    ibv_qp *qp = qps_[move.qp].get();
    ibv_qp_attr attr{.qp_state = move.state, .en_sqd_async_notify = move.notify};

    if (qp->state == IBV_QPS_RTR && move.state == IBV_QPS_RTS)
        verbs::to_rts(qp, connection(links_[move.qp]));
    else
        outcome_.error =
            ibv_modify_qp(qp, &attr, IBV_QP_STATE | (move.notify ? IBV_QP_EN_SQD_ASYNC_NOTIFY : 0));
    if (move.doorbell)
        ring_doorbell(move.qp);
}

void Execution::act(const Arm &arm)
{
    outcome_.error = ibv_req_notify_cq(cqs_[arm.cq].get(), arm.solicited_only);
}

void Execution::act(const ResizeCq &resize)
{
    outcome_.error = ibv_resize_cq(cqs_[resize.cq].get(), resize.entries);
    note("cqe", cqs_[resize.cq]->cqe);
}

void Execution::note_srq(ibv_srq *srq)
{
    ibv_srq_attr attr{};
    verbs::check(ibv_query_srq(srq, &attr), "cannot query an SRQ");
    note("max_wr", attr.max_wr);
    note("max_sge", attr.max_sge);
    note("srq_limit", attr.srq_limit);
}

void Execution::act(const ModifySrq &modify)
{
    ibv_srq_attr attr = modify.attr;
    outcome_.error = ibv_modify_srq(srq_.get(), &attr, modify.mask);
    note_srq(srq_.get());
}

void Execution::act(const Register &step)
{
    own_.reset(verbs::checked(device_.register_region(step.region), "cannot register a region"));
    keys_[kOwn] = own_->lkey;
}

void Execution::act(const Release &release)
{
    outcome_.error = release.key == kOwn
                         ? try_to_destroy(own_, ibv_dereg_mr)
                         : try_to_destroy(windows_[release.key - kWindow1], ibv_dealloc_mw);
}

void Execution::act(const DestroyQp &destroy)
{
    outcome_.error = try_to_destroy(qps_[destroy.qp], ibv_destroy_qp);
}

} // namespace differential
