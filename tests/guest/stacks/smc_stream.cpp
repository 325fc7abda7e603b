// SPDX-License-Identifier: GPL-2.0
// Usage: smc-stream serve|connect ADDRESS PORT BYTES
//
// Sends BYTES each way over an SMC socket and verifies them. It fails if SMC fell back on TCP.
#include <linux/tcp.h>
#include <unistd.h>

#include <iostream>

#include "support.h"

namespace {

using namespace dca::stacks;

// More than SMC's handshake, which always goes over TCP.
constexpr uint64_t kHandshakeBytes = 2048;

int open_stream(bool serve, const sockaddr_in &address)
{
    const auto *name = reinterpret_cast<const sockaddr *>(&address);
    const int fd = checked(socket(AF_SMC, SOCK_STREAM, 0), "socket");
    if (!serve) {
        checked(connect(fd, name, sizeof(address)), "connect");
        return fd;
    }
    checked(bind(fd, name, sizeof(address)), "bind");
    checked(listen(fd, 1), "listen");
    return checked(accept(fd, nullptr, nullptr), "accept");
}

void send_all(int fd, const Bytes &data)
{
    for (size_t done = 0; done < data.size();) {
        done += checked(write(fd, &data[done], data.size() - done), "write");
    }
}

void expect(int fd, const Bytes &expected)
{
    Bytes data(expected.size());
    for (size_t done = 0; done < data.size();) {
        const ssize_t count = checked(read(fd, &data[done], data.size() - done), "read");
        require(count > 0, "the stream ended after " + std::to_string(done) + " bytes");
        done += count;
    }
    require(data == expected, "wrong data");
}

// An SMC socket passes TCP's options on to the TCP socket beneath it.
void require_no_fallback(int fd)
{
    tcp_info info{};
    socklen_t size = sizeof(info);
    checked(getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size), "getsockopt");
    require(info.tcpi_bytes_received > 0 && info.tcpi_bytes_received < kHandshakeBytes,
            "TCP carried " + std::to_string(info.tcpi_bytes_received) + " bytes");
}

} // namespace

int main(int argc, char **argv)
try {
    const std::string mode = argc > 1 ? argv[1] : "";
    require(argc == 5 && (mode == "serve" || mode == "connect"),
            "usage: serve|connect ADDRESS PORT BYTES");
    const size_t size = std::stoul(argv[4]);
    const int fd = open_stream(mode == "serve", ipv4_address(argv[2], std::stoi(argv[3])));

    if (mode == "serve") {
        expect(fd, pattern(1, size));
        require_no_fallback(fd);
        send_all(fd, pattern(2, size));
    } else {
        send_all(fd, pattern(1, size));
        expect(fd, pattern(2, size));
        require_no_fallback(fd);
    }
    checked(close(fd), "close");
} catch (const std::exception &error) {
    std::cerr << "smc-stream: " << error.what() << '\n';
    return 1;
}
