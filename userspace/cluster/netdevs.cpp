// SPDX-License-Identifier: GPL-2.0
#include "cluster/netdevs.h"

#include "sources/cluster_record.h"
#include "util/file.h"

#include <fcntl.h>
#include <linux/if.h>
#include <netlink/route/addr.h>
#include <netlink/route/link/bridge.h>
#include <netlink/route/link/veth.h>
#include <netlink/route/neighbour.h>

namespace dca::cluster {
namespace {

using Address = Owned<nl_addr, nl_addr_put>;
using Link = Owned<rtnl_link, rtnl_link_put>;

Address link_address(const Node &node)
{
    const Mac mac = mac_of(node);
    return own<nl_addr_put>(nl_addr_build(AF_LLC, mac.data(), mac.size()));
}

Address ip_address(const std::string &text)
{
    nl_addr *address = nullptr;
    check(nl_addr_parse(text.c_str(), AF_UNSPEC, &address), "read the address " + text);
    return Address(address);
}

Link find_link(const Socket &socket, const std::string &name)
{
    rtnl_link *link = nullptr;
    check(rtnl_link_get_kernel(socket.get(), 0, name.c_str(), &link), "find the netdev " + name);
    return Link(link);
}

} // namespace

void Netdevs::add_bridge() const
{
    const Link bridge = own<rtnl_link_put>(rtnl_link_bridge_alloc());
    rtnl_link_set_name(bridge.get(), bridge_netdev);
    rtnl_link_set_flags(bridge.get(), IFF_UP);
    check(rtnl_link_add(socket_.get(), bridge.get(), NLM_F_CREATE | NLM_F_EXCL), "add a bridge",
          "CONFIG_BRIDGE");
}

void Netdevs::add_cable(const Node &node) const
{
    const Link port = own<rtnl_link_put>(rtnl_link_veth_alloc());
    rtnl_link_set_name(port.get(), port_of(node).c_str());
    rtnl_link_set_mtu(port.get(), link_mtu);
    rtnl_link_set_master(port.get(), index_of(bridge_netdev));
    rtnl_link_set_flags(port.get(), IFF_UP);

    const Fd network = open_file(cluster_paths::network(node.number), O_RDONLY);
    const Link peer(rtnl_link_veth_get_peer(port.get()));
    rtnl_link_set_name(peer.get(), node_netdev);
    rtnl_link_set_mtu(peer.get(), link_mtu);
    rtnl_link_set_addr(peer.get(), link_address(node).get());
    rtnl_link_set_ns_fd(peer.get(), network.get());
    check(rtnl_link_add(socket_.get(), port.get(), NLM_F_CREATE | NLM_F_EXCL),
          "add a veth for " + node.host, "CONFIG_VETH");
}

void Netdevs::set_up(const std::string &name) const
{
    const Link change = own<rtnl_link_put>(rtnl_link_alloc());
    rtnl_link_set_flags(change.get(), IFF_UP);
    check(rtnl_link_change(socket_.get(), find_link(socket_, name).get(), change.get(), 0),
          "bring up " + name);
}

void Netdevs::add_address(int netdev, const Node &node) const
{
    const auto address = own<rtnl_addr_put>(rtnl_addr_alloc());
    const std::string action = "add the address " + node.address;
    rtnl_addr_set_ifindex(address.get(), netdev);
    check(rtnl_addr_set_local(address.get(), ip_address(node.address).get()), action);
    rtnl_addr_set_prefixlen(address.get(), prefix_length);
    check(rtnl_addr_add(socket_.get(), address.get(), 0), action);
}

// All namespaces share one limit of 1024 learnt neighbours, which 33 nodes would pass. Nor must a
// healed link wait for ARP to try again.
void Netdevs::add_neighbour(int netdev, const Node &node) const
{
    const auto neighbour = own<rtnl_neigh_put>(rtnl_neigh_alloc());
    const std::string action = "add the neighbour " + node.address;
    rtnl_neigh_set_ifindex(neighbour.get(), netdev);
    check(rtnl_neigh_set_dst(neighbour.get(), ip_address(node.address).get()), action);
    rtnl_neigh_set_lladdr(neighbour.get(), link_address(node).get());
    rtnl_neigh_set_state(neighbour.get(), NUD_PERMANENT);
    check(rtnl_neigh_add(socket_.get(), neighbour.get(), NLM_F_CREATE | NLM_F_REPLACE), action);
}

int Netdevs::index_of(const std::string &name) const
{
    return rtnl_link_get_ifindex(find_link(socket_, name).get());
}

bool Netdevs::is_running(const std::string &name) const
{
    return rtnl_link_get_operstate(find_link(socket_, name).get()) == IF_OPER_UP;
}

} // namespace dca::cluster
