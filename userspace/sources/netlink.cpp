// SPDX-License-Identifier: GPL-2.0
#include "sources/netlink.h"

#include "sources/procfs.h"
#include "util/error.h"
#include "util/file.h"
#include "util/namespaces.h"
#include "util/owned.h"
#include "util/text.h"

#include <fmt/core.h>
#include <netdb.h>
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

constexpr std::array cm_states{"IDLE",           "ADDR_QUERY",     "ADDR_RESOLVED", "ROUTE_QUERY",
                               "ROUTE_RESOLVED", "CONNECT",        "DISCONNECT",    "ADDR_BOUND",
                               "LISTEN",         "DEVICE_REMOVAL", "DESTROYING"};

/// "10.0.0.1:7174" or "[::1]:7174"
std::string address_in(const nlattr *attribute)
{
    sockaddr_storage address{};
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    nla_memcpy(&address, attribute, sizeof(address));
    if (getnameinfo(reinterpret_cast<const sockaddr *>(&address), sizeof(address), host.data(),
                    host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return {};
    return address.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                         : fmt::format("{}:{}", host.data(), port.data());
}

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

/// By the names of their counters: the two share a driver ID, and rdma-ndd rewrites node_desc.
void identify_soft(Device &device)
{
    if (device.port_counter("dca_attach"))
        device.driver = drivers::dca;
    else if (device.port_counter("completer_retry_err"))
        device.driver = drivers::rxe;
    else
        return;
    device.bus_address.clear();
}

[[noreturn]] void fail(int code)
{
    throw SystemError(code, "cannot ask the kernel about RDMA devices");
}

/// These are how the kernel says that the object, or its counters, do not exist.
void check_answer(int code)
{
    if (code != 0 && code != EINVAL && code != ENOENT && code != ENODEV && code != EOPNOTSUPP)
        fail(code);
}

bool receive(nl_sock *socket, const Netlink::Handler &handle)
{
    sockaddr_nl sender{};
    unsigned char *bytes = nullptr;
    const int size = nl_recv(socket, &sender, &bytes, nullptr);
    const Owned<unsigned char, free> owner(bytes);
    if (size <= 0)
        fail(size < 0 ? errno : EIO);
    return Netlink::take_messages(bytes, size, handle);
}

} // namespace

bool Netlink::take_messages(void *bytes, int size, const Handler &handle)
{
    for (auto *header = static_cast<nlmsghdr *>(bytes); nlmsg_ok(header, size) != 0;
         header = nlmsg_next(header, &size)) {
        // Both start with an error number: a dump that fails on the way ends with NLMSG_DONE too.
        if (header->nlmsg_type == NLMSG_DONE || header->nlmsg_type == NLMSG_ERROR) {
            if (nlmsg_datalen(header) >= int{sizeof(int)})
                check_answer(-*static_cast<const int *>(nlmsg_data(header)));
            return false;
        }
        handle({nlmsg_attrdata(header, 0), nlmsg_attrlen(header, 0)});
    }
    return true;
}

Netlink::Netlink(std::string network)
    : network_(std::move(network)), socket_(nl_socket_alloc(), nl_socket_free)
{
    in_namespace(network_, [this] {
        if (!socket_ || nl_connect(socket_.get(), NETLINK_RDMA) != 0)
            fail(errno);
    });
    nl_socket_disable_auto_ack(socket_.get());
    // The kernel walks past all earlier resources for each message of a dump, so take large ones.
    nl_socket_set_msg_buf_size(socket_.get(), size_t{64} * 1024);
}

void Netlink::request(int command, int flags, const std::vector<Key> &keys, const Handler &handle)
{
    const Owned<nl_msg, nlmsg_free> message(
        nlmsg_alloc_simple(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags));
    if (!message)
        fail(ENOMEM);
    for (const Key &key : keys) {
        if (key.text != nullptr)
            nla_put_string(message.get(), key.type, key.text);
        else
            nla_put_u32(message.get(), key.type, key.value);
    }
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
        device.network = network_;
        reply.each_entry(RDMA_NLDEV_ATTR_RES_SUMMARY, [&](const Attributes &entry) {
            device.resources.push_back(
                {entry.text(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME),
                 entry.number(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR).value_or(0)});
        });
    });

    for (Device &device : devices) {
        const std::string sysfs = "/sys/class/infiniband/" + device.name;
        device.driver = link_name(sysfs + "/device/driver");
        device.bus_address = link_name(sysfs + "/device");
        // Older kernels put a software device under its netdev's card.
        const bool may_be_soft = device.driver.empty() || path_exists(sysfs + "/parent");
        read_ports(device, port_counters || may_be_soft);
        identify_soft(device);
        for (Port &port : device.ports)
            port.counters.resize(port_counters ? port.counters.size() : 0);
    }
    return devices;
}

std::optional<uint32_t> Netlink::index_of(std::string_view device)
{
    std::optional<uint32_t> index;
    request(RDMA_NLDEV_CMD_GET, NLM_F_DUMP, {}, [&](const Attributes &reply) {
        if (reply.text(RDMA_NLDEV_ATTR_DEV_NAME) == device)
            index = reply.u32(RDMA_NLDEV_ATTR_DEV_INDEX);
    });
    return index;
}

