// SPDX-License-Identifier: GPL-2.0
#include "sources/netlink.h"

#include "sources/procfs.h"
#include "util/error.h"
#include "util/file.h"
#include "util/owned.h"
#include "util/text.h"

#include <fmt/core.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>
#include <rdma/rdma_netlink.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <set>

namespace dca {

/// The attributes of a message or of a nest.
class Netlink::Attributes {
public:
    Attributes(const nlattr *first, int size) : first_(first), size_(size) {}

    template <typename Visit>
    void each(const Visit &visit) const
    {
        int left = size_;
        for (const nlattr *at = first_; nla_ok(at, left) != 0; at = nla_next(at, &left))
            visit(at);
    }

    /// Visits each nest within the nest `table`.
    template <typename Visit>
    void each_entry(int table, const Visit &visit) const
    {
        if (const nlattr *entries = find(table))
            nest(entries).each([&](const nlattr *entry) { visit(nest(entry)); });
    }

    [[nodiscard]] const nlattr *find(int type) const { return nla_find(first_, size_, type); }
    [[nodiscard]] Figure number(int type) const { return number_in(find(type)); }
    [[nodiscard]] uint32_t u32(int type) const
    {
        return static_cast<uint32_t>(number(type).value_or(0));
    }
    [[nodiscard]] std::string text(int type) const { return text_in(find(type)); }

    static Attributes nest(const nlattr *attribute)
    {
        return {static_cast<const nlattr *>(nla_data(attribute)), nla_len(attribute)};
    }

    static Figure number_in(const nlattr *attribute)
    {
        switch (attribute != nullptr ? nla_len(attribute) : 0) {
        case sizeof(uint8_t):
            return nla_get_u8(attribute);
        case sizeof(uint32_t):
            return nla_get_u32(attribute);
        case sizeof(uint64_t):
            return nla_get_u64(attribute);
        default:
            return std::nullopt;
        }
    }

