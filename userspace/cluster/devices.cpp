// SPDX-License-Identifier: GPL-2.0
#include "cluster/devices.h"

#include "cluster/plan.h"
#include "cluster/socket.h"
#include "sources/cluster_record.h"
#include "sources/netlink.h"
#include "sources/procfs.h"
#include "sources/source.h"
#include "util/error.h"
#include "util/file.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <netlink/attr.h>
#include <rdma/rdma_netlink.h>

namespace dca::cluster {
namespace {

Message rdma_request(int command)
{
    return own<nlmsg_free>(nlmsg_alloc_simple(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), 0));
}

void add_link(const Node &node, const std::string &network)
{
    Message message = rdma_request(RDMA_NLDEV_CMD_NEWLINK);
    nla_put_string(message.get(), RDMA_NLDEV_ATTR_DEV_NAME, node.device.c_str());
    nla_put_string(message.get(), RDMA_NLDEV_ATTR_LINK_TYPE, "dca_node");
    nla_put_string(message.get(), RDMA_NLDEV_ATTR_NDEV_NAME, node_netdev);

    // EINVAL is the answer to an unknown type, once the kernel has tried to load its module.
    const int result = Socket(NETLINK_RDMA, network).send(std::move(message));
    if (result == -NLE_INVAL && !module_loaded(drivers::dca))
        throw Error("the rdma_dca module is not loaded", mends::load_module);
    if (result == -NLE_INVAL)
        throw Error("the rdma_dca module that is loaded cannot make nodes",
                    "Load the one of this tool's release.");
    check(result, "add the device " + node.device);
}

void move_device(const Node &node, const std::string &network)
{
    const Fd target = open_file(network, O_RDONLY);
    Message message = rdma_request(RDMA_NLDEV_CMD_SET);
    nla_put_u32(message.get(), RDMA_NLDEV_ATTR_DEV_INDEX,
                Netlink().index_of(node.device).value_or(UINT32_MAX));
    nla_put_u32(message.get(), RDMA_NLDEV_NET_NS_FD, static_cast<uint32_t>(target.get()));
    check(Socket(NETLINK_RDMA, "").send(std::move(message)),
          fmt::format("move {} to {}", node.device, node.host));
}

/// Registering a device fills its GID table.
uint32_t find_gid_index(const Node &node)
{
    in6_addr wanted{};
    inet_pton(AF_INET6, ("::ffff:" + node.address).c_str(), &wanted);

    for (uint32_t index = 0;; index++) {
        const std::string path =
            fmt::format("/sys/class/infiniband/{}/ports/1/gids/{}", node.device, index);
        const std::optional<std::string> text = read_attribute(path);
        if (!text)
            throw Error(
                fmt::format("sysfs shows no GID of {} for {}", node.device, node.address),
                "In 'rdma system's exclusive mode, start the cluster from the first network "
                "namespace.");
        in6_addr gid{};
        if (inet_pton(AF_INET6, text->c_str(), &gid) == 1 && IN6_ARE_ADDR_EQUAL(&gid, &wanted))
            return index;
    }
}

/// For a device that is new, and so has no user yet. With it, `why` can name a peer that has died.
void keep_destroyed_contexts(const Node &node)
{
    const std::string debugfs = find_mount("debugfs");
    try {
        if (!debugfs.empty())
            write_attribute(
                fmt::format("{}/{}/{}/snapshot_level", debugfs, drivers::dca, node.device), "2");
    } catch (const SystemError &error) {
        if (!error.denied()) // The kernel is locked down.
            throw;
    }
}

/// Without ib_core there is no RDMA netlink, and no device either.
std::optional<uint32_t> find_index(const Node &node, const std::string &network)
try {
    return Netlink(network).index_of(node.device);
} catch (const SystemError &error) {
    if (error.code() != EPROTONOSUPPORT && error.code() != EAFNOSUPPORT)
        throw;
    return std::nullopt;
}

} // namespace

void require_free_name(const Node &node)
{
    if (find_index(node, ""))
        throw Error(fmt::format("there is already a device named {}", node.device),
                    fmt::format("Rename it, or remove it with 'rdma link del {}'.", node.device));
}

uint32_t add_device(const Node &node)
{
    const std::string network = cluster_paths::network(node.number);
    add_link(node, network);
    const uint32_t gid_index = find_gid_index(node);
    // A device starts in the first namespace. In exclusive mode, no other can see it there.
    if (!find_index(node, network))
        move_device(node, network);
    keep_destroyed_contexts(node);
    return gid_index;
}

void remove_device(const Node &node, const std::string &network)
{
    for (const std::string &place : {network, std::string()}) {
        const std::optional<uint32_t> index = find_index(node, place);
        if (!index)
            continue;
        Message message = rdma_request(RDMA_NLDEV_CMD_DELLINK);
        nla_put_u32(message.get(), RDMA_NLDEV_ATTR_DEV_INDEX, *index);
        // EINVAL says that it has gone meanwhile.
        if (const int result = Socket(NETLINK_RDMA, place).send(std::move(message));
            result != -NLE_INVAL)
            check(result, "remove the device " + node.device);
        return;
    }
}

} // namespace dca::cluster