std::optional<Netlink::CharDevice> Netlink::char_device(const char *client,
                                                        std::optional<uint32_t> device)
{
    std::vector<Key> keys{{.type = RDMA_NLDEV_ATTR_CHARDEV_TYPE, .text = client}};
    if (device)
        keys.push_back({RDMA_NLDEV_ATTR_DEV_INDEX, *device});

    std::optional<CharDevice> found;
    request(RDMA_NLDEV_CMD_GET_CHARDEV, 0, keys, [&](const Attributes &reply) {
        found = {reply.text(RDMA_NLDEV_ATTR_CHARDEV_NAME), reply.u32(RDMA_NLDEV_ATTR_CHARDEV)};
    });
    return found;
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
    if (resource.find(RDMA_NLDEV_ATTR_RES_KERN_NAME) != nullptr)
        return kernel_pid;
    const Pid thread = resource.u32(RDMA_NLDEV_ATTR_RES_PID);
    if (thread == 0)
        return unknown_pid;
    const auto [entry, added] = processes_.try_emplace(thread, thread);
    if (added)
        entry->second = static_cast<Pid>(process_status(thread, "Tgid").value_or(thread));
    return entry->second;
}

void Netlink::each_resource(uint32_t device, int command, int table, const Handler &handle)
{
    request(command, NLM_F_DUMP, {{RDMA_NLDEV_ATTR_DEV_INDEX, device}},
            [&](const Attributes &reply) { reply.each_entry(table, handle); });
}

/// By PD number: the process of a thread that is still there, and made the PD, its context or
/// another PD of that context.
std::map<uint32_t, Pid> Netlink::pd_owners(uint32_t device)
{
    std::map<Figure, Pid> by_context;
    std::map<uint32_t, Figure> contexts;
    const auto take = [&](const Attributes &entry) {
        const Figure context = entry.number(RDMA_NLDEV_ATTR_RES_CTXN);
        if (const Pid pid = process_of(entry); context && pid != unknown_pid)
            by_context.emplace(context, pid);
        if (entry.find(RDMA_NLDEV_ATTR_RES_PDN) != nullptr)
            contexts[entry.u32(RDMA_NLDEV_ATTR_RES_PDN)] = context;
    };
    each_resource(device, RDMA_NLDEV_CMD_RES_CTX_GET, RDMA_NLDEV_ATTR_RES_CTX, take);
    each_resource(device, RDMA_NLDEV_CMD_RES_PD_GET, RDMA_NLDEV_ATTR_RES_PD, take);

    std::map<uint32_t, Pid> owners;
    for (const auto &[pd, context] : contexts) {
        if (const auto owner = by_context.find(context); owner != by_context.end())
            owners[pd] = owner->second;
    }
    return owners;
}

std::vector<Qp> Netlink::qps(uint32_t device)
{
    std::vector<Qp> qps;
    std::multimap<uint32_t, size_t> orphans; // by PD number
    const auto take = [&](const Attributes &entry) {
        Qp &qp = qps.emplace_back();
        qp.qpn = entry.u32(RDMA_NLDEV_ATTR_RES_LQPN);
        qp.pid = process_of(entry);
        if (qp.pid == unknown_pid && entry.find(RDMA_NLDEV_ATTR_RES_PDN) != nullptr)
            orphans.emplace(entry.u32(RDMA_NLDEV_ATTR_RES_PDN), qps.size() - 1);
        qp.type = name_of(qp_types, entry.number(RDMA_NLDEV_ATTR_RES_TYPE));
        qp.verbs_state = name_of(qp_states, entry.number(RDMA_NLDEV_ATTR_RES_STATE));
        if (const uint32_t peer = entry.u32(RDMA_NLDEV_ATTR_RES_RQPN))
            qp.peer_qpn = peer;
        for (const auto &[name, value] : driver_details(entry)) {
            if (name == "path_mtu")
                qp.path_mtu = to_number(value);
        }
    };
    each_resource(device, RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_ATTR_RES_QP, take);

    const std::map<uint32_t, Pid> owners =
        orphans.empty() ? std::map<uint32_t, Pid>() : pd_owners(device);
    for (const auto &[pd, index] : orphans) {
        if (const auto owner = owners.find(pd); owner != owners.end())
            qps[index].pid = owner->second;
    }
    std::sort(qps.begin(), qps.end(), [](const Qp &a, const Qp &b) { return a.qpn < b.qpn; });
    return qps;
}

std::vector<Pid> Netlink::users(uint32_t device)
{
    std::set<Pid> users;
    const auto take = [&](const Attributes &entry) { users.insert(process_of(entry)); };
    each_resource(device, RDMA_NLDEV_CMD_RES_CTX_GET, RDMA_NLDEV_ATTR_RES_CTX, take);
    each_resource(device, RDMA_NLDEV_CMD_RES_PD_GET, RDMA_NLDEV_ATTR_RES_PD, take);
    users.erase(kernel_pid);
    users.erase(unknown_pid);
    return {users.begin(), users.end()};
}

void Netlink::add_cm_ids(const Device &device, std::vector<CmId> &ids)
{
    std::map<Pid, std::string> commands;
    const auto take = [&](const Attributes &entry) {
        CmId &id = ids.emplace_back(
            CmId{.device = device.name,
                 .id = entry.u32(RDMA_NLDEV_ATTR_RES_CM_IDN),
                 .pid = process_of(entry),
                 .command = entry.text(RDMA_NLDEV_ATTR_RES_KERN_NAME),
                 .state = name_of(cm_states, entry.number(RDMA_NLDEV_ATTR_RES_STATE)),
                 .local = address_in(entry.find(RDMA_NLDEV_ATTR_RES_SRC_ADDR)),
                 .qpn = entry.number(RDMA_NLDEV_ATTR_RES_LQPN)});
        if (id.state != "LISTEN")
            id.remote = address_in(entry.find(RDMA_NLDEV_ATTR_RES_DST_ADDR));
        if (id.pid == kernel_pid)
            return;
        if (!commands.contains(id.pid))
            commands[id.pid] = process_command(id.pid).value_or("");
        id.command = commands[id.pid];
    };
    each_resource(device.index.value(), RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_NLDEV_ATTR_RES_CM_ID,
                  take);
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