    static std::string text_in(const nlattr *attribute)
    {
        if (attribute == nullptr)
            return {};
        const char *text = nla_get_string(attribute);
        return {text, strnlen(text, static_cast<size_t>(nla_len(attribute)))};
    }

private:
    const nlattr *first_;
    int size_;
};

namespace {

using Attributes = Netlink::Attributes;

constexpr std::array port_states{"NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"};
constexpr std::array qp_states{"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};
constexpr std::array qp_types{"SMI",           "GSI", "RC",         "UC",      "UD",     "RAW_IPV6",
                              "RAW_ETHERTYPE", "7",   "RAW_PACKET", "XRC_INI", "XRC_TGT"};

std::string name_of(std::span<const char *const> names, const Figure &value)
{
    if (!value)
        return {};
    return *value < names.size() ? names[*value] : std::to_string(*value);
}

/// A driver's own attributes are a flat run of: name, perhaps a print type, value.
Netlink::Details driver_details(const Attributes &resource)
{
    Netlink::Details details;
    const nlattr *table = resource.find(RDMA_NLDEV_ATTR_DRIVER);
    if (table == nullptr)
        return details;

    std::optional<std::string> name;
    bool hex = false;
    Attributes::nest(table).each([&](const nlattr *attribute) {
        const int type = nla_type(attribute);
        const uint64_t number = Attributes::number_in(attribute).value_or(0);
        if (type == RDMA_NLDEV_ATTR_PAD)
            return;
        if (type == RDMA_NLDEV_ATTR_DRIVER_PRINT_TYPE) {
            hex = number == RDMA_NLDEV_PRINT_TYPE_HEX;
        } else if (!name) {
            name = Attributes::text_in(attribute);
        } else {
            details.emplace_back(*name, type == RDMA_NLDEV_ATTR_DRIVER_STRING
                                            ? Attributes::text_in(attribute)
                                        : hex ? fmt::format("{:#x}", number)
                                              : std::to_string(number));
            name.reset();
            hex = false;
        }
    });
    return details;
}

void identify(Device &device)
{
    const std::string sysfs = "/sys/class/infiniband/" + device.name;
    const std::optional<std::string> description = read_attribute(sysfs + "/node_desc");

    if (description == drivers::dca) {
        device.driver = drivers::dca;
    } else if (description == "rxe") {
        device.driver = drivers::rxe;
    } else {
        device.driver = link_name(sysfs + "/device/driver");
        device.bus_address = link_name(sysfs + "/device");
    }
}

[[noreturn]] void fail(int code)
{
    throw SystemError(code, "cannot ask the kernel about RDMA devices");
}

/// Hands each message of one read to `handle`, and tells whether more are to come.
bool receive(nl_sock *socket, const std::function<void(const Attributes &)> &handle)
{
    sockaddr_nl sender{};
    unsigned char *bytes = nullptr;
    int left = nl_recv(socket, &sender, &bytes, nullptr);
    const Owned<unsigned char, free> owner(bytes);
    if (left <= 0)
        fail(left < 0 ? errno : EIO);

    for (auto *header = reinterpret_cast<nlmsghdr *>(bytes); nlmsg_ok(header, left) != 0;
         header = nlmsg_next(header, &left)) {
        if (header->nlmsg_type == NLMSG_DONE)
            return false;
        if (header->nlmsg_type == NLMSG_ERROR) {
            // These are how the kernel says that the object, or its counters, do not exist.
            const int code = -static_cast<const nlmsgerr *>(nlmsg_data(header))->error;
            if (code != EINVAL && code != ENOENT && code != ENODEV && code != EOPNOTSUPP)
                fail(code);
            return false;
        }
        handle({nlmsg_attrdata(header, 0), nlmsg_attrlen(header, 0)});
    }
    return true;
}

} // namespace

Netlink::Netlink() : socket_(nl_socket_alloc(), nl_socket_free)
{
    if (!socket_ || nl_connect(socket_.get(), NETLINK_RDMA) != 0)
        fail(errno);
    nl_socket_disable_auto_ack(socket_.get());
    // The kernel walks past all earlier resources for each message of a dump, so take large ones.
    nl_socket_set_msg_buf_size(socket_.get(), size_t{64} * 1024);
}

void Netlink::request(int command, int flags, const std::vector<Key> &keys,
                      const std::function<void(const Attributes &)> &handle)
{
    const Owned<nl_msg, nlmsg_free> message(
        nlmsg_alloc_simple(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags));
    if (!message)
        fail(ENOMEM);
    for (const Key &key : keys)
        nla_put_u32(message.get(), key.type, key.value);
    if (nl_send_auto(socket_.get(), message.get()) < 0)
        fail(errno);

    while (receive(socket_.get(), handle) && flags == NLM_F_DUMP) {
    }
}

std::vector<Device> Netlink::devices(bool port_counters)
{
    std::vector<Device> devices;
    request(RDMA_NLDEV_CMD_RES_GET, NLM_F_DUMP, {}, [&](const Attributes &reply) {
        Device &device = devices.emplace_back();
        device.name = reply.text(RDMA_NLDEV_ATTR_DEV_NAME);
        device.index = reply.u32(RDMA_NLDEV_ATTR_DEV_INDEX);
        reply.each_entry(RDMA_NLDEV_ATTR_RES_SUMMARY, [&](const Attributes &entry) {
            device.resources.push_back(
                {entry.text(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME),
                 entry.number(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR).value_or(0)});
        });
    });

    for (Device &device : devices) {
        identify(device);
        read_ports(device, port_counters);
    }
    return devices;
}

void Netlink::read_ports(Device &device, bool counters)
{
    const Key index{RDMA_NLDEV_ATTR_DEV_INDEX, device.index.value()};
    request(RDMA_NLDEV_CMD_PORT_GET, NLM_F_DUMP, {index}, [&](const Attributes &reply) {
        device.ports.push_back(
            {.number = reply.u32(RDMA_NLDEV_ATTR_PORT_INDEX),
             .state = name_of(port_states, reply.number(RDMA_NLDEV_ATTR_PORT_STATE)),
             .netdev = reply.text(RDMA_NLDEV_ATTR_NDEV_NAME)});
    });
    if (!counters)
        return;

    for (Port &port : device.ports) {
        const auto take = [&](const Attributes &entry) {
            port.counters.push_back(
                {entry.text(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME),
                 entry.number(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE).value_or(0)});
        };
        request(RDMA_NLDEV_CMD_STAT_GET, 0, {index, {RDMA_NLDEV_ATTR_PORT_INDEX, port.number}},
                [&](const Attributes &reply) {
                    reply.each_entry(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, take);
                });
    }
}

Pid Netlink::process_of(const Attributes &resource)
{
    const Pid thread = resource.u32(RDMA_NLDEV_ATTR_RES_PID);
    const auto [entry, added] = processes_.try_emplace(thread, thread);
    if (added && thread != kernel_pid)
        entry->second = static_cast<Pid>(process_status(thread, "Tgid").value_or(thread));
    return entry->second;
}

std::vector<Qp> Netlink::qps(uint32_t device)
{
    std::vector<Qp> qps;
    const auto take = [&](const Attributes &entry) {
        Qp &qp = qps.emplace_back();
        qp.qpn = entry.u32(RDMA_NLDEV_ATTR_RES_LQPN);
        qp.pid = process_of(entry);
        qp.type = name_of(qp_types, entry.number(RDMA_NLDEV_ATTR_RES_TYPE));
        qp.verbs_state = name_of(qp_states, entry.number(RDMA_NLDEV_ATTR_RES_STATE));
        if (const uint32_t peer = entry.u32(RDMA_NLDEV_ATTR_RES_RQPN))
            qp.peer_qpn = peer;
        for (const auto &[name, value] : driver_details(entry)) {
            if (name == "path_mtu")
                qp.path_mtu = to_number(value);
        }
    };
    request(RDMA_NLDEV_CMD_RES_QP_GET, NLM_F_DUMP, {{RDMA_NLDEV_ATTR_DEV_INDEX, device}},
            [&](const Attributes &reply) { reply.each_entry(RDMA_NLDEV_ATTR_RES_QP, take); });

    std::sort(qps.begin(), qps.end(), [](const Qp &a, const Qp &b) { return a.qpn < b.qpn; });
    return qps;
}

std::vector<Pid> Netlink::users(uint32_t device)
{
    std::set<Pid> users;
    const auto take = [&](const Attributes &entry) { users.insert(process_of(entry)); };
    request(RDMA_NLDEV_CMD_RES_CTX_GET, NLM_F_DUMP, {{RDMA_NLDEV_ATTR_DEV_INDEX, device}},
            [&](const Attributes &reply) { reply.each_entry(RDMA_NLDEV_ATTR_RES_CTX, take); });
    users.erase(kernel_pid);
    return {users.begin(), users.end()};
}

Netlink::Details Netlink::qp_details(uint32_t device, uint32_t qpn)
{
    Details details;
    request(RDMA_NLDEV_CMD_RES_QP_GET, 0,
            {{RDMA_NLDEV_ATTR_DEV_INDEX, device}, {RDMA_NLDEV_ATTR_RES_LQPN, qpn}},
            [&](const Attributes &reply) { details = driver_details(reply); });
    return details;
}

} // namespace dca
