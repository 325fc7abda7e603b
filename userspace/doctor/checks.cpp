// SPDX-License-Identifier: GPL-2.0
#include "doctor/checks.h"

#include "doctor/firewall.h"
#include "sources/source.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace dca {
namespace {

/// IPv4, UDP, BTH, RETH, immediate data and ICRC
constexpr uint64_t packet_overhead = 20 + 8 + 12 + 16 + 4 + 4;
/// The provider maps a QP's two rings.
constexpr uint64_t mappings_per_qp = 2;

/// Adds findings under one check's name.
struct Report {
    Findings &findings;
    std::string check;
    std::string device;

    void add(Verdict verdict, std::string message, std::string mend) const
    {
        findings.push_back({check, device, verdict, std::move(message), std::move(mend)});
    }
    void ok(std::string message) const { add(Verdict::ok, std::move(message), {}); }
    void unchecked(const Gap &gap) const { add(Verdict::unchecked, gap.cause, gap.mend); }
    void fault(std::string message, std::string mend) const
    {
        add(Verdict::fault, std::move(message), std::move(mend));
    }
};

bool is_ours(const Device &device)
{
    return device.driver == drivers::dca;
}

/// A software device, whose packets pass through the kernel's IP stack.
bool is_soft(const Device &device)
{
    return is_ours(device) || device.driver == drivers::rxe;
}

std::string netdev_of(const Device &device)
{
    return device.ports.empty() ? "" : device.ports.front().netdev;
}

const VerbsView &verbs_of(const Host &host, const Device &device)
{
    static const VerbsView unlisted;
    const auto found = host.verbs.find(device.name);
    return found != host.verbs.end() ? found->second : unlisted;
}

void check_module(const Host &host, const Report &report)
{
    const auto &devices = host.model.devices;
    if (!host.module_loaded)
        report.fault("the rdma_dca module is not loaded", mends::load_module);
    else if (std::none_of(devices.begin(), devices.end(), is_ours))
        report.fault("rdma_dca is loaded, but there is no dca device", mends::add_device);
    else if (!host.uverbs_loaded)
        report.fault("ib_uverbs is not loaded, so no program can open a device",
                     "Load it with 'modprobe ib_uverbs'.");
    else
        report.ok("rdma_dca is loaded");
}

void check_debugfs(const Host &host, const Report &report)
{
    const auto &devices = host.model.devices;
    if (std::none_of(devices.begin(), devices.end(), is_ours))
        return;
    if (!host.model.debugfs_gap)
        report.ok("pools and QPs can be read");
    else if (host.model.debugfs_gap->mend == mends::be_root)
        report.unchecked(*host.model.debugfs_gap);
    else
        report.fault(host.model.debugfs_gap->cause, host.model.debugfs_gap->mend);
}

bool sends_inline_lists(const Release &release)
{
    // The first update of each older series that has the fix of 64.0.
    constexpr uint64_t oldest = 40;
    constexpr std::array<uint64_t, 24> updates{13, 13, 13, 12, 12, 11, 10, 9, 8, 8, 7, 7,
                                               6,  6,  5,  4,  4,  3,  2,  2, 2, 1, 1, 1};
    if (release.series < oldest || release.series >= oldest + updates.size())
        return release.series >= oldest;
    return release.update >= updates.at(release.series - oldest);
}

/// Faults of the rxe provider, which rxe and dca devices both use.
void check_rdma_core(const Host &host, const Report &report)
{
    constexpr uint64_t has_both_calls = 34;
    constexpr uint64_t mends_polling = 55;
    if (std::ranges::none_of(host.model.devices, is_soft))
        return;
    if (!host.rdma_core)
        return report.unchecked({"the release of rdma-core could not be told"});

    const Release &release = *host.rdma_core;
    const std::string name = fmt::format("rdma-core {}.{}", release.series, release.update);
    const size_t before = report.findings.size();
    if (release.series >= has_both_calls && !sends_inline_lists(release))
        report.add(Verdict::note,
                   fmt::format("in {}, ibv_wr_set_inline_data_list sends 0 bytes", name),
                   "Use ibv_wr_set_inline_data, or rdma-core 64 or later.");
    if (release.series >= has_both_calls && release.series < mends_polling)
        report.add(
            Verdict::note,
            fmt::format("in {}, ibv_end_poll after an ibv_next_poll that found nothing moves "
                        "a CQ's consumer past its producer",
                        name),
            "Use ibv_poll_cq, or rdma-core 55 or later.");
    if (report.findings.size() == before)
        report.ok(name + " has neither known fault of the rxe provider");
}

struct LimitCheck {
    const char *check;
    Allowance ProcessLimits::*allowance;
    const char *limit_name;
    uint64_t least; ///< Below this, ordinary programs run into it.
    std::string (*describe)(uint64_t);
    const char *mend;
};

const std::array<LimitCheck, 3> limit_checks{{
    {"memlock", &ProcessLimits::locked_bytes, "the memlock limit", 64 * megabyte,
     [](uint64_t bytes) {
         return format_size(static_cast<double>(bytes)) + " of registered memory";
     },
     "Raise it: 'ulimit -l unlimited', memlock in limits.conf, or LimitMEMLOCK= in a service."},
    {"descriptors", &ProcessLimits::descriptors, "the open-file limit", 256,
     [](uint64_t count) { return plural(count, "descriptor"); },
     "Raise it with 'ulimit -n'; each context and completion channel takes descriptors."},
    {"max_map_count", &ProcessLimits::mappings, "vm.max_map_count", 8192,
     [](uint64_t count) {
         return fmt::format("{} mappings (about {} QPs)", count, count / mappings_per_qp);
     },
     "Raise it, for example with 'sysctl vm.max_map_count=1048576'."},
}};

void check_limit(const Host &host, const LimitCheck &check, const Report &report)
{
    const size_t before = report.findings.size();
    for (const ProcessLimits &process : host.processes) {
        const auto &[used, limit] = process.*check.allowance;
        if (limit && process.self && *limit < check.least)
            report.fault(fmt::format("{} allows only {}", check.limit_name, check.describe(*limit)),
                         check.mend);
        else if (limit && used && *used >= *limit - *limit / 10)
            report.fault(fmt::format("{} (pid {}) has {}, and {} allows {}", process.command,
                                     process.pid, check.describe(*used), check.limit_name,
                                     check.describe(*limit)),
                         check.mend);
    }
    if (report.findings.size() != before || host.processes.empty())
        return;

    const auto self = std::find_if(host.processes.begin(), host.processes.end(),
                                   std::mem_fn(&ProcessLimits::self));
    const Figure limit =
        ((self != host.processes.end() ? *self : host.processes.front()).*check.allowance).limit;
    if (!limit)
        report.unchecked({fmt::format("{} could not be read", check.limit_name)});
    else
        report.ok(fmt::format("{} allows {}", check.limit_name,
                              *limit == UINT64_MAX ? "any amount" : check.describe(*limit)));
}

void check_provider(const Host &host, const Device &device, const Report &report)
{
    const VerbsView &verbs = verbs_of(host, device);

    if (verbs.listed && verbs.open_error.empty())
        report.ok("libibverbs opens it");
    else if (verbs.listed)
        report.fault("libibverbs cannot open it: " + verbs.open_error,
                     "Give this user /dev/infiniband/uverbs*; rdma-core's udev rules do.");
    else if (host.without_node.contains(device.name))
        report.fault("it has no node in /dev/infiniband",
                     "In a container, pass in /dev/infiniband.");
    else if (host.uverbs_loaded)
        report.fault(
            fmt::format("libibverbs has no provider for it{}",
                        is_soft(device) ? ": it needs the rxe provider" : ""),
            "Install the providers (Debian: ibverbs-providers), and see /etc/libibverbs.d.");
}

void check_port(const Host & /*host*/, const Device &device, const Report &report)
{
    for (const Port &port : device.ports) {
        if (port.state == "ACTIVE")
            report.ok(fmt::format("port {} is active{}{}", port.number,
                                  port.netdev.empty() ? "" : " on ", port.netdev));
        else
            report.fault(
                fmt::format("port {} is {}", port.number, port.state),
                port.netdev.empty()
                    ? "Check its link."
                    : fmt::format("Check the carrier, and 'ip link set {} up'.", port.netdev));
    }
}

bool has_address(const Host &host, const Gid &gid)
{
    const auto netdev = host.netdevs.find(gid.netdev);
    return netdev != host.netdevs.end() && netdev->second.addresses.contains(gid.address);
}

void check_gids(const Host &host, const Device &device, const Report &report)
{
    const std::vector<Gid> &gids = verbs_of(host, device).gids;
    const auto backed = [&](const Gid &gid) { return has_address(host, gid); };
    const auto usable = std::find_if(gids.begin(), gids.end(), backed);
    const auto bare = std::find_if_not(gids.begin(), gids.end(), backed);

    if (usable == gids.end())
        report.fault("no GID has an address behind it",
                     fmt::format("Add one with 'ip address add <ADDRESS>/<BITS> dev {}'.",
                                 netdev_of(device)));
    else if (bare != gids.end() && is_soft(device))
        report.fault(
            fmt::format("GID {} is {}, and {} has no such address, so peers cannot reach it",
                        bare->index, bare->address, bare->netdev),
            fmt::format("Have programs use GID {} ({}), or 'ip address add {}/64 dev {}'.",
                        usable->index, usable->address, bare->address, bare->netdev));
    else
        report.ok(fmt::format("GID {} has the address {}", usable->index, usable->address));
}

void check_addresses(const Host &host, const Device &device, const Report &report)
{
    for (const Device &other : host.model.devices) {
        // check_netdev() speaks of two devices on one netdev.
        if (netdev_of(other).empty() || netdev_of(other) == netdev_of(device))
            continue;
        for (const Gid &gid : verbs_of(host, device).gids) {
            const std::vector<Gid> &theirs = verbs_of(host, other).gids;
            if (!gid.address.starts_with("fe80:") &&
                std::any_of(theirs.begin(), theirs.end(),
                            [&](const Gid &their) { return their.address == gid.address; }))
                return report.fault(
                    fmt::format("{} serves the address {} too, so rdma_cm may pick either",
                                other.name, gid.address),
                    fmt::format("Keep the address on only one of {} and {}.", netdev_of(device),
                                netdev_of(other)));
        }
    }
    report.ok("no device on another netdev serves its addresses");
}

void check_netdev(const Host &host, const Device &device, const Report &report)
{
    if (!is_ours(device))
        return;
    for (const Device &other : host.model.devices) {
        if (&other != &device && is_soft(other) && netdev_of(other) == netdev_of(device))
            return report.fault(
                fmt::format("{} is on {} too, and only one of them gets its RoCE packets",
                            other.name, netdev_of(device)),
                fmt::format("Remove one, for example with 'rdma link del {}'.", other.name));
    }
    report.ok(fmt::format("no rxe link shares {}", netdev_of(device)));
}

/// Why `device` and `other`, on two netdevs of this namespace, cannot talk; nothing if they can.
std::optional<Gap> find_cut(const Host &host, const Device &device, const Device &other)
{
    const auto near = host.netdevs.find(netdev_of(device));
    const auto far = host.netdevs.find(netdev_of(other));
    if (near == host.netdevs.end() || far == host.netdevs.end() || near == far)
        return std::nullopt;

    const std::set<std::string> &subnets = near->second.subnets;
    const bool wired = near->second.uses_arp && far->second.uses_arp &&
                       std::ranges::find_first_of(subnets, far->second.subnets) != subnets.end();
    if (wired && !(near->second.accepts_local && far->second.accepts_local))
        return Gap{fmt::format("it cannot reach {}: {} and {} are in one network namespace, and so "
                               "ignore each other's ARP requests and packets",
                               other.name, near->first, far->first),
                   fmt::format("Move one to another namespace, or 'sysctl "
                               "net/ipv4/conf/{}/accept_local=1 net/ipv4/conf/{}/accept_local=1'.",
                               near->first, far->first)};
    // Two dca devices need no wire: they hand each other their packets.
    if (!wired && !is_ours(other))
        return Gap{fmt::format("it cannot reach {}: they are in one network namespace, where "
                               "packets between {} and {} take the loopback path",
                               other.name, near->first, far->first),
                   "If they are to talk, put them on the ends of a veth, in two namespaces."};
    return std::nullopt;
}

void check_reach(const Host &host, const Device &device, const Report &report)
{
    if (!is_ours(device))
        return;
    const size_t before = report.findings.size();
    for (const Device &other : host.model.devices) {
        // check_netdev() speaks of an rxe link on a dca link's netdev.
        const auto displaces = [&](const Device &ours) {
            return is_ours(ours) && netdev_of(ours) == netdev_of(other);
        };
        if (!is_ours(other) && std::ranges::any_of(host.model.devices, displaces))
            continue;
        if (const std::optional<Gap> cut =
                is_soft(other) ? find_cut(host, device, other) : std::nullopt)
            report.fault(cut->cause, cut->mend);
    }
    if (report.findings.size() == before)
        report.ok("no other link of this namespace was found cut off from it");
}

void check_mtu(const Host &host, const Device &device, const Report &report)
{
    const auto netdev = host.netdevs.find(netdev_of(device));
    if (netdev == host.netdevs.end())
        return;
    const uint64_t link_mtu = netdev->second.mtu;
    const uint64_t active_mtu = verbs_of(host, device).active_mtu;
    const auto too_big = [&](const Qp &qp) {
        return qp.peer_qpn && qp.path_mtu && *qp.path_mtu + packet_overhead > link_mtu;
    };
    const std::string mend = fmt::format("Have programs use a path MTU of at most {}, or raise the "
                                         "link's with 'ip link set {} mtu 9000'.",
                                         active_mtu, netdev->first);

    if (active_mtu + packet_overhead > link_mtu)
        report.fault(fmt::format("the MTU of {}, {}, is too small for a path MTU of {}",
                                 netdev->first, link_mtu, active_mtu),
                     fmt::format("Raise it with 'ip link set {} mtu 1500'.", netdev->first));
    else if (const auto qp = std::find_if(device.qps.begin(), device.qps.end(), too_big);
             qp != device.qps.end())
        report.fault(fmt::format("QP {}{} has a path MTU of {}, above the MTU of {}, {}", qp->qpn,
                                 qp->pid == unknown_pid ? "" : fmt::format(" (pid {})", qp->pid),
                                 qp->path_mtu.value_or(0), netdev->first, link_mtu),
                     mend);
    else if (const uint64_t drops = device.port_counter("drop_too_big").value_or(0))
        report.fault(
            fmt::format("{} did not fit the MTU of the link or the route", plural(drops, "packet")),
            mend);
    else
        report.ok(fmt::format("a path MTU of up to {} fits the MTU of {}, {}", active_mtu,
                              netdev->first, link_mtu));
}

void check_firewall(const Host &host, const Device &device, const Report &report)
{
    if (!is_soft(device))
        return;

    std::set<std::pair<std::string, bool>> paths;
    for (const Gid &gid : verbs_of(host, device).gids) {
        if (host.nft_ruleset && has_address(host, gid))
            paths.emplace(gid.netdev, gid.address.find(':') != std::string::npos);
    }
    try {
        for (const auto &[netdev, ipv6] : paths) {
            if (const auto blockage = find_blockage(host.nft_ruleset.value_or(""), netdev, ipv6))
                return report.fault(
                    fmt::format("{} may drop UDP port 4791 on {} (IPv{})", blockage->where, netdev,
                                ipv6 ? 6 : 4),
                    fmt::format("Allow it: 'nft insert rule {} udp dport 4791 accept'.",
                                blockage->chain));
        }
    } catch (const Error &error) {
        return report.unchecked({error.what()});
    }
    if (host.firewall_gap)
        report.unchecked(*host.firewall_gap);
    else
        report.ok("no rule here was found to stop UDP port 4791");
}

void check_device(const Host &host, const Device &device, Findings &findings)
{
    const auto report = [&](const char *check) { return Report{findings, check, device.name}; };
    const VerbsView &verbs = verbs_of(host, device);

    if (host.elsewhere.contains(device.name))
        return report("network").unchecked(
            {"it is in another network namespace",
             "For a node, run 'rdma-dca-stat cluster exec NODE -- rdma-dca-stat doctor'."});

    check_provider(host, device, report("provider"));
    check_port(host, device, report("port"));
    if (!verbs.listed || !verbs.open_error.empty())
        return report("network").unchecked(
            {"its addresses cannot be read until libibverbs opens it"});
    if (!verbs.ethernet)
        return;
    if (netdev_of(device).empty())
        return report("network").unchecked({"its netdev is in another network namespace",
                                            "Run doctor there, with 'nsenter --net'."});

    check_gids(host, device, report("gid"));
    check_addresses(host, device, report("address"));
    check_netdev(host, device, report("netdev"));
    check_reach(host, device, report("reach"));
    check_mtu(host, device, report("mtu"));
    check_firewall(host, device, report("firewall"));
}

void check_room_to_map(const ProcessLimits &process, uint64_t qps, const Report &report)
{
    // One more for a CQ of each QP's own, and some for the program.
    const uint64_t wanted = (mappings_per_qp + 1) * qps + 1000;
    const Figure &limit = process.mappings.limit;
    if (!limit)
        report.unchecked({"vm.max_map_count could not be read"});
    else if (*limit < wanted)
        report.fault(fmt::format("{} can take {} mappings, and vm.max_map_count is {}",
                                 plural(qps, "QP"), wanted, *limit),
                     fmt::format("Raise it with 'sysctl vm.max_map_count={}'.", wanted));
    else
        report.ok(fmt::format("vm.max_map_count allows {}", plural(qps, "QP")));
}

void check_room(const Host &host, uint64_t qps, Findings &findings)
{
    if (!host.processes.empty())
        check_room_to_map(host.processes.front(), qps, {findings, "room"});
    for (const Device &device : host.model.devices) {
        const Report report{findings, "room", device.name};
        uint64_t most = std::min(verbs_of(host, device).max_qp, verbs_of(host, device).max_cq);
        if (is_ours(device) && host.max_qid)
            most = std::min(most, *host.max_qid / 2);
        const std::string allowed = fmt::format("it allows {} with a CQ each", plural(most, "QP"));
        if (most == 0)
            report.unchecked({"its limits could not be read"});
        else if (most > qps)
            report.ok(allowed);
        else
            report.fault(allowed + ", of which the kernel has one",
                         is_ours(device)
                             ? "Raise max_qp, max_cq and max_qid, which counts both, in "
                               "/sys/module/rdma_dca/parameters."
                             : "Spread them over several devices.");
    }
}

} // namespace

Findings diagnose(const Host &host, uint64_t qps)
{
    Findings findings;
    check_module(host, {findings, "module"});
    check_debugfs(host, {findings, "debugfs"});
    check_rdma_core(host, {findings, "rdma_core"});
    for (const LimitCheck &check : limit_checks)
        check_limit(host, check, {findings, check.check});
    for (const Device &device : host.model.devices)
        check_device(host, device, findings);
    if (qps != 0)
        check_room(host, qps, findings);
    return findings;
}

} // namespace dca
