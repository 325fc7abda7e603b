// SPDX-License-Identifier: GPL-2.0
#include "support/peer.h"

#include <arpa/inet.h>
#include <netinet/ip.h>
#include <netinet/udp.h>

#include <cstring>

namespace dca::test {
namespace {

constexpr uint16_t kRocePort = 4791;
constexpr size_t kUdpBytes = 8;
constexpr size_t kBthBytes = 12;
constexpr size_t kIcrcBytes = 4;

uint32_t crc32(const Bytes &bytes)
{
    uint32_t crc = UINT32_MAX;
    for (const uint8_t byte : bytes) {
        crc ^= byte;
        for (int bit = 0; bit < 8; ++bit) {
            crc = (crc >> 1U) ^ ((crc & 1U) * 0xedb88320U);
        }
    }
    return ~crc;
}

uint16_t internet_checksum(const Bytes &bytes)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < bytes.size(); ++i) {
        sum += i % 2 == 0 ? bytes[i] << 8U : bytes[i];
    }
    return 0xffff - sum % 0xffff;
}

// Covers the packet, with ones in place of the fields that may change on the way.
Bytes icrc(Bytes ip, Bytes udp, Bytes transport)
{
    const bool ipv4 = ip[0] >> 4U == 4;
    for (const size_t at : ipv4 ? std::array{1, 8, 10, 11} : std::array{1, 2, 3, 7}) {
        ip[at] = 0xff;
    }
    ip[0] |= ipv4 ? 0U : 0x0fU;
    udp[6] = udp[7] = 0xff;
    if (transport.size() > 4) {
        transport[4] = 0xff;
    }
    return field(__builtin_bswap32(crc32(Bytes(8, 0xff) + ip + udp + transport)), kIcrcBytes);
}

Bytes address_bytes(const ibv_gid &gid, bool ipv4)
{
    return {std::end(gid.raw) - (ipv4 ? 4 : 16), std::end(gid.raw)};
}

} // namespace

Bytes field(uint64_t value, size_t size)
{
    Bytes bytes(size);
    for (; size > 0; value >>= 8U) {
        bytes[--size] = static_cast<uint8_t>(value);
    }
    return bytes;
}

uint64_t field_at(std::span<const uint8_t> bytes, size_t offset, size_t size)
{
    if (offset + size > bytes.size()) {
        throw std::out_of_range("the packet ends before byte " + std::to_string(offset + size));
    }
    uint64_t value = 0;
    for (const uint8_t byte : bytes.subspan(offset, size)) {
        value = value << 8U | byte;
    }
    return value;
}

