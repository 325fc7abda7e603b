// SPDX-License-Identifier: GPL-2.0
// The listed differences in what becomes of a request that has a flaw.
#include <algorithm>

#include "comparison.h"

namespace differential {
namespace {

constexpr int kNever = Comparison::kNever;

ibv_wc_status local_status(const Comparison &c)
{
    switch (c.flaw()) {
    case Flaw::kOpcode:
    case Flaw::kAddressHandle:
        return IBV_WC_LOC_QP_OP_ERR;
    case Flaw::kLocalKey:
        return IBV_WC_LOC_PROT_ERR;
    case Flaw::kBind:
        return IBV_WC_MW_BIND_ERR;
    case Flaw::kInvalidateKey:
        return c.request().opcode == IBV_WR_LOCAL_INV ? IBV_WC_MW_BIND_ERR : IBV_WC_SUCCESS;
    default:
        return IBV_WC_SUCCESS;
    }
}

bool local_error(Comparison &c)
{
    return local_status(c) != IBV_WC_SUCCESS &&
           c.change_status(c.request().id, IBV_WC_WR_FLUSH_ERR, local_status(c));
}

// Takes back what rxe's move to ERR did to the requester's receives.
bool spare_receives(Comparison &c, ibv_qp_state state)
{
    const int qp = c.requester();

    if (c.expected.qps[qp].state != IBV_QPS_ERR || c.ours.qps[qp].state != state)
        return false;
    c.expected.qps[qp].state = state;
    for (const uint64_t id : c.facts().waiting[qp])
        if (c.ended(id, IBV_WC_WR_FLUSH_ERR, kNever))
            c.remove_receive(id);
    std::erase(c.expected.events, Event{IBV_EVENT_QP_LAST_WQE_REACHED, qp});
    return true;
}

bool send_queue_error(Comparison &c)
{
    return local_status(c) != IBV_WC_SUCCESS && !c.is(IBV_QPT_RC) && spare_receives(c, IBV_QPS_SQE);
}

bool receive_key(Comparison &c)
{
    return c.flaw() == Flaw::kReceiveKey &&
           c.change_status(c.facts().receive.id, IBV_WC_LOC_QP_OP_ERR, IBV_WC_LOC_PROT_ERR);
}

bool short_receive(Comparison &c)
{
    return c.flaw() == Flaw::kShortReceive && !c.is(IBV_QPT_UD) &&
           c.change_status(c.facts().receive.id, IBV_WC_LOC_QP_OP_ERR, IBV_WC_LOC_LEN_ERR) &&
           (c.is(IBV_QPT_UC) ||
            c.change_status(c.request().id, IBV_WC_REM_OP_ERR, IBV_WC_REM_INV_REQ_ERR));
}

// The SRQ's limit may be reached on the device that takes the receive alone.
void follow_srq_limit(Comparison &c, bool taken_by_us)
{
    const Event limit{IBV_EVENT_SRQ_LIMIT_REACHED};
    if (taken_by_us)
        c.add_event(limit);
    else if (std::ranges::count(c.ours.events, limit) == 0)
        std::erase(c.expected.events, limit);
}

// rxe has taken the receive only if the message is one packet.
bool write_immediate_key(Comparison &c)
{
    if (c.flaw() != Flaw::kRemoteKey || c.request().opcode != IBV_WR_RDMA_WRITE_WITH_IMM ||
        !c.is(IBV_QPT_RC))
        return false;

    const uint64_t id = c.facts().receive.id;
    if (c.setup.srq && c.ended(id, kNever, IBV_WC_LOC_ACCESS_ERR)) {
        c.add_receive(c.responder(), {id, IBV_WC_LOC_ACCESS_ERR});
        follow_srq_limit(c, true);
        return true;
    }
    return c.change_status(id, IBV_WC_REM_ACCESS_ERR, IBV_WC_LOC_ACCESS_ERR) ||
           c.change_status(id, IBV_WC_WR_FLUSH_ERR, IBV_WC_LOC_ACCESS_ERR);
}

bool dropped_with_srq(Comparison &c)
{
    const bool bad_key = c.is(IBV_QPT_UC) && c.flaw() == Flaw::kRemoteKey;
    const bool too_long = c.is(IBV_QPT_UD) && c.flaw() == Flaw::kShortReceive;

    if (!c.setup.srq || !(bad_key || too_long) ||
        !c.ended(c.facts().receive.id, bad_key ? IBV_WC_REM_ACCESS_ERR : IBV_WC_REM_INV_REQ_ERR,
                 kNever))
        return false;
    c.remove_receive(c.facts().receive.id);
    follow_srq_limit(c, false);
    return true;
}

bool send_invalidate_key(Comparison &c)
{
    if (c.flaw() != Flaw::kInvalidateKey || c.request().opcode != IBV_WR_SEND_WITH_INV ||
        !c.ended(c.request().id, IBV_WC_SUCCESS, IBV_WC_REM_ACCESS_ERR))
        return false;
    c.fail_request(IBV_WC_REM_ACCESS_ERR);
    return true;
}

bool others_window(Comparison &c)
{
    if (c.flaw() != Flaw::kInvalidateOthers)
        return false;

    const bool local = c.request().opcode == IBV_WR_LOCAL_INV;
    const ibv_wc_status status = local ? IBV_WC_MW_BIND_ERR : IBV_WC_REM_ACCESS_ERR;
    if (!c.ended(c.request().id, IBV_WC_SUCCESS, status))
        return false;
    if (!local) {
        if (!c.change_status(c.facts().receive.id, IBV_WC_SUCCESS, IBV_WC_REM_INV_REQ_ERR))
            return false;
        c.fail_qp(c.responder());
    }
    c.fail_request(status);
    return true;
}

bool uc_invalidate(Comparison &c)
{
    if (c.flaw() != Flaw::kUcInvalidate ||
        !c.ended(c.request().id, IBV_WC_WR_FLUSH_ERR, IBV_WC_SUCCESS))
        return false;
    c.remove(c.request().id);
    c.add_send(c.requester(), {c.request().id, IBV_WC_SUCCESS, IBV_WC_LOCAL_INV});
    return spare_receives(c, IBV_QPS_RTS);
}

bool window_bounds(Comparison &c)
{
    const bool reliable = c.is(IBV_QPT_RC);

    if (c.flaw() != Flaw::kWindowBounds ||
        !c.ended(c.request().id, IBV_WC_SUCCESS,
                 reliable ? IBV_WC_REM_ACCESS_ERR : IBV_WC_SUCCESS) ||
        !std::ranges::equal(c.our_memory, c.memory_before))
        return false;
    if (!reliable && std::ranges::equal(c.expected_memory, c.memory_before))
        return false;

    c.restore_memory();
    if (reliable) {
        c.fail_request(IBV_WC_REM_ACCESS_ERR);
        c.fail_qp(c.responder());
    }
    return true;
}

bool long_datagram(Comparison &c)
{
    if (c.flaw() != Flaw::kOversize || !c.ended(c.request().id, IBV_WC_SUCCESS, IBV_WC_LOC_LEN_ERR))
        return false;
    c.fail_request(IBV_WC_LOC_LEN_ERR);
    return true;
}

bool no_read_depth(Comparison &c)
{
    if (c.flaw() != Flaw::kNoInitiatorDepth ||
        !c.ended(c.request().id, kNever, IBV_WC_LOC_QP_OP_ERR))
        return false;
    c.fail_request(IBV_WC_LOC_QP_OP_ERR);
    return true;
}

// rxe's QPs no longer agree on the next PSN, whether or not it has noticed yet.
bool read_mtu(Comparison &c)
{
    if (c.flaw() != Flaw::kMtu || c.request().opcode != IBV_WR_RDMA_READ)
        return false;
    if (c.ended(c.request().id, IBV_WC_SUCCESS, IBV_WC_BAD_RESP_ERR)) {
        c.fail_request(IBV_WC_BAD_RESP_ERR);
        return true;
    }
    return c.change_status(c.request().id, IBV_WC_RETRY_EXC_ERR, IBV_WC_BAD_RESP_ERR);
}

bool controlled_qkey(Comparison &c)
{
    if (c.flaw() != Flaw::kControlledQkey || !c.ended(c.facts().receive.id, kNever, IBV_WC_SUCCESS))
        return false;

    const Completion &delivered = *find(c.ours, c.facts().receive.id);
    if (delivered.byte_len != kGrhLength + length_of(c.request().local))
        return false;
    c.add_receive(c.responder(), delivered);
    if (c.armed[c.setup.recv_cq()] == Arming::kSolicited && c.request().flags & IBV_SEND_SOLICITED)
        c.expected.wakeups[c.setup.recv_cq()] = 1;
    c.take_memory(front_of(c.facts().receive.buffers, delivered.byte_len));
    follow_srq_limit(c, true);
    return true;
}

bool partial_data(Comparison &c)
{
    return c.flaw() != Flaw::kNone && c.take_memory(c.facts().undefined);
}

bool responder_error_event(Comparison &c)
{
    const Flaw flaw = c.flaw();
    const bool denied = flaw == Flaw::kRemoteKey || flaw == Flaw::kWindowBounds;

    if (!c.is(IBV_QPT_RC) || !(denied || flaw == Flaw::kQpAccess || flaw == Flaw::kMtu))
        return false;
    const ibv_wc_status status = denied ? IBV_WC_REM_ACCESS_ERR : IBV_WC_REM_INV_REQ_ERR;
    return c.ended(c.request().id, status, status) &&
           c.add_event({denied ? IBV_EVENT_QP_ACCESS_ERR : IBV_EVENT_QP_REQ_ERR, c.responder()});
}

constexpr std::array kErrorRules = {
    Rule{"local-error", local_error, Rule::kGoOn},
    Rule{"send-queue-error", send_queue_error, Rule::kStop},
    Rule{"receive-error", receive_key, Rule::kGoOn},
    Rule{"receive-error", short_receive, Rule::kGoOn},
    Rule{"write-immediate-key", write_immediate_key, Rule::kGoOn},
    Rule{"dropped-with-srq", dropped_with_srq, Rule::kStop},
    Rule{"send-invalidate-key", send_invalidate_key, Rule::kStop},
    Rule{"window-owner", others_window, Rule::kStop},
    Rule{"accepted", uc_invalidate, Rule::kStop},
    Rule{"window-bounds", window_bounds, Rule::kStop},
    Rule{"long-datagram", long_datagram, Rule::kStop},
    Rule{"no-read-depth", no_read_depth, Rule::kStop},
    Rule{"read-mtu", read_mtu, Rule::kStop},
    Rule{"controlled-qkey", controlled_qkey, Rule::kStop},
    Rule{"partial-data", partial_data, Rule::kGoOn},
    Rule{"events", responder_error_event, Rule::kGoOn},
};

} // namespace

std::span<const Rule> error_rules()
{
    return kErrorRules;
}

} // namespace differential
