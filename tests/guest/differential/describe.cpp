// SPDX-License-Identifier: GPL-2.0
// Programs as text.
#include <fmt/core.h>

#include "attributes.h"
#include "names.h"
#include "program.h"

namespace differential {
namespace {

std::string text(const Span &span)
{
    constexpr std::array<const char *, kKeyCount> kNames = {
        "full",         "local-only", "read-only", "no-atomics", "slice",    "other-pd",
        "deregistered", "forged",     "own",       "window-1",   "window-2", "retired"};
    return fmt::format("{}:{}+{}", kNames[span.key], span.offset, span.length);
}

std::string text(const std::vector<Span> &spans)
{
    std::string list;
    for (const Span &span : spans)
        list += (list.empty() ? "" : " ") + text(span);
    return fmt::format("{} bytes [{}]", length_of(spans), list);
}

const char *name_of(ibv_wr_opcode opcode)
{
    constexpr std::array kNames = {"WRITE",     "WRITE_IMM", "SEND", "SEND_IMM", "READ", "CMP_SWAP",
                                   "FETCH_ADD", "LOCAL_INV", "BIND", "SEND_INV", "TSO"};
    return kNames.at(opcode);
}

const char *name_of(Route route)
{
    constexpr std::array kNames = {
        "",          " with a traffic class", " with a wrong Q_Key", " with a controlled Q_Key",
        " to no QP", " by another PD's AH"};
    return kNames.at(static_cast<size_t>(route));
}

const char *name_of(Flaw flaw)
{
    constexpr std::array kNames = {"none",
                                   "refused",
                                   "early",
                                   "flushed",
                                   "opcode",
                                   "UC invalidate",
                                   "local key",
                                   "landing key",
                                   "address handle",
                                   "oversize",
                                   "controlled Q_Key",
                                   "no initiator depth",
                                   "bind",
                                   "key to invalidate",
                                   "another QP's window",
                                   "unheard",
                                   "path MTU",
                                   "QP access",
                                   "remote key",
                                   "window bounds",
                                   "no receive",
                                   "short receive",
                                   "receive's key",
                                   "full CQ",
                                   "CQ overrun"};
    static_assert(kNames.size() == static_cast<size_t>(Flaw::kCqOverrun) + 1);
    return kNames.at(static_cast<size_t>(flaw));
}

const char *when(bool condition, const char *words)
{
    return condition ? words : "";
}

std::string text(const Request &request)
{
    std::string line = fmt::format("#{} {}", request.id, name_of(request.opcode));

    if (request.opcode == IBV_WR_BIND_MW)
        line += fmt::format(" type {} access {:#x}", request.window == kWindow1 ? 1 : 2,
                            request.window_access);
    else if (request.opcode != IBV_WR_LOCAL_INV)
        line += " " + text(request.local);
    if (request.opcode != IBV_WR_SEND && request.opcode != IBV_WR_SEND_WITH_IMM)
        line += " at " + text(request.remote);
    if (is_atomic(request.opcode))
        line += fmt::format(" operands {:#x} {:#x}", request.compare_add, request.swap);
    return line + name_of(request.route) + when(request.flags & IBV_SEND_SIGNALED, " signalled") +
           when(request.flags & IBV_SEND_SOLICITED, " solicited") +
           when(request.flags & IBV_SEND_FENCE, " fenced") +
           when(request.flags & IBV_SEND_INLINE, " inline");
}

std::string text(const Post &post)
{
    std::string lines = "post";

    for (const Receive &receive : post.receives)
        lines += fmt::format("\n      QP {}: #{} RECV {}", 1 - post.qp, receive.id,
                             text(receive.buffers));
    for (size_t i = 0; i < post.requests.size(); ++i) {
        lines += fmt::format("\n      QP {}: {}", post.qp, text(post.requests[i]));
        if (post.facts.flaw != Flaw::kNone && post.facts.flawed == i)
            lines += fmt::format(" (flaw: {})", name_of(post.facts.flaw));
    }
    return lines + when(post.peer_doorbell, "\n      ring that QP's doorbell");
}

std::string text(const Connect &connect)
{
    std::string lines = "reset and connect";

    for (int qp = 0; qp < 2; ++qp) {
        const Link &link = connect.links[qp];
        lines += fmt::format("\n      QP {}: {} mtu {} access {:#x} psn {:#x} max_rd_atomic {} "
                             "max_dest_rd_atomic {} timeout {} retry_cnt {} rnr_retry {}",
                             qp, state_name(link.state), link.mtu == 0 ? 0 : 128 << link.mtu,
                             link.access, link.psn, link.max_rd_atomic, link.max_dest_rd_atomic,
                             link.timeout, link.retry_cnt, link.rnr_retry);
    }
    return lines;
}

std::string text(const Move &move)
{
    return fmt::format("move QP {} to {}{}{}", move.qp, state_name(move.state),
                       when(move.notify, " with notification"),
                       when(move.doorbell, " and ring its doorbell"));
}

std::string text(const Arm &arm)
{
    return fmt::format("arm CQ {}{}", arm.cq, when(arm.solicited_only, " for solicited events"));
}

std::string text(const ResizeCq &resize)
{
    return fmt::format("resize CQ {} to {}", resize.cq, resize.entries);
}

std::string text(const ModifySrq &modify)
{
    std::string line = "modify the SRQ:";
    if (modify.mask & IBV_SRQ_MAX_WR)
        line += fmt::format(" max_wr {}", modify.attr.max_wr);
    if (modify.mask & IBV_SRQ_LIMIT)
        line += fmt::format(" srq_limit {}", modify.attr.srq_limit);
    return line;
}

std::string text(const Register &step)
{
    return fmt::format("register {} access {:#x}", text(step.region.span), step.region.access);
}

std::string text(const Release &release)
{
    if (release.key == kOwn)
        return fmt::format("deregister own{}", when(release.has_window, ", which has a window"));
    return fmt::format("free window-{}", release.key == kWindow1 ? 1 : 2);
}

std::string text(const DestroyQp &destroy)
{
    return fmt::format("destroy QP {}{}", destroy.qp,
                       when(destroy.has_window, ", which has a window"));
}

std::string text(const TryCq &probe)
{
    return fmt::format("try a CQ of {} on vector {}", probe.entries, probe.vector);
}

std::string text(const TryQp &probe)
{
    const ibv_qp_cap &cap = probe.cap;
    return fmt::format("try a QP of type {}: depths {} {}, SGEs {} {}, inline {}", +probe.type,
                       cap.max_send_wr, cap.max_recv_wr, cap.max_send_sge, cap.max_recv_sge,
                       cap.max_inline_data);
}

std::string text(const TrySrq &probe)
{
    return fmt::format("try an SRQ: max_wr {} max_sge {} srq_limit {}", probe.attr.max_wr,
                       probe.attr.max_sge, probe.attr.srq_limit);
}

std::string text(const TryMr &probe)
{
    return fmt::format("try to {}{}", text(Register{probe.region}),
                       when(probe.unmapped, ", unmapped"));
}

std::string text(const TryAh &probe)
{
    return fmt::format("try an AH on port {}{}{}", probe.port, when(!probe.global, ", not global"),
                       when(probe.unused_gid, ", from an unused GID"));
}

std::string text(const TryModify &probe)
{
    std::string line = fmt::format(
        "try to modify a QP in {} with mask {:#x}:", state_name(probe.from), probe.mask);

    if (probe.mask & IBV_QP_STATE)
        line += fmt::format(" qp_state {}", state_name(probe.attr.qp_state));
    if (probe.mask & IBV_QP_CUR_STATE)
        line += fmt::format(" cur_qp_state {}", state_name(probe.attr.cur_qp_state));
    for (const Attribute &attribute : kAttributes)
        if (probe.mask & attribute.bit)
            line += fmt::format(" {} {}", attribute.name, attribute.get(probe.attr));
    return line;
}

} // namespace

std::string describe(const Setup &setup)
{
    const char *type = setup.type == IBV_QPT_RC ? "RC" : setup.type == IBV_QPT_UC ? "UC" : "UD";
    return fmt::format("{} over IPv{}, depths {} and {}, {} SGEs{}{}{}", type, setup.ipv6 ? 6 : 4,
                       setup.send_depth, setup.recv_depth, setup.max_sge,
                       when(setup.signal_all, ", all signalled"), when(setup.one_cq, ", one CQ"),
                       setup.srq ? fmt::format(", an SRQ with limit {}", setup.srq_limit) : "");
}

std::string describe(const Step &step)
{
    return std::visit([](const auto &action) { return text(action); }, step.action) +
           when(step.polling == Polling::kLeave, "\n      and do not poll") +
           when(step.polling == Polling::kAwait, "\n      and wait for a send to complete");
}

} // namespace differential
