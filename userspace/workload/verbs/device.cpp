// SPDX-License-Identifier: GPL-2.0
#include "workload/verbs/device.h"

#include <netinet/in.h>

#include <bit>
#include <optional>
#include <span>
#include <stdexcept>

namespace dca::verbs {
namespace {

constexpr uint8_t kHopLimit = 64;

// Empty when the kernel has no RDMA support at all.
class DeviceList {
public:
    DeviceList() : list_(ibv_get_device_list(&count_)) {}

    [[nodiscard]] std::span<ibv_device *> devices() const
    {
        return {list_.get(), list_ ? static_cast<size_t>(count_) : 0};
    }

private:
    int count_ = 0;
    Handle<ibv_device *, ibv_free_device_list> list_;
};

Family family_of(const ibv_gid &gid)
{
    const auto address = std::bit_cast<in6_addr>(gid);
    if (IN6_IS_ADDR_V4MAPPED(&address))
        return Family::kIpv4;
    return IN6_IS_ADDR_LINKLOCAL(&address) ? Family::kLinkLocal : Family::kIpv6;
}

std::optional<uint8_t> find_gid(ibv_context *context, uint8_t port, Family family)
{
    const int entries = query_port(context, port).gid_tbl_len;
    for (int index = 0; index < entries && index <= UINT8_MAX; ++index) {
        ibv_gid_entry entry{};
        if (ibv_query_gid_ex(context, port, static_cast<uint32_t>(index), &entry, 0) == 0 &&
            entry.gid_type != IBV_GID_TYPE_ROCE_V1 && family_of(entry.gid) == family)
            return static_cast<uint8_t>(index);
    }
    return std::nullopt;
}

} // namespace

std::vector<std::string> device_names()
{
    const DeviceList list;
    std::vector<std::string> names;
    for (ibv_device *device : list.devices())
        names.emplace_back(ibv_get_device_name(device));
    return names;
}

Context open_device(const std::string &name)
{
    const DeviceList list;
    for (ibv_device *device : list.devices())
        if (name == ibv_get_device_name(device))
            return Context(checked(ibv_open_device(device), ("cannot open " + name).c_str()));
    throw std::runtime_error("no RDMA device is named " + name + "; `ibv_devices` lists them");
}

ibv_device_attr query_device(ibv_context *context)
{
    ibv_device_attr attr{};
    check(ibv_query_device(context, &attr), "cannot query the device");
    return attr;
}

ibv_port_attr query_port(ibv_context *context, uint8_t port)
{
    ibv_port_attr attr{};
    check(ibv_query_port(context, port, &attr), "cannot query the port");
    return attr;
}

Address find_address(ibv_context *context, Family family, uint8_t port)
{
    for (const Family candidate : {Family::kIpv4, Family::kIpv6, Family::kLinkLocal}) {
        if (family != Family::kAny && family != candidate)
            continue;
        if (const auto index = find_gid(context, port, candidate))
            return address_at(context, *index, port);
    }
    throw std::runtime_error(
        std::string(ibv_get_device_name(context->device)) +
        " has no usable GID; give its netdev an address with `ip address add`");
}

Address address_at(ibv_context *context, uint8_t gid_index, uint8_t port)
{
    ibv_gid_entry entry{};
    check(ibv_query_gid_ex(context, port, gid_index, &entry, 0),
          ("cannot use GID " + std::to_string(gid_index)).c_str());
    return {.gid = entry.gid,
            .lid = query_port(context, port).lid,
            .gid_index = gid_index,
            .port = port};
}

ibv_ah_attr path_between(const Address &local, const Address &remote)
{
    ibv_ah_attr path{};
    path.is_global = 1;
    path.grh.dgid = remote.gid;
    path.grh.sgid_index = local.gid_index;
    path.grh.hop_limit = kHopLimit;
    path.dlid = remote.lid;
    path.port_num = local.port;
    return path;
}

} // namespace dca::verbs
