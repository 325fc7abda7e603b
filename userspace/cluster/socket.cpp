// SPDX-License-Identifier: GPL-2.0
#include "cluster/socket.h"

#include "util/error.h"
#include "util/namespaces.h"

#include <fmt/core.h>

namespace dca::cluster {

void check(int result, std::string_view action, std::string_view needs)
{
    if (result >= 0)
        return;
    const bool unknown = result == -NLE_OPNOTSUPP || result == -NLE_OBJ_NOTFOUND;
    throw Error(fmt::format("cannot {}: {}", action, nl_geterror(result)),
                unknown && !needs.empty() ? fmt::format("The kernel needs {}.", needs) : "");
}

Socket::Socket(int protocol, const std::string &network)
    : socket_(own<nl_socket_free>(nl_socket_alloc()))
{
    in_namespace(network, [&] { check(nl_connect(get(), protocol), "open a netlink socket"); });
}

} // namespace dca::cluster
