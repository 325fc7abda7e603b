// SPDX-License-Identifier: GPL-2.0
// A node's namespace file is made before any other part of it, and is removed after them all. So
// the directory tells what there may be to remove, at whatever point `up` or `down` was killed.
#include "cluster/lifecycle.h"

#include "cluster/devices.h"
#include "cluster/netdevs.h"
#include "cluster/store.h"
#include "sources/cluster_record.h"
#include "util/error.h"
#include "util/stop_signals.h"
#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <set>
#include <thread>

namespace dca::cluster {
namespace {

using namespace std::chrono_literals;

void wait_until(const std::function<bool()> &done, const std::string &complaint)
{
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    while (!done()) {
        if (std::chrono::steady_clock::now() > deadline)
            throw Error(complaint);
        std::this_thread::sleep_for(5ms);
    }
}

/// For the netdevs that this thread's namespace gets from now on.
void set_ipv6_default(const char *name, const char *value)
{
    if (const std::string path = std::string("/proc/sys/net/ipv6/conf/default/") + name;
        path_exists(path))
        write_attribute(path, value);
}

void make_namespaces(const Node &node)
{
    make_namespace(CLONE_NEWNET, cluster_paths::network(node.number), [] {
        // The address of GID 0 is to work at once, and there is no router to ask for.
        set_ipv6_default("accept_dad", "0");
        set_ipv6_default("accept_ra", "0");
        set_ipv6_default("addr_gen_mode", "0");
    });
    make_namespace(CLONE_NEWUTS, cluster_paths::host_name(node.number), [&] {
        if (sethostname(node.host.data(), node.host.size()) != 0)
            throw SystemError(errno, "cannot set a node's host name");
    });
}

void connect_node(const Node &node, const Netdevs &bridge, const Cluster &cluster)
{
    bridge.add_cable(node);

    const Netdevs netdevs(cluster_paths::network(node.number));
    const int netdev = netdevs.index_of(node_netdev);
    netdevs.add_address(netdev, node);
    netdevs.set_up("lo");
    netdevs.set_up(node_netdev);
    wait_until([&] { return netdevs.is_running(node_netdev) && bridge.is_running(port_of(node)); },
               fmt::format("the link of {} does not come up", node.host));
    for (const Node &other : cluster.nodes) {
        if (other.number != node.number)
            netdevs.add_neighbour(netdev, other);
    }
}

std::string hosts_file(const Cluster &cluster)
{
    std::string text;
    for (const Node &node : cluster.nodes)
        text += fmt::format("{}\t{}\n", node.address, node.host);
    return text + read_attribute("/etc/hosts").value_or("") + '\n';
}

void build(Store &store, uint32_t count)
{
    const StopSignals signals;
    Cluster &cluster = store.cluster;
    for (uint32_t number = 1; number <= count; number++)
        require_free_name(cluster.nodes.emplace_back(plan_node(number)));

    make_namespace(CLONE_NEWNET, cluster_paths::bridge,
                   [] { set_ipv6_default("disable_ipv6", "1"); });
    const Netdevs bridge(cluster_paths::bridge);
    bridge.add_bridge();
    for (Node &node : cluster.nodes) {
        make_namespaces(node);
        connect_node(node, bridge, cluster);
        node.gid_index = add_device(node);
        if (signals.wait(-1, StopSignals::Clock::now()) == StopSignals::Wake::stop)
            throw Error("interrupted; no cluster is up");
    }
    publish(cluster_paths::hosts, hosts_file(cluster));
    store.save();
}

/// Those that exist, whole or in part.
std::vector<Node> find_nodes()
{
    std::vector<Node> nodes;
    for (uint32_t number = 1; number <= max_nodes; number++) {
        if (path_exists(cluster_paths::network(number)))
            nodes.push_back(plan_node(number));
    }
    return nodes;
}

std::vector<std::string> list_threads(const std::string &pid)
try {
    return list_directory("/proc/" + pid + "/task");
} catch (const SystemError &error) {
    if (!error.gone())
        throw;
    return {};
}

/// The processes that are in some namespace of one of the nodes.
std::set<pid_t> find_residents(const std::vector<Node> &nodes)
{
    const auto identify = [](const std::string &path) {
        struct stat status {};
        return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
    };
    std::set<ino_t> namespaces;
    for (const Node &node : nodes) {
        for (const std::string &path :
             {cluster_paths::network(node.number), cluster_paths::host_name(node.number)}) {
            if (holds_namespace(path))
                namespaces.insert(identify(path));
        }
    }
    namespaces.erase(0);

    std::set<pid_t> residents;
    for (const std::string &name : list_directory("/proc")) {
        const std::optional<uint64_t> pid = to_number(name);
        if (!pid)
            continue;
        std::vector<std::string> tasks{name};
        // A main thread that has ended has no namespaces, and the others may run on.
        if (identify("/proc/" + name + "/ns/net") == 0)
            tasks = list_threads(name);
        for (const std::string &task : tasks) {
            if (namespaces.contains(identify("/proc/" + task + "/ns/net")) ||
                namespaces.contains(identify("/proc/" + task + "/ns/uts")))
                residents.insert(static_cast<pid_t>(*pid));
        }
    }
    return residents;
}

/// Returns the number of nodes. Their netdevs and the bridge go with their namespaces.
size_t dismantle(Store &store)
{
    const std::vector<Node> nodes = find_nodes();
    if (find_residents(nodes).contains(getpid()))
        throw Error("a node cannot take its own cluster down", "Do that from outside the nodes.");

    store.remove_record();
    // A process may fork while it is being killed, so that takes several rounds.
    const auto kill_residents = [&] {
        const std::set<pid_t> residents = find_residents(nodes);
        for (const pid_t pid : residents)
            kill(pid, SIGKILL);
        return residents.empty();
    };
    wait_until(kill_residents, "a process on one of the nodes does not end");

    for (const Node &node : nodes) {
        const std::string network = cluster_paths::network(node.number);
        remove_device(node, holds_namespace(network) ? network : "");
    }
    store.clear();
    return nodes.size();
}

} // namespace

Cluster bring_up(uint32_t count)
{
    Store store = Store::create();
    if (!store.cluster.nodes.empty())
        throw Error(fmt::format("a cluster of {} is already up",
                                plural(store.cluster.nodes.size(), "node")),
                    "'rdma-dca-stat cluster down' removes it.");

    dismantle(store);
    try {
        build(store, count);
    } catch (...) {
        dismantle(store);
        std::move(store).destroy();
        throw;
    }
    return store.cluster;
}

size_t take_down()
{
    if (!path_exists(cluster_paths::directory))
        return 0;
    Store store = Store::create();
    const size_t count = dismantle(store);
    std::move(store).destroy();
    return count;
}

} // namespace dca::cluster
