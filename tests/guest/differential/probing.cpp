// SPDX-License-Identifier: GPL-2.0
// The part of Execution that tries values on objects which the program does not use.
#include "attributes.h"
#include "execution.h"

namespace differential {

template <typename Handle>
Handle Execution::attempt(typename Handle::pointer object)
{
    outcome_.error = object == nullptr ? errno : 0;
    return Handle(object);
}

void Execution::act(const TryCq &probe)
{
    if (const auto cq = attempt<verbs::Cq>(
            ibv_create_cq(device_.context.get(), probe.entries, nullptr, nullptr, probe.vector)))
        note("cqe", cq->cqe);
}

void Execution::act(const TryQp &probe)
{
    ibv_qp_init_attr init{.send_cq = cqs_[0].get(),
                          .recv_cq = cqs_[0].get(),
                          .cap = probe.cap,
                          .qp_type = probe.type};

    if (attempt<verbs::Qp>(ibv_create_qp(device_.pd.get(), &init))) {
        note("max_send_wr", init.cap.max_send_wr);
        note("max_recv_wr", init.cap.max_recv_wr);
        note("max_send_sge", init.cap.max_send_sge);
        note("max_recv_sge", init.cap.max_recv_sge);
        note("max_inline_data", init.cap.max_inline_data);
    }
}

void Execution::act(const TrySrq &probe)
{
    ibv_srq_init_attr init{.attr = probe.attr};
    if (const auto srq = attempt<verbs::Srq>(ibv_create_srq(device_.pd.get(), &init)))
        note_srq(srq.get());
}

void Execution::act(const TryMr &probe)
{
    const Region &region = probe.region;
    attempt<verbs::Mr>(probe.unmapped ? ibv_reg_mr_iova2(device_.pd.get(), nullptr,
                                                         region.span.length, 0, region.access)
                                      : device_.register_region(region));
}

void Execution::act(const TryAh &probe)
{
    const verbs::Address &address = device_.addresses[setup_.ipv6];
    ibv_ah_attr path = verbs::path_between(address, address);

    path.port_num = probe.port;
    path.is_global = probe.global;
    if (probe.unused_gid)
        path.grh.sgid_index = 200;
    attempt<verbs::Ah>(ibv_create_ah(device_.pd.get(), &path));
}

void Execution::act(const TryModify &probe)
{
    const Link link{.state = probe.from};
    const verbs::Connection path = connection(link);
    ibv_qp_attr attr{.qp_state = probe.from, .en_sqd_async_notify = 1};
    ibv_qp_init_attr init{};

    spare_qp_ = make_qp();
    ibv_qp *qp = spare_qp_.get();
    walk(qp, link, path);
    if (probe.from > IBV_QPS_RTS) {
        const int notify = probe.from == IBV_QPS_SQD ? IBV_QP_EN_SQD_ASYNC_NOTIFY : 0;
        verbs::check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | notify), "cannot leave RTS");
        barrier_.wait();
        take_events();
        outcome_.events.clear();
    }

    attr = probe.attr;
    attr.ah_attr = attr.alt_ah_attr = verbs::path_between(path.local, path.remote);
    attr.alt_port_num = verbs::kPort;
    outcome_.error = ibv_modify_qp(qp, &attr, probe.mask);

    verbs::check(ibv_query_qp(qp, &attr, probe.mask | IBV_QP_STATE, &init), "cannot query a QP");
    note("qp_state", attr.qp_state);
    for (const Attribute &attribute : kAttributes)
        if (outcome_.error == 0 && probe.mask & attribute.bit)
            note(attribute.name, attribute.get(attr));
}

} // namespace differential
