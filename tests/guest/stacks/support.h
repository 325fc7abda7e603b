// SPDX-License-Identifier: GPL-2.0
// What the programs that drive a stack share: checks, and data that tells where it belongs.
#pragma once

#include <arpa/inet.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace dca::stacks {

using Bytes = std::vector<uint8_t>;

inline void require(bool condition, const std::string &complaint)
{
    if (!condition) {
        throw std::runtime_error(complaint);
    }
}

// Passes on the result of a system call that succeeded.
template <typename T>
T checked(T result, const char *call)
{
    if (result < 0) {
        throw std::system_error(errno, std::generic_category(), call);
    }
    return result;
}

inline Bytes pattern(uint64_t seed, size_t size)
{
    Bytes bytes(size + sizeof(seed));
    for (size_t at = 0; at < size; at += sizeof(seed)) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        std::memcpy(&bytes[at], &seed, sizeof(seed));
    }
    bytes.resize(size);
    return bytes;
}

inline sockaddr_in ipv4_address(const char *text, uint16_t port)
{
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    require(inet_pton(AF_INET, text, &address.sin_addr) == 1, std::string("bad address ") + text);
    return address;
}

} // namespace dca::stacks
