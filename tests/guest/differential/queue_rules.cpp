// SPDX-License-Identifier: GPL-2.0
// The listed differences in queues, completions and events that no flaw of a request's causes.
#include <algorithm>

#include "comparison.h"

namespace differential {
namespace {

Completion empty_completion(const Comparison &c, uint64_t id)
{
    return {id, IBV_WC_SUCCESS, c.is(IBV_QPT_UD) ? IBV_WC_SEND : IBV_WC_RDMA_WRITE};
}

bool early_send(Comparison &c)
{
    if (c.action<Post>() == nullptr || c.facts().early == 0 ||
        !c.ended(c.facts().early, IBV_WC_SUCCESS, Comparison::kNever))
        return false;
    c.remove(c.facts().early);
    return true;
}

bool resume_after_drain(Comparison &c)
{
    const Move *move = c.action<Move>();
    if (move == nullptr || move->parked == 0 ||
        !c.ended(move->parked, Comparison::kNever, IBV_WC_SUCCESS))
        return false;
    c.add_send(move->qp, empty_completion(c, move->parked));
    return true;
}

bool receive_in_error(Comparison &c)
{
    const Post *post = c.action<Post>();
    if (post == nullptr || post->receives.size() != 1 || c.setup.srq ||
        c.states_before[c.responder()] != IBV_QPS_ERR ||
        !c.ended(post->receives[0].id, Comparison::kNever, IBV_WC_WR_FLUSH_ERR))
        return false;
    c.add_receive(c.responder(), {post->receives[0].id, IBV_WC_WR_FLUSH_ERR});
    return true;
}

bool cq_full(Comparison &c)
{
    return c.flaw() == Flaw::kCqFull && c.ours.events.empty() &&
           std::erase(c.expected.events, Event{IBV_EVENT_CQ_ERR, 0}) == 1;
}

bool cq_overrun(Comparison &c)
{
    if (c.flaw() != Flaw::kCqOverrun || c.expected.qps[c.requester()].state != IBV_QPS_RTS ||
        !c.add_event({IBV_EVENT_QP_FATAL, c.requester()}))
        return false;
    c.fail_qp(c.requester());
    return true;
}

bool first_packet_event(Comparison &c)
{
    return c.action<Post>() != nullptr && !c.is(IBV_QPT_UD) && c.facts().first_contact &&
           c.states_before[c.responder()] == IBV_QPS_RTR &&
           c.add_event({IBV_EVENT_COMM_EST, c.responder()});
}

bool unasked_drained_event(Comparison &c)
{
    const Move *move = c.action<Move>();
    const TryModify *probe = c.action<TryModify>();
    const bool unasked = (move != nullptr && move->state == IBV_QPS_SQD && !move->notify) ||
                         (probe != nullptr && probe->attr.qp_state == IBV_QPS_SQD);

    return unasked && c.ours.events.empty() &&
           std::erase_if(c.expected.events, [](const Event &event) {
               return event.type == IBV_EVENT_SQ_DRAINED;
           }) == 1;
}

// We raise it once, as the QP enters ERR.
bool repeated_last_wqe_event(Comparison &c)
{
    const TryModify *probe = c.action<TryModify>();
    bool repeated = false;

    for (int qp = 0; qp <= kSpareQp && c.setup.srq; ++qp) {
        const Event event{IBV_EVENT_QP_LAST_WQE_REACHED, qp};
        const bool was_in_error = qp == kSpareQp ? probe != nullptr && probe->from == IBV_QPS_ERR
                                                 : c.states_before[qp] == IBV_QPS_ERR;
        while (std::ranges::count(c.expected.events, event) > (was_in_error ? 0 : 1) &&
               std::ranges::count(c.ours.events, event) == (was_in_error ? 0 : 1)) {
            c.expected.events.erase(std::ranges::find(c.expected.events, event));
            repeated = true;
        }
    }
    return repeated;
}

bool add_wakeup(Comparison &c, int cq)
{
    if (c.expected.wakeups[cq] != 0 || c.ours.wakeups[cq] != 1)
        return false;
    c.expected.wakeups[cq] = 1;
    return true;
}

bool error_wakes(Comparison &c)
{
    const auto failed = [](const Completion &completion) { return completion.status != 0; };
    bool woke = false;

    for (int cq = 0; cq < 2; ++cq)
        woke |= c.armed[cq] == Arming::kSolicited && c.any_on_cq(cq, failed) && add_wakeup(c, cq);
    return woke;
}

// Arming completes nothing, so whatever this step polled was there before it.
bool arming_wakes(Comparison &c)
{
    const Arm *arm = c.action<Arm>();
    return arm != nullptr && (c.armed[arm->cq] == Arming::kAny || arm->holds_solicited) &&
           c.any_on_cq(arm->cq, [](const Completion &) { return true; }) && add_wakeup(c, arm->cq);
}

// Offers `edit` each pair of successful completions: rxe's, to be changed, and ours.
template <typename Edit>
bool edit_completions(Comparison &c, std::vector<Completion> QpOutcome::*queue, Edit edit)
{
    bool edited = false;
    for (QpOutcome &qp : c.expected.qps)
        for (Completion &completion : qp.*queue)
            if (c.ended(completion.id, IBV_WC_SUCCESS, IBV_WC_SUCCESS))
                edited |= edit(completion, *find(c.ours, completion.id));
    return edited;
}

bool change_flag(Completion &rxe, const Completion &ours, unsigned from, unsigned to)
{
    if ((rxe.flags & (from | to)) != from || (ours.flags & (from | to)) != to)
        return false;
    rxe.flags ^= from | to;
    return true;
}

bool connected_grh_flag(Comparison &c)
{
    return !c.is(IBV_QPT_UD) &&
           edit_completions(c, &QpOutcome::receives, [](Completion &rxe, const Completion &ours) {
               return change_flag(rxe, ours, IBV_WC_GRH, 0);
           });
}

bool invalidate_flag(Comparison &c)
{
    return edit_completions(c, &QpOutcome::receives, [](Completion &rxe, const Completion &ours) {
        return rxe.immediate == kWindow2 &&
               change_flag(rxe, ours, IBV_WC_IP_CSUM_OK, IBV_WC_WITH_INV);
    });
}

bool atomic_length(Comparison &c)
{
    return edit_completions(c, &QpOutcome::sends, [](Completion &rxe, const Completion &ours) {
        if ((rxe.opcode != IBV_WC_COMP_SWAP && rxe.opcode != IBV_WC_FETCH_ADD) ||
            rxe.byte_len <= sizeof(uint64_t) || ours.byte_len != sizeof(uint64_t))
            return false;
        rxe.byte_len = sizeof(uint64_t);
        return true;
    });
}

bool datagram_sl(Comparison &c)
{
    const uint8_t version = c.setup.ipv6 ? 1 : 2;
    return c.is(IBV_QPT_UD) &&
           edit_completions(c, &QpOutcome::receives, [=](Completion &rxe, const Completion &ours) {
               if (rxe.sl != 0 || ours.sl != version)
                   return false;
               rxe.sl = version;
               return true;
           });
}

constexpr std::array kQueueRules = {
    Rule{"early-send", early_send, Rule::kStop},
    Rule{"parked-work", resume_after_drain, Rule::kStop},
    Rule{"parked-work", receive_in_error, Rule::kStop},
    Rule{"full-cq", cq_full, Rule::kStop},
    Rule{"full-cq", cq_overrun, Rule::kStop},
    Rule{"events", first_packet_event, Rule::kGoOn},
    Rule{"events", unasked_drained_event, Rule::kGoOn},
    Rule{"events", repeated_last_wqe_event, Rule::kGoOn},
    Rule{"wakeups", error_wakes, Rule::kStop},
    Rule{"wakeups", arming_wakes, Rule::kStop},
    Rule{"completion-fields", connected_grh_flag, Rule::kGoOn},
    Rule{"completion-fields", invalidate_flag, Rule::kGoOn},
    Rule{"completion-fields", atomic_length, Rule::kGoOn},
    Rule{"datagram-sl", datagram_sl, Rule::kGoOn},
};

} // namespace

std::span<const Rule> queue_rules()
{
    return kQueueRules;
}

} // namespace differential
