// SPDX-License-Identifier: GPL-2.0
// A RoCEv2 peer made of sockets, which can send what no driver would. It shares no code with the
// module. The test must run in the network namespace at the other end of the device's veth, with
// that end's address in DCA_TEST_PEER.
#pragma once

#include "support/fixture.h"

namespace dca::test {

// BTH opcodes.
enum Opcode : uint8_t {
    kSendFirst = 0x00,
    kSendMiddle = 0x01,
    kSendLast = 0x02,
    kSendOnly = 0x04,
    kWriteFirst = 0x06,
    kWriteMiddle = 0x07,
    kWriteLast = 0x08,
    kWriteOnly = 0x0a,
    kReadRequest = 0x0c,
    kReadFirst = 0x0d,
    kReadMiddle = 0x0e,
    kReadLast = 0x0f,
    kReadOnly = 0x10,
    kAcknowledge = 0x11,
    kAtomicAcknowledge = 0x12,
    kFetchAdd = 0x14,
    kUcSendFirst = 0x20,
    kUcSendLast = 0x22,
    kUcSendOnly = 0x24,
    kUdSendOnly = 0x64,
};

// AETH syndromes.
enum Syndrome : uint8_t {
    kAck = 0x1f, // with no credit count
    kRnrNak = 0x20,
    kSequenceNak = 0x60,
    kInvalidRequestNak = 0x61,
    kRemoteAccessNak = 0x62,
};

// `value` in network order, in `size` bytes.
Bytes field(uint64_t value, size_t size);
uint64_t field_at(std::span<const uint8_t> bytes, size_t offset, size_t size);
Bytes operator+(Bytes left, const Bytes &right);

inline Bytes reth(uint64_t address, uint32_t rkey, uint32_t length)
{
    return field(address, 8) + field(rkey, 4) + field(length, 4);
}
inline Bytes aeth(uint8_t syndrome)
{
    return field(syndrome, 1) + field(0, 3);
}

struct Packet {
    uint8_t opcode = kSendOnly;
    uint32_t psn = 0;
    Bytes body{}; // the headers after the BTH, and the payload
    bool ack_request = true;
    uint8_t flags = 0; // the BTH's second byte; the pad count is added
    uint16_t pkey = 0xffff;
    std::optional<uint32_t> qpn{}; // by default, the peer's partner
};

// What can be wrong below the transport.
struct Damage {
    std::optional<size_t> cut_to{}; // bytes kept of the BTH and body; the ICRC is still right
    bool no_icrc = false;
    bool wrong_icrc = false;
    bool wrong_checksum = false;
    bool zero_checksum = false;
    int udp_length_error = 0;
    bool fragmented = false;
    bool other_source = false;
};

class Peer {
public:
    static constexpr uint32_t kQpn = 0x4242;

    explicit Peer(const Node &device);

    // Connects the QP to this peer, which then sends to it.
    void adopt(Endpoint &end, verbs::Connection link);

    void send(const Packet &packet, const Damage &damage = {}) const;
    [[nodiscard]] std::optional<Packet> poll(milliseconds limit) const;
    // Throws if nothing comes.
    [[nodiscard]] Packet next() const;

private:
    struct Fragment {
        size_t offset;
        bool more;
    };

    [[nodiscard]] Bytes ip_header(const Bytes &source, size_t length,
                                  std::optional<Fragment> fragment = {}) const;
    void transmit(const Bytes &datagram) const;

    bool ipv4_;
    ibv_gid own_{};
    ibv_gid device_;
    uint32_t partner_ = 0;
    Descriptor out_;
    Descriptor in_;
};

} // namespace dca::test
