// SPDX-License-Identifier: GPL-2.0
// A fault is recorded as beginning before it is applied, and as ending after it is undone, so that
// its period takes in every packet that it has touched.
#include "cluster/faults.h"

#include "cluster/traffic_control.h"
#include "sources/cluster_record.h"

#include <algorithm>

namespace dca::cluster {
namespace {

uint64_t unix_now_ns()
{
    const std::chrono::nanoseconds time = std::chrono::system_clock::now().time_since_epoch();
    return static_cast<uint64_t>(time.count());
}

template <typename Event, typename Choose>
void end_those(std::vector<Event> &events, const Choose &chosen)
{
    for (Event &event : events) {
        if (event.period.lasts() && chosen(event))
            event.period.until_ns = unix_now_ns();
    }
}

void shape_both_ways(const Netdevs &bridge, const Node &node, const LinkShape &shape)
{
    const Netdevs inside(cluster_paths::network(node.number));
    Egress(inside, node_netdev).shape(shape);
    Egress(bridge, port_of(node)).shape(shape);
}

} // namespace

void cut(Store &store, const Node &a, const Node &b)
{
    const std::vector<uint32_t> already = store.cluster.cut_off_from(a);
    if (std::ranges::binary_search(already, b.number))
        return;

    store.cluster.cuts.push_back({a.number, b.number, {unix_now_ns()}});
    const Netdevs bridge(cluster_paths::bridge);
    Egress(bridge, port_of(a)).block(b);
    Egress(bridge, port_of(b)).block(a);
    store.save();
}

void heal(Store &store, const Node &a, const Node &b)
{
    const Netdevs bridge(cluster_paths::bridge);
    Egress(bridge, port_of(a)).unblock(b);
    Egress(bridge, port_of(b)).unblock(a);
    end_those(store.cluster.cuts, [&](const Cut &cut) { return cut.parts(a.number, b.number); });
    store.save();
}

void reshape(Store &store, const Node &node, const LinkShape &shape)
{
    const Period period{unix_now_ns()};
    shape_both_ways(Netdevs(cluster_paths::bridge), node, shape);
    end_those(store.cluster.shapings, [&](const Shaping &old) { return old.node == node.number; });
    if (shape != LinkShape())
        store.cluster.shapings.push_back({node.number, shape, period});
    store.save();
}

// It goes by the nodes and not by the record, which lacks the work of a command that was killed.
void heal_all(Store &store)
{
    const Netdevs bridge(cluster_paths::bridge);
    for (const Node &node : store.cluster.nodes) {
        Egress(bridge, port_of(node)).unblock_all();
        shape_both_ways(bridge, node, {});
    }
    const auto all = [](const auto &) { return true; };
    end_those(store.cluster.cuts, all);
    end_those(store.cluster.shapings, all);
    store.save();
}

} // namespace dca::cluster
