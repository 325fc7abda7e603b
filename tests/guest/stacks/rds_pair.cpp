// SPDX-License-Identifier: GPL-2.0
// Usage: rds-pair datagrams|rdma ADDRESS ADDRESS
//
// Two RDS sockets on the IB transport. They exchange verified datagrams until the file "stop"
// exists, or one READs and WRITEs memory that the other has registered.
#include <linux/rds.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <iostream>

#include "support.h"

namespace {

using namespace dca::stacks;

constexpr uint16_t kPort = 4000;
constexpr int kSocketBuffer = 4 << 20;
// RDS cuts datagrams into fragments of 4,096 bytes.
constexpr std::array<size_t, 7> kDatagramSizes{1, 100, 4095, 4096, 4097, 30000, 100001};
constexpr std::array<size_t, 4> kRdmaSizes{8, 5000, 100001, 1000000};

// Room for one control message.
struct Control {
    cmsghdr *header() { return reinterpret_cast<cmsghdr *>(space.data()); }

    alignas(cmsghdr) std::array<char, 256> space{};
};

class Socket {
public:
    explicit Socket(const char *address)
        : address_(ipv4_address(address, kPort)),
          fd_(checked(socket(AF_RDS, SOCK_SEQPACKET, 0), "socket"))
    {
        set(SOL_RDS, SO_RDS_TRANSPORT, RDS_TRANS_IB);
        set(SOL_SOCKET, SO_SNDBUFFORCE, kSocketBuffer);
        set(SOL_SOCKET, SO_RCVBUFFORCE, kSocketBuffer);
        checked(bind(fd_, reinterpret_cast<sockaddr *>(&address_), sizeof(address_)), "bind");

        int transport = -1;
        socklen_t size = sizeof(transport);
        checked(getsockopt(fd_, SOL_RDS, SO_RDS_TRANSPORT, &transport, &size), "getsockopt");
        require(transport == RDS_TRANS_IB, "the transport is not IB");
    }

    void send(Socket &to, Bytes data, Control *control = nullptr) const
    {
        iovec vector{data.data(), data.size()};
        msghdr message{};
        message.msg_name = &to.address_;
        message.msg_namelen = sizeof(to.address_);
        message.msg_iov = &vector;
        message.msg_iovlen = 1;
        if (control != nullptr) {
            message.msg_control = control;
            message.msg_controllen = CMSG_ALIGN(control->header()->cmsg_len);
        }
        checked(sendmsg(fd_, &message, 0), "sendmsg");
    }

    template <typename T>
    void send_with(Socket &to, const Bytes &data, int type, const T &value)
    {
        Control control;
        control.header()->cmsg_len = CMSG_LEN(sizeof(value));
        control.header()->cmsg_level = SOL_RDS;
        control.header()->cmsg_type = type;
        std::memcpy(CMSG_DATA(control.header()), &value, sizeof(value));
        send(to, data, &control);
    }

    // The next datagram must be this one. A notification is an empty one.
    Control expect(const Bytes &expected) const
    {
        Bytes data(expected.size() + 1);
        Control control;
        iovec vector{data.data(), data.size()};
        msghdr message{};
        message.msg_iov = &vector;
        message.msg_iovlen = 1;
        message.msg_control = &control;
        message.msg_controllen = sizeof(control);
        data.resize(checked(recvmsg(fd_, &message, 0), "recvmsg"));
        require(data == expected,
                "wrong datagram in place of one of " + std::to_string(expected.size()) + " bytes");
        return control;
    }

    template <typename T>
    T expect_with(const Bytes &expected, int type) const
    {
        Control control = expect(expected);
        require(control.header()->cmsg_type == type, "no control message " + std::to_string(type));
        T value;
        std::memcpy(&value, CMSG_DATA(control.header()), sizeof(value));
        return value;
    }

private:
    void set(int level, int option, int value) const
    {
        checked(setsockopt(fd_, level, option, &value, sizeof(value)), "setsockopt");
    }

    sockaddr_in address_;
    int fd_;
};

void send_burst(Socket &from, Socket &to, uint64_t seed)
{
    for (const size_t size : kDatagramSizes) {
        from.send(to, pattern(seed + size, size));
    }
    for (const size_t size : kDatagramSizes) {
        to.expect(pattern(seed + size, size));
    }
}

// Makes RDS create its connection without starting it, by a send that offers an unknown key.
// If RDS has to create one while it accepts, lockdep reports the order of rds_trans_sem and
// rdma_cm's handler_mutex, whatever the device.
void introduce(Socket &from, Socket &to)
{
    try {
        from.send_with(to, {}, RDS_CMSG_RDMA_DEST, rds_rdma_cookie_t{1});
    } catch (const std::system_error &error) {
        if (error.code() != std::errc::invalid_argument) {
            throw;
        }
    }
}

rds_iovec vector_of(Bytes &bytes)
{
    return {reinterpret_cast<uintptr_t>(bytes.data()), bytes.size()};
}

// The owner offers its memory for one use, and the user says when it has finished.
void transfer(Socket &owner, Socket &user, size_t size, bool write)
{
    const Bytes offer{1};
    const Bytes done{2};
    Bytes remote = pattern(size, size);
    Bytes local = pattern(size + 1, size);
    const Bytes expected = write ? local : remote;

    rds_get_mr_args region{};
    region.vec = vector_of(remote);
    region.flags = RDS_RDMA_USE_ONCE | RDS_RDMA_INVALIDATE;
    owner.send_with(user, offer, RDS_CMSG_RDMA_MAP, region);

    const rds_iovec vector = vector_of(local);
    rds_rdma_args request{};
    request.cookie = user.expect_with<rds_rdma_cookie_t>(offer, RDS_CMSG_RDMA_DEST);
    request.remote_vec.bytes = size;
    request.local_vec_addr = reinterpret_cast<uintptr_t>(&vector);
    request.nr_local = 1;
    request.flags = RDS_RDMA_FENCE | RDS_RDMA_NOTIFY_ME | (write ? RDS_RDMA_READWRITE : 0);
    user.send_with(owner, done, RDS_CMSG_RDMA_ARGS, request);

    const int status = user.expect_with<rds_rdma_notify>({}, RDS_CMSG_RDMA_STATUS).status;
    const std::string what = (write ? "WRITE of " : "READ of ") + std::to_string(size) + " bytes";
    require(status == RDS_RDMA_SUCCESS, what + ": status " + std::to_string(status));
    owner.expect(done);
    require(local == expected && remote == expected, what + ": wrong data");
}

} // namespace

int main(int argc, char **argv)
try {
    const std::string mode = argc == 4 ? argv[1] : "";
    require(mode == "datagrams" || mode == "rdma", "usage: datagrams|rdma ADDRESS ADDRESS");
    Socket first(argv[2]);
    Socket second(argv[3]);
    introduce(first, second);
    introduce(second, first);

    // Memory can be registered only once there is a connection, so both modes start here.
    uint64_t seed = 0;
    do {
        send_burst(first, second, seed++);
        send_burst(second, first, seed++);
    } while (mode == "datagrams" && access("stop", F_OK) != 0);

    if (mode == "rdma") {
        for (const size_t size : kRdmaSizes) {
            transfer(first, second, size, false);
            transfer(first, second, size, true);
        }
    }
} catch (const std::exception &error) {
    std::cerr << "rds-pair: " << error.what() << '\n';
    return 1;
}