Bytes operator+(Bytes left, const Bytes &right)
{
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

Peer::Peer(const Node &device)
    : ipv4_(family() == verbs::Family::kIpv4), device_(device.address.gid),
      out_(socket(ipv4_ ? AF_INET : AF_INET6, SOCK_RAW, IPPROTO_RAW), "cannot open a raw socket"),
      in_(socket(AF_INET6, SOCK_DGRAM, 0), "cannot open a UDP socket")
{
    const std::string address = (ipv4_ ? "::ffff:" : "") + environment("DCA_TEST_PEER");
    sockaddr_in6 local{.sin6_family = AF_INET6, .sin6_port = htons(kRocePort)};
    if (inet_pton(AF_INET6, address.c_str(), &local.sin6_addr) != 1) {
        throw std::runtime_error(address + " is not an address");
    }
    std::memcpy(&own_, &local.sin6_addr, sizeof(own_));
    const int on = 1;
    const int buffer = 16 << 20;
    verbs::check(setsockopt(in_.get(), SOL_UDP, UDP_NO_CHECK6_RX, &on, sizeof(on)), "setsockopt");
    verbs::check(setsockopt(in_.get(), SOL_SOCKET, SO_RCVBUFFORCE, &buffer, sizeof(buffer)),
                 "setsockopt");
    verbs::check(bind(in_.get(), reinterpret_cast<sockaddr *>(&local), sizeof(local)), "bind");
}

void Peer::adopt(Endpoint &end, verbs::Connection link)
{
    link.local = end.node->address;
    link.remote = {.gid = own_};
    link.remote_qpn = kQpn;
    verbs::connect(end.qp.get(), link);
    partner_ = end.qpn();
}

Bytes Peer::ip_header(const Bytes &source, size_t length, std::optional<Fragment> fragment) const
{
    // The kernel adds the IPv4 checksum, and would choose the ID if it were zero.
    constexpr uint16_t kId = 0x1234;
    constexpr uint8_t kHops = 64;
    const Bytes addresses = source + address_bytes(device_, ipv4_);
    if (ipv4_) {
        const size_t place =
            !fragment ? IP_DF : fragment->offset / 8 | (fragment->more ? IP_MF : 0);
        return Bytes{0x45, 0} + field(sizeof(iphdr) + length, 2) + field(kId, 2) + field(place, 2) +
               Bytes{kHops, IPPROTO_UDP, 0, 0} + addresses;
    }
    const Bytes version{0x60, 0, 0, 0};
    if (!fragment) {
        return version + field(length, 2) + Bytes{IPPROTO_UDP, kHops} + addresses;
    }
    return version + field(8 + length, 2) + Bytes{IPPROTO_FRAGMENT, kHops} + addresses +
           Bytes{IPPROTO_UDP, 0} + field(fragment->offset | (fragment->more ? 1 : 0), 2) +
           field(kId, 4);
}

void Peer::send(const Packet &packet, const Damage &damage) const
{
    const size_t pad = -packet.body.size() % 4;
    Bytes transport = field(packet.opcode, 1) + field(packet.flags | pad << 4U, 1) +
                      field(packet.pkey, 2) + field(packet.qpn.value_or(partner_), 4) +
                      field(packet.ack_request ? 0x80 : 0, 1) + field(packet.psn, 3) + packet.body +
                      Bytes(pad);
    transport.resize(damage.cut_to.value_or(transport.size()));

    Bytes source = address_bytes(own_, ipv4_);
    source.back() += damage.other_source ? 8 : 0;
    const size_t length = kUdpBytes + transport.size() + (damage.no_icrc ? 0 : kIcrcBytes);
    const Bytes ip = ip_header(source, length);
    const Bytes udp =
        field(0xc123, 2) + field(kRocePort, 2) + field(length + damage.udp_length_error, 2);
    if (!damage.no_icrc) {
        transport = transport + icrc(ip, udp + Bytes(2), transport);
        transport.back() ^= damage.wrong_icrc ? 1U : 0U;
    }
    uint16_t checksum =
        internet_checksum(source + address_bytes(device_, ipv4_) + field(IPPROTO_UDP, 2) +
                          field(length, 2) + udp + transport);
    if (damage.wrong_checksum) {
        checksum = checksum == 1 ? 2 : 1;
    }
    const Bytes datagram = udp + field(damage.zero_checksum ? 0 : checksum, 2) + transport;
    if (!damage.fragmented) {
        transmit(ip + datagram);
        return;
    }
    constexpr size_t kHead = 48;
    const auto cut = datagram.begin() + kHead;
    transmit(ip_header(source, kHead, {{0, true}}) + Bytes(datagram.begin(), cut));
    transmit(ip_header(source, length - kHead, {{kHead, false}}) + Bytes(cut, datagram.end()));
}

void Peer::transmit(const Bytes &datagram) const
{
    sockaddr_in to4{.sin_family = AF_INET};
    sockaddr_in6 to6{.sin6_family = AF_INET6};
    std::memcpy(&to4.sin_addr, address_bytes(device_, true).data(), sizeof(to4.sin_addr));
    std::memcpy(&to6.sin6_addr, &device_, sizeof(to6.sin6_addr));
    const auto *to =
        ipv4_ ? reinterpret_cast<sockaddr *>(&to4) : reinterpret_cast<sockaddr *>(&to6);
    const ssize_t sent = sendto(out_.get(), datagram.data(), datagram.size(), 0, to,
                                ipv4_ ? sizeof(to4) : sizeof(to6));
    verbs::check(sent < 0 ? errno : 0, "cannot send a packet");
}

std::optional<Packet> Peer::poll(milliseconds limit) const
{
    if (!readable(in_.get(), limit)) {
        return std::nullopt;
    }
    Bytes bytes(2 * kPage);
    bytes.resize(std::max<ssize_t>(recv(in_.get(), bytes.data(), bytes.size(), 0), 0));
    const auto flags = static_cast<uint8_t>(field_at(bytes, 1, 1));
    const size_t trailer = (flags >> 4U & 3U) + kIcrcBytes;
    if (bytes.size() % 4 != 0 || bytes.size() < kBthBytes + trailer ||
        field_at(bytes, 5, 3) != kQpn) {
        throw std::runtime_error("the device sent " + testing::PrintToString(bytes));
    }
    return Packet{.opcode = bytes[0],
                  .psn = static_cast<uint32_t>(field_at(bytes, 9, 3)),
                  .body = {&bytes[kBthBytes], &bytes[bytes.size() - trailer]},
                  .ack_request = bytes[8] >= 0x80,
                  .flags = flags};
}

Packet Peer::next() const
{
    if (auto packet = poll(kPatience)) {
        return *packet;
    }
    throw std::runtime_error("the device sent nothing");
}

} // namespace dca::test
