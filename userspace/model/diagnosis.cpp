// SPDX-License-Identifier: GPL-2.0
#include "model/phrases.h"
#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {

std::optional<uint32_t> Diagnosis::qpn() const
{
    if (!context.has("qpn"))
        return std::nullopt;
    return static_cast<uint32_t>(context.number("qpn"));
}

std::string Diagnosis::subject() const
{
    const std::string owner = pid() == kernel_pid
                                  ? "the kernel"
                                  : fmt::format("{} (pid {}{})", context.text("comm"), pid(),
                                                exited.value_or(false) ? ", exited" : "");
    return fmt::format("{} {} {}, {}", device(), qpn() ? "QP" : "CQ", context.index(), owner);
}

std::vector<std::string> Diagnosis::lines() const
{
    std::vector<std::string> lines{fmt::format("{}: {}:", subject(), summary)};
    for (const std::string &detail : details)
        lines.push_back("  " + detail);
    return lines;
}

bool is_command(std::string_view kept, std::string_view name)
{
    constexpr size_t length = 15;
    return kept == printable(name.substr(0, length));
}

namespace phrases {
namespace {

/// From the last progress of `qp` until its context was taken.
Period time_of_silence(const Record &qp)
{
    constexpr uint64_t ns_per_ms = 1'000'000;
    constexpr uint64_t slack_ms = 20; // The wait is counted in clock ticks.
    const uint64_t now = qp.number("time");
    return {now - std::min(now, (qp.number("progress_ms") + slack_ms) * ns_per_ms), now};
}

/// What the device at the far end of a wire did with the packets that `qp` is waiting on.
std::string far_drop(const Record &qp, const Evidence &evidence)
{
    const uint64_t began = time_of_silence(qp).from_ns;
    for (const Record &drop : evidence.drops) {
        if (drop.number("qpn") == qp.number("dest_qpn") && drop.number("time") >= began &&
            drop.number("psn") == qp.number("unacked_psn") &&
            drop.text("sgid") == qp.text("sgid") && drop.text("dgid") == qp.text("dgid"))
            return drop.text("drop");
    }
    return "none";
}

std::string why_unreachable(const Record &qp, const std::string &drop)
{
    if (drop == "no_route")
        return fmt::format("there is no route to it from {}", qp.text("sgid"));
    if (drop == "link_down")
        return "the link is down";
    if (drop == "too_big")
        return fmt::format("a path MTU of {} does not fit the link's MTU", qp.number("path_mtu"));
    return drop == "policy" ? "a firewall here rejects the packets" : "";
}

std::string why_dropped(const Record &qp, const std::string &drop)
{
    if (drop == "injected")
        return "the packets were dropped on purpose";
    if (drop == "qp_state" && qp.number("peer_exists") != 0)
        return fmt::format("{} is in state {}, and takes no packets", peer(qp),
                           qp.text("peer_state"));
    if (drop == "qp_state")
        return fmt::format("{} is not in RTR or RTS, and takes no packets", peer(qp));
    if (drop == "wrong_peer")
        return fmt::format("{} is not connected to {}", peer(qp), qp.text("sgid"));
    if (drop == "opcode")
        return fmt::format("{} is not of type {}", peer(qp), qp.text("type"));
    return fmt::format("the packets were dropped; see the counter drop_{}", drop);
}

std::string psn_mismatch(const Record &qp)
{
    const bool local = qp.number("peer_exists") != 0;
    return fmt::format("{} expects PSN {}, and this QP sends PSN {}: its sq_psn must be the "
                       "peer's rq_psn",
                       peer(qp), qp.number(local ? "peer_expected_psn" : "answered_psn"),
                       qp.number("unacked_psn"));
}

/// Between two nodes, the cluster's record says whether the link is to blame.
std::optional<Silence> explain_by_cluster(const Record &qp, const std::string &drop,
                                          const Cluster &cluster)
{
    const std::optional<Path> path = cluster.path(qp.device(), qp.text("dgid"));
    if (!path)
        return std::nullopt;

    if (drop == "no_qp" && qp.number("rx_pkts") != 0)
        return Silence{"no_such_qp",
                       fmt::format("the peer is dead, and the link is not: {} got the "
                                   "packets, but no longer has a QP {}",
                                   path->far->host, qp.number("dest_qpn"))};
    if (drop != "none")
        return std::nullopt;
    if (std::string cut = cluster.describe_cut(*path, time_of_silence(qp)); !cut.empty())
        return Silence{"link_cut", std::move(cut)};
    if (const std::string shapes = cluster.describe_shapes(*path, time_of_silence(qp));
        !shapes.empty() && qp.number("psn_mismatch") == 0)
        return Silence{"peer_silent",
                       fmt::format("{} did not answer in time, and {}", peer(qp), shapes)};
    return std::nullopt;
}

} // namespace

Diagnosis about(const Record &context, const Evidence &evidence)
{
    Diagnosis diagnosis{.context = context};
    if (evidence.has_exited)
        diagnosis.exited = diagnosis.pid() != kernel_pid && evidence.has_exited(diagnosis.pid());
    return diagnosis;
}

std::string operation(const Record &qp, std::string_view field)
{
    std::string name = qp.text(field);
    if (name.empty() || name == "NONE" || name == std::to_string(qp.number(field)))
        return "request";
    std::replace(name.begin(), name.end(), '_', ' ');
    return name;
}

std::string peer(const Record &qp)
{
    const std::string device = qp.text("peer_device");
    std::string name = fmt::format("QP {}", qp.number("dest_qpn"));
    if (device.empty())
        return name + " at " + qp.text("dgid");
    return device == qp.device() ? name : device + ' ' + name;
}

std::string peer_owner(const Record &qp)
{
    const uint64_t pid = qp.number("peer_pid");
    if (qp.text("peer_comm").empty() || pid == qp.number("pid"))
        return {};
    return fmt::format("{} belongs to {}", peer(qp),
                       pid == kernel_pid ? "the kernel"
                                         : fmt::format("{} (pid {})", qp.text("peer_comm"), pid));
}

std::string no_receive(const Record &qp, bool past)
{
    const uint64_t srq = qp.number("peer_srqn");
    return fmt::format("{} {} no receive posted{}", peer(qp), past ? "had" : "has",
                       srq != 0 ? fmt::format(" in its SRQ {}", srq) : "");
}

Silence explain_silence(const Record &qp, const Evidence &evidence)
{
    std::string drop = qp.text("first_drop");
    if (drop == "none" || drop == "backlog" || drop == "unexpected_response")
        drop = far_drop(qp, evidence);

    if (std::optional<Silence> silence = explain_by_cluster(qp, drop, evidence.cluster))
        return std::move(*silence);
    if (const std::string why = why_unreachable(qp, drop); !why.empty())
        return {"unreachable", fmt::format("{} is unreachable: {}", qp.text("dgid"), why)};
    if (drop == "no_qp") {
        const std::string device = qp.text("peer_device");
        return {"no_such_qp",
                fmt::format("there is no QP {} {}: the QPN is wrong, or that QP "
                            "has been destroyed",
                            qp.number("dest_qpn"),
                            device.empty() ? "at " + qp.text("dgid") : "on " + device)};
    }
    if (const uint64_t other = qp.number("peer_dest_qpn"); other != 0 && other != qp.index())
        return {"peer_dropped",
                fmt::format("{} is connected to QP {}, not to this one", peer(qp), other)};
    if (qp.number("psn_mismatch") != 0 || drop == "sequence")
        return {"psn_mismatch", psn_mismatch(qp)};
    if (drop != "none")
        return {"peer_dropped", why_dropped(qp, drop)};

    if (qp.number("rx_pkts") != 0)
        return {"peer_silent", fmt::format("{} has stopped answering: it has failed or gone, or "
                                           "has become unreachable",
                                           peer(qp))};
    return {"peer_silent", fmt::format("{} has never answered: the host is unreachable, has no "
                                       "such QP ready, or blocks UDP port 4791",
                                       peer(qp))};
}

} // namespace phrases
} // namespace dca
