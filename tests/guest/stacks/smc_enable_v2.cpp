// SPDX-License-Identifier: GPL-2.0
// Usage: smc-enable-v2
//
// Gives this host an enterprise ID, without which SMC-R does not offer its version 2.
#include <linux/genetlink.h>
#include <linux/smc.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <iostream>
#include <memory>

#include "support.h"

namespace {

using namespace dca::stacks;

constexpr size_t kEnterpriseIdLength = 32;

void check_netlink(int result)
{
    require(result >= 0, std::string("netlink: ") + nl_geterror(result));
}

// Sends a generic netlink command with one string, and waits until it is acknowledged.
void command(nl_sock *socket, int family, uint8_t number, int attribute, const std::string &value)
{
    const std::unique_ptr<nl_msg, decltype(&nlmsg_free)> message(nlmsg_alloc_simple(family, 0),
                                                                 nlmsg_free);
    genlmsghdr header{.cmd = number, .version = 1, .reserved = 0};
    check_netlink(nlmsg_append(message.get(), &header, sizeof(header), NLMSG_ALIGNTO));
    check_netlink(nla_put_string(message.get(), attribute, value.c_str()));
    check_netlink(nl_send_auto(socket, message.get()));
    check_netlink(nl_recvmsgs_default(socket));
}

int note_family(nl_msg *reply, void *family)
{
    *static_cast<int *>(family) =
        nla_get_u16(nlmsg_find_attr(nlmsg_hdr(reply), GENL_HDRLEN, CTRL_ATTR_FAMILY_ID));
    return NL_OK;
}

} // namespace

int main()
try {
    const std::unique_ptr<nl_sock, decltype(&nl_socket_free)> socket(nl_socket_alloc(),
                                                                     nl_socket_free);
    int family = 0;
    check_netlink(nl_connect(socket.get(), NETLINK_GENERIC));
    nl_socket_modify_cb(socket.get(), NL_CB_VALID, NL_CB_CUSTOM, note_family, &family);
    command(socket.get(), GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME,
            SMC_GENL_FAMILY_NAME);
    check_netlink(nl_wait_for_ack(socket.get()));

    std::string id = "RDMA-DCA";
    id.resize(kEnterpriseIdLength, ' ');
    command(socket.get(), family, SMC_NETLINK_ADD_UEID, SMC_NLA_EID_TABLE_ENTRY, id);
} catch (const std::exception &error) {
    std::cerr << "smc-enable-v2: " << error.what() << '\n';
    return 1;
}
