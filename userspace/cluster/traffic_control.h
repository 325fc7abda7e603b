// SPDX-License-Identifier: GPL-2.0
// What leaves by one netdev: netem shapes it, and u32 filters drop some of it.
#pragma once

#include "cluster/netdevs.h"

namespace dca::cluster {

/// Each of these may be repeated, and undoing what was not done is no error.
class Egress {
public:
    /// `netdevs` must outlive it.
    Egress(const Netdevs &netdevs, const std::string &name)
        : socket_(netdevs.socket()), netdev_(netdevs.index_of(name))
    {
    }

    void shape(const LinkShape &shape) const;

    /// Drops every frame that `source` has sent, whatever its protocol or destination.
    void block(const Node &source) const;
    void unblock(const Node &source) const;
    void unblock_all() const;

private:
    void remove_qdisc(uint32_t parent) const;

    const Socket &socket_;
    int netdev_;
};

} // namespace dca::cluster
