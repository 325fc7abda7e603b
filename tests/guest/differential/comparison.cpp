// SPDX-License-Identifier: GPL-2.0
#include "comparison.h"

#include <algorithm>

namespace differential {

const Completion *find(const Outcome &outcome, uint64_t id)
{
    for (const QpOutcome &qp : outcome.qps)
        for (const auto *queue : {&qp.sends, &qp.receives})
            for (const Completion &completion : *queue)
                if (completion.id == id)
                    return &completion;
    return nullptr;
}

Flaw Comparison::flaw() const
{
    return action<Post>() != nullptr ? facts().flaw : Flaw::kNone;
}

const Request &Comparison::request() const
{
    return action<Post>()->requests.at(facts().flawed);
}

bool Comparison::ended(uint64_t id, int on_rxe, int on_ours) const
{
    const auto status = [id](const Outcome &outcome) {
        const Completion *completion = find(outcome, id);
        return completion != nullptr ? static_cast<int>(completion->status) : kNever;
    };
    return status(expected) == on_rxe && status(ours) == on_ours;
}

bool Comparison::any_on_cq(int cq, bool (*predicate)(const Completion &)) const
{
    return std::ranges::any_of(expected.qps, [&](const QpOutcome &qp) {
        return (cq == 0 && std::ranges::any_of(qp.sends, predicate)) ||
               (cq == setup.recv_cq() && std::ranges::any_of(qp.receives, predicate));
    });
}

bool Comparison::change_status(uint64_t id, int on_rxe, ibv_wc_status on_ours)
{
    if (!ended(id, on_rxe, on_ours))
        return false;
    for (QpOutcome &qp : expected.qps)
        for (auto *queue : {&qp.sends, &qp.receives})
            for (Completion &completion : *queue)
                if (completion.id == id)
                    completion = {id, on_ours};
    return true;
}

void Comparison::add_send(int qp, const Completion &completion)
{
    expected.qps[qp].sends.push_back(completion);
    if (armed[0] == Arming::kAny)
        expected.wakeups[0] = 1;
}

void Comparison::add_receive(int qp, const Completion &completion)
{
    expected.qps[qp].receives.push_back(completion);
    if (armed[setup.recv_cq()] == Arming::kAny)
        expected.wakeups[setup.recv_cq()] = 1;
}

void Comparison::remove(uint64_t id)
{
    for (QpOutcome &qp : expected.qps)
        for (auto *queue : {&qp.sends, &qp.receives})
            std::erase_if(*queue, [id](const Completion &other) { return other.id == id; });
}

bool Comparison::add_event(const Event &event)
{
    if (std::ranges::count(expected.events, event) != 0 ||
        std::ranges::count(ours.events, event) != 1)
        return false;
    expected.events.insert(std::ranges::upper_bound(expected.events, event), event);
    return true;
}

void Comparison::fail_request(ibv_wc_status status)
{
    remove(request().id);
    add_send(requester(), {request().id, status});
    if (is(IBV_QPT_RC))
        fail_qp(requester());
    else
        expected.qps[requester()].state = IBV_QPS_SQE;
}

void Comparison::fail_qp(int qp)
{
    expected.qps[qp].state = IBV_QPS_ERR;
    for (const uint64_t id : facts().waiting[qp])
        if (find(expected, id) == nullptr)
            add_receive(qp, {id, IBV_WC_WR_FLUSH_ERR});
    if (setup.srq)
        add_event({IBV_EVENT_QP_LAST_WQE_REACHED, qp});
}

// An outcome does not show whether the other completions were solicited.
void Comparison::remove_receive(uint64_t id)
{
    const int cq = setup.recv_cq();

    remove(id);
    const bool others = any_on_cq(cq, [](const Completion &) { return true; });
    if (ours.wakeups[cq] == 0 && (!others || armed[cq] == Arming::kSolicited))
        expected.wakeups[cq] = 0;
}

void Comparison::restore_memory()
{
    std::ranges::copy(memory_before, expected_memory.begin());
}

bool Comparison::take_memory(const std::vector<Span> &spans)
{
    bool differed = false;
    for (const Span &span : spans) {
        const auto part = our_memory.subspan(span.offset, span.length);
        const auto to = expected_memory.subspan(span.offset, span.length);
        differed |= !std::ranges::equal(part, to);
        std::ranges::copy(part, to.begin());
    }
    return differed;
}

bool Comparison::change_value(std::string_view name, int64_t on_rxe, int64_t on_ours)
{
    const auto value = std::ranges::find(expected.values, Value{name, on_rxe});
    if (on_rxe == on_ours || value == expected.values.end() ||
        std::ranges::count(ours.values, Value{name, on_ours}) == 0)
        return false;
    value->number = on_ours;
    return true;
}

} // namespace differential
