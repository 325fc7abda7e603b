// SPDX-License-Identifier: GPL-2.0
// The netdevs of one network namespace.
#pragma once

#include "cluster/plan.h"
#include "cluster/socket.h"

namespace dca::cluster {

class Netdevs {
public:
    explicit Netdevs(const std::string &network) : socket_(NETLINK_ROUTE, network) {}

    void add_bridge() const;
    /// A veth from the bridge, which is here, to the node's namespace.
    void add_cable(const Node &node) const;

    void set_up(const std::string &name) const;
    void add_address(int netdev, const Node &node) const;
    void add_neighbour(int netdev, const Node &node) const;

    [[nodiscard]] int index_of(const std::string &name) const;
    /// Whether it has a carrier, and the stack and the bridge know that.
    [[nodiscard]] bool is_running(const std::string &name) const;
    [[nodiscard]] const Socket &socket() const { return socket_; }

private:
    Socket socket_;
};

} // namespace dca::cluster
