// SPDX-License-Identifier: GPL-2.0
// Connections, as the connection manager's messages and its cm_ids show them.
#pragma once

#include "model/cluster.h"
#include "model/remark.h"

#include <chrono>

namespace dca {

/// One end of a connection. Addresses have their ports.
struct Connection {
    std::string device;
    std::optional<Pid> pid; ///< A server has none until it has a QP, unless it is still listening.
    std::string command;
    std::string local, remote;
    Figure qpn;
    bool client = false;
    std::string state; ///< requested, accepted, established, rejected or disconnected
    bool by_us = false;
    uint64_t reason = 0; ///< of a rejection
    uint64_t tries = 0, max_tries = 0;
    uint64_t began_ns = 0, changed_ns = 0;
    std::string cut; ///< in words, if a cluster's link was cut while the connection was being made

    /// Its kind is refused, rejected, timed_out or disconnected. Nothing, while it has not ended.
    [[nodiscard]] std::optional<Remark> ending() const;
};

struct Connections {
    uint64_t now_ns = 0;
    std::vector<Connection> ends; ///< by the time of their last change
};

/// What RDMA netlink lists.
struct CmId {
    std::string device;
    uint64_t id = 0;
    Pid pid = 0;
    std::string command;
    std::string state;
    std::string local, remote;
    Figure qpn;
};

/// Gives each server's end that has no owner that of its listener.
void find_listeners(Connections &connections, const std::vector<CmId> &ids);

void find_cuts(Connections &connections, const Cluster &cluster);

/// The requests that no server has answered for `patience`.
std::vector<Remark> find_unanswered(const Connections &connections,
                                    std::chrono::nanoseconds patience);

} // namespace dca
