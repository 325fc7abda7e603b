// SPDX-License-Identifier: GPL-2.0
// A netlink socket for requests that change something.
#pragma once

#include "util/owned.h"

#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <new>
#include <string>

namespace dca::cluster {

/// Takes what one of libnl's allocators returns.
template <auto Release, typename T>
Owned<T, Release> own(T *object)
{
    if (object == nullptr)
        throw std::bad_alloc();
    return Owned<T, Release>(object);
}

/// Throws Error if `result`, from libnl, is one. `needs` names the kernel's options, for when the
/// request was not understood.
void check(int result, std::string_view action, std::string_view needs = {});

using Message = Owned<nl_msg, nlmsg_free>;

class Socket {
public:
    /// In the network namespace of that file, or in ours if it is empty.
    Socket(int protocol, const std::string &network);

    [[nodiscard]] nl_sock *get() const { return socket_.get(); }
    /// Waits for the kernel's verdict, which it returns as libnl does.
    [[nodiscard]] int send(Message message) const { return nl_send_sync(get(), message.release()); }

private:
    Owned<nl_sock, nl_socket_free> socket_;
};

} // namespace dca::cluster
