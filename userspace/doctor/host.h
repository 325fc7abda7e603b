// SPDX-License-Identifier: GPL-2.0
// The facts that `doctor` judges. Gathering them changes nothing and sends no packet.
#pragma once

#include "cli/globals.h"
#include "model/model.h"

#include <set>

namespace dca {

struct Gid {
    uint32_t index = 0;
    std::string address; ///< as inet_ntop() writes it; IPv4 is not mapped
    std::string netdev;  ///< the port's, or a VLAN on it
};

struct Netdev {
    uint64_t mtu = 0;
    std::set<std::string> addresses;
    std::set<std::string> subnets; ///< IPv4, as "10.1.0.0/24"
    bool uses_arp = true;
    bool accepts_local = false; ///< It takes packets whose source is an address of this namespace.
};

/// What libibverbs makes of a device.
struct VerbsView {
    bool listed = false;
    std::string open_error; ///< empty if it opened
    bool ethernet = false;
    uint64_t active_mtu = 0;
    uint64_t max_qp = 0;
    uint64_t max_cq = 0;
    std::vector<Gid> gids;
};

/// A process's use of something, and its limit.
struct Allowance {
    Figure used;
    Figure limit;
};

struct ProcessLimits {
    Pid pid = 0;
    std::string command;
    bool self = false; ///< The tool itself, whose limits a program started here would get too.
    Allowance locked_bytes, descriptors, mappings;
};

/// A release of rdma-core, such as 44.0.
struct Release {
    uint64_t series = 0;
    uint64_t update = 0;
};

struct Host {
    Model model; ///< every device and process, whatever the options
    bool module_loaded = false;
    Figure max_qid; ///< the module's limit on QPs and CQs together
    bool uverbs_loaded = false;
    std::optional<Release> rdma_core;
    std::map<std::string, VerbsView> verbs; ///< by device
    std::set<std::string> without_node;     ///< devices whose /dev/infiniband/uverbsN is missing
    std::set<std::string> elsewhere;        ///< devices that are not for this node, or only for one
    std::map<std::string, Netdev> netdevs;  ///< of this network namespace
    std::vector<ProcessLimits> processes;
    std::optional<std::string> nft_ruleset; ///< empty if there is no nftables
    std::optional<Gap> firewall_gap;        ///< why some rules could not be read
};

Host gather_host(const Globals &globals);

} // namespace dca
