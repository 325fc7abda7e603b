// SPDX-License-Identifier: GPL-2.0
#include "doctor/host.h"

#include "sources/cluster_record.h"
#include "sources/netlink.h"
#include "sources/procfs.h"
#include "sources/source.h"
#include "util/error.h"
#include "util/file.h"
#include "util/owned.h"
#include "util/text.h"
#include "util/units.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <infiniband/verbs.h>
#include <net/if.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <system_error>

namespace dca {
namespace {

constexpr const char *verbs_class = "/sys/class/infiniband_verbs";

std::string address_text(int family, const void *address)
{
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(family, address, text.data(), text.size());
    return text.data();
}

std::string gid_text(const ibv_gid &gid)
{
    constexpr std::string_view mapped = "::ffff:";
    const std::string text = address_text(AF_INET6, gid.raw);
    return text.starts_with(mapped) ? text.substr(mapped.size()) : text;
}

std::string netdev_name(unsigned index)
{
    std::array<char, IF_NAMESIZE> name{};
    return if_indextoname(index, name.data()) != nullptr ? name.data() : "";
}

VerbsView view_device(ibv_device *device)
{
    VerbsView view{.listed = true};
    const Owned<ibv_context, ibv_close_device> context(ibv_open_device(device));
    ibv_port_attr port{};
    if (const int code = context ? ibv_query_port(context.get(), 1, &port) : errno;
        !context || code != 0) {
        view.open_error = std::generic_category().message(code);
        return view;
    }
    view.ethernet =
        port.link_layer == IBV_LINK_LAYER_ETHERNET && device->transport_type == IBV_TRANSPORT_IB;
    view.active_mtu = 128U << static_cast<unsigned>(port.active_mtu);
    if (ibv_device_attr limits{}; ibv_query_device(context.get(), &limits) == 0) {
        view.max_qp = static_cast<uint64_t>(limits.max_qp);
        view.max_cq = static_cast<uint64_t>(limits.max_cq);
    }

    if (!view.ethernet)
        return view;

    // The most that one call can return
    std::vector<ibv_gid_entry> table(UINT16_MAX / sizeof(ibv_gid_entry));
    const ssize_t count = ibv_query_gid_table(context.get(), table.data(), table.size(), 0);
    if (count < 0)
        view.open_error = std::generic_category().message(static_cast<int>(-count));
    table.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
    for (const ibv_gid_entry &entry : table) {
        if (entry.port_num == 1 && entry.gid_type == IBV_GID_TYPE_ROCE_V2)
            view.gids.push_back(
                {entry.gid_index, gid_text(entry.gid), netdev_name(entry.ndev_ifindex)});
    }
    return view;
}

std::map<std::string, VerbsView> view_devices()
{
    std::map<std::string, VerbsView> views;
    int count = 0;
    const Owned<ibv_device *, ibv_free_device_list> devices(ibv_get_device_list(&count));
    for (int i = 0; devices && i < count; i++)
        views[ibv_get_device_name(devices.get()[i])] = view_device(devices.get()[i]);
    return views;
}

std::set<std::string> devices_without_node()
{
    std::set<std::string> devices;
    for (const std::string &node : DirectoryTree(verbs_class).list("")) {
        const auto device = read_attribute(fmt::format("{}/{}/ibdev", verbs_class, node));
        if (device && !path_exists("/dev/infiniband/" + node))
            devices.insert(*device);
    }
    return devices;
}

std::set<std::string> devices_elsewhere(const Model &model)
{
    const Cluster cluster = read_cluster();
    const Node *here = find_this_node(cluster);
    std::set<std::string> devices;
    for (const Device &device : model.devices) {
        if (cluster.owner_of(device.name) != here)
            devices.insert(device.name);
    }
    return devices;
}

std::string subnet_text(const ifaddrs &entry)
{
    const auto ipv4 = [](const sockaddr *address) {
        return reinterpret_cast<const sockaddr_in *>(address)->sin_addr.s_addr;
    };
    const in_addr_t mask = ipv4(entry.ifa_netmask);
    const in_addr_t network = ipv4(entry.ifa_addr) & mask;
    return fmt::format("{}/{}", address_text(AF_INET, &network), std::popcount(mask));
}

bool accepts_local(const std::string &netdev)
{
    return read_attribute("/proc/sys/net/ipv4/conf/" + netdev + "/accept_local").value_or("0") !=
           "0";
}

/// The library's file is named for the release, as in libibverbs.so.1.14.44.0, and its providers
/// come with it.
std::optional<Release> find_rdma_core()
{
    Dl_info library{};
    if (dladdr(dlsym(RTLD_NEXT, "ibv_get_device_name"), &library) == 0)
        return std::nullopt;
    const std::string name = link_name(library.dli_fname);
    const std::vector<std::string_view> parts = split(name, '.');
    const Figure series = parts.size() > 5 ? to_number(parts[4]) : std::nullopt;
    if (!series)
        return std::nullopt;
    return Release{*series, to_number(parts[5]).value_or(0)};
}

std::map<std::string, Netdev> list_netdevs()
{
    ifaddrs *first = nullptr;
    if (getifaddrs(&first) != 0)
        throw SystemError(errno, "cannot list the network interfaces");
    const Owned<ifaddrs, freeifaddrs> owner(first);

    std::map<std::string, Netdev> netdevs;
    for (const ifaddrs *entry = first; entry != nullptr; entry = entry->ifa_next) {
        Netdev &netdev =
            netdevs[std::string(split(entry->ifa_name, ':').front())]; // eth0:1 is a label
        const sockaddr *address = entry->ifa_addr;
        if (address != nullptr && address->sa_family == AF_INET)
            netdev.addresses.insert(
                address_text(AF_INET, &reinterpret_cast<const sockaddr_in *>(address)->sin_addr));
        if (address != nullptr && address->sa_family == AF_INET && entry->ifa_netmask != nullptr)
            netdev.subnets.insert(subnet_text(*entry));
        netdev.uses_arp = (entry->ifa_flags & IFF_NOARP) == 0;
        if (address != nullptr && address->sa_family == AF_INET6)
            netdev.addresses.insert(address_text(
                AF_INET6, &reinterpret_cast<const sockaddr_in6 *>(address)->sin6_addr));
    }

    // Not from sysfs, which shows the namespace that mounted it.
    const Fd any_socket(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    for (auto &[name, netdev] : netdevs) {
        netdev.accepts_local = accepts_local("all") || accepts_local(name);
        ifreq request{};
        name.copy(request.ifr_name, IF_NAMESIZE - 1);
        if (ioctl(any_socket.get(), SIOCGIFMTU, &request) == 0)
            netdev.mtu = static_cast<uint64_t>(request.ifr_mtu);
    }
    return netdevs;
}

ProcessLimits limits_of(Pid pid)
{
    const Figure pinned_kb = process_status(pid, "VmPin");
    return {
        .pid = pid,
        .command = process_command(pid).value_or(""),
        .self = pid == static_cast<Pid>(getpid()),
        .locked_bytes = {pinned_kb ? Figure(*pinned_kb * kilobyte) : std::nullopt,
                         process_locks_freely(pid) ? UINT64_MAX
                                                   : process_limit(pid, "Max locked memory")},
        .descriptors = {process_descriptors(pid), process_limit(pid, "Max open files")},
        .mappings = {process_mappings(pid),
                     to_number(read_attribute("/proc/sys/vm/max_map_count").value_or(""))},
    };
}

std::vector<ProcessLimits> list_limits(const Globals &globals, const Model &model)
{
    if (globals.pid && !path_exists(fmt::format("/proc/{}", *globals.pid)))
        throw Error(fmt::format("there is no process {}", *globals.pid));
    if (globals.pid)
        return {limits_of(*globals.pid)};

    std::set<Pid> pids{static_cast<Pid>(getpid())};
    for (const Device &device : model.devices) {
        for (const Pid pid :
             device.index ? Netlink(device.network).users(*device.index) : std::vector<Pid>())
            pids.insert(pid);
    }
    std::vector<ProcessLimits> processes;
    processes.reserve(pids.size());
    for (const Pid pid : pids)
        processes.push_back(limits_of(pid));
    return processes;
}

/// Nothing if the program cannot be run, or fails.
std::optional<std::string> output_of(std::vector<const char *> arguments)
{
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
        return std::nullopt;
    const Fd reading(ends[0]);
    Fd writing(ends[1]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const Owned<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> owner(&actions);
    posix_spawn_file_actions_adddup2(&actions, writing.get(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    arguments.push_back(nullptr);
    pid_t child = 0;
    if (posix_spawnp(&child, arguments[0], &actions, nullptr, const_cast<char **>(arguments.data()),
                     environ) != 0)
        return std::nullopt;

    writing = Fd();
    std::string output = read_all(reading, arguments[0]);
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0)
        return std::nullopt;
    return output;
}

void read_firewall(Host &host)
{
    for (const char *tables : {"/proc/net/ip_tables_names", "/proc/net/ip6_tables_names"}) {
        if (read_attribute(tables).value_or("").find("filter") != std::string::npos)
            host.firewall_gap = {"legacy iptables is in use, and its rules were not read",
                                 "See that 'iptables-legacy -S' lets UDP port 4791 in and out."};
    }
    // With no device there is nothing to judge, and asking would load nf_tables.
    if (host.model.devices.empty())
        return;

    host.nft_ruleset = output_of({"nft", "--stateless", "list", "ruleset"});
    if (!host.nft_ruleset && module_loaded("nf_tables"))
        host.firewall_gap = {"the nftables rules could not be read",
                             geteuid() == 0 ? "Install nft (Debian: nftables)." : mends::be_root};
}

} // namespace

Host gather_host(const Globals &globals)
{
    Host host;
    host.model = Source(Globals{.debugfs = globals.debugfs})
                     .try_read({.qps = true, .qp_verbs = true, .port_counters = true});
    host.module_loaded = module_loaded(drivers::dca);
    host.max_qid =
        to_number(read_attribute("/sys/module/rdma_dca/parameters/max_qid").value_or(""));
    host.uverbs_loaded = path_exists(verbs_class);
    host.processes = list_limits(globals, host.model);
    host.rdma_core = find_rdma_core();
    host.verbs = view_devices();
    host.without_node = devices_without_node();
    host.elsewhere = devices_elsewhere(host.model);
    host.netdevs = list_netdevs();
    read_firewall(host);
    return host;
}

} // namespace dca
