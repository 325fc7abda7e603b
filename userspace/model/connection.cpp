// SPDX-License-Identifier: GPL-2.0
#include "model/connection.h"

#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {
namespace {

// The reasons for a REJ, from the InfiniBand specification.
constexpr uint64_t reason_timeout = 4;
constexpr uint64_t reason_no_listener = 8;
constexpr uint64_t reason_stale = 10;
constexpr uint64_t reason_consumer = 28;

std::string_view port_of(std::string_view address)
{
    return address.substr(address.rfind(':') + 1);
}

/// Without its port, or the brackets of IPv6.
std::string_view host_of(std::string_view address)
{
    const std::string_view host = address.substr(0, address.rfind(':'));
    return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

/// What explains a silence: a cut, where one is known.
std::string cut_or(const Connection &end, const std::string &guess)
{
    return end.cut.empty() ? guess : end.cut;
}

Remark remark_on(const Connection &end, std::string kind, std::string_view fate)
{
    return {.kind = std::move(kind),
            .device = end.device,
            .pid = end.pid,
            .command = end.command,
            .object = end.qpn ? fmt::format("QP {}", *end.qpn) : "",
            .qpn = end.qpn,
            .unix_ns = end.changed_ns,
            .summary = printable(fmt::format("the connection from {} to {} {}",
                                             end.client ? end.local : end.remote,
                                             end.client ? end.remote : end.local, fate))};
}

/// "the server (the peer)"
std::string name_actor(const Connection &end)
{
    return fmt::format("the {} ({})", end.by_us == end.client ? "client" : "server",
                       end.by_us ? "this end" : "the peer");
}

Remark explain_rejection(const Connection &end)
{
    const auto tell = [&](const char *kind, const std::string &fate, std::string detail) {
        Remark remark = remark_on(end, kind, fate);
        remark.details = {std::move(detail)};
        return remark;
    };
    if (end.reason == reason_no_listener)
        return tell("refused", "was refused by the server's host",
                    fmt::format("nothing listens on port {} at that address",
                                printable(port_of(end.client ? end.remote : end.local))));
    if (end.reason == reason_timeout)
        return tell("timed_out", "timed out",
                    cut_or(end, name_actor(end) + " gave up waiting for the other"));

    const std::string fate = "was rejected by " + name_actor(end);
    if (end.reason == reason_consumer)
        return tell("rejected", fate,
                    "its program called rdma_reject(), or dropped the request, or its backlog "
                    "was full");
    if (end.reason == reason_stale)
        return tell("rejected", fate, "it still knows an earlier connection of the same QP");
    return tell("rejected", fate, fmt::format("the reason is number {} of the CM's", end.reason));
}

} // namespace

std::optional<Remark> Connection::ending() const
{
    if (state == "rejected")
        return explain_rejection(*this);
    if (state == "disconnected")
        return remark_on(*this, "disconnected", "was disconnected by " + name_actor(*this));
    if (state != "requested" || !client || tries < max_tries)
        return std::nullopt;

    Remark remark = remark_on(*this, "timed_out", "timed out");
    remark.details = {
        cut_or(*this, fmt::format("the server answered none of {}: its host is unreachable, has no "
                                  "RDMA device, or blocks UDP port 4791",
                                  plural(tries, "request")))};
    return remark;
}

void find_listeners(Connections &connections, const std::vector<CmId> &ids)
{
    std::map<std::pair<std::string_view, std::string_view>, const CmId *> listeners;
    for (const CmId &id : ids) {
        if (id.state == "LISTEN" && id.pid != unknown_pid)
            listeners.emplace(std::pair{std::string_view(id.device), port_of(id.local)}, &id);
    }
    for (Connection &end : connections.ends) {
        const auto listener = listeners.find({end.device, port_of(end.local)});
        if (end.client || end.pid || end.reason == reason_no_listener ||
            listener == listeners.end())
            continue;
        end.pid = listener->second->pid;
        end.command = listener->second->command;
    }
}

void find_cuts(Connections &connections, const Cluster &cluster)
{
    for (Connection &end : connections.ends) {
        if (const auto path = cluster.path(end.device, host_of(end.remote)))
            end.cut = cluster.describe_cut(*path, {end.began_ns, end.changed_ns});
    }
}

std::vector<Remark> find_unanswered(const Connections &connections,
                                    std::chrono::nanoseconds patience)
{
    std::vector<Remark> waits;
    for (const Connection &end : connections.ends) {
        const std::chrono::nanoseconds age(connections.now_ns - end.began_ns);
        if (end.state != "requested" || end.ending() || age < patience)
            continue;
        Remark &wait = waits.emplace_back(remark_on(end, end.client ? "unanswered" : "unaccepted",
                                                    "has waited " + format_duration(age)));
        wait.details = {end.client ? cut_or(end, "the server has neither accepted nor rejected it")
                                   : "this end has called neither rdma_accept() nor rdma_reject()"};
    }
    return waits;
}

} // namespace dca
