// SPDX-License-Identifier: GPL-2.0
// The fixture of tests that play a QP's peer packet by packet.
#pragma once

#include "support/peer.h"

namespace dca::test {

inline constexpr uint32_t kMtu = 1024;
// The first sequence number of either direction.
inline constexpr uint32_t kPsn = 1000;

class Wire : public VerbsTest {
public:
    // With no time-out, the device repeats a packet only when the peer makes it.
    static constexpr verbs::Connection kUntimed{
        .send_psn = kPsn, .recv_psn = kPsn, .timeout = 0, .read_depth = 2};

    Wire() { peer.adopt(end, kUntimed); }

    [[nodiscard]] Bytes target(uint32_t length, size_t offset = 0) const
    {
        return reth(end.memory.address(offset), end.memory.rkey(), length);
    }

    [[nodiscard]] Packet write(uint32_t psn, uint64_t seed = 1) const
    {
        return {kWriteOnly, psn, target(64) + pattern(64, seed)};
    }

    [[nodiscard]] testing::AssertionResult answers(uint32_t psn, uint8_t syndrome = kAck) const
    {
        const Packet packet = peer.next();
        const auto got = field_at(packet.body, 0, 1);
        if (packet.opcode == kAcknowledge && packet.psn == psn &&
            (syndrome == kAck ? got <= kAck : got == syndrome)) {
            return testing::AssertionSuccess();
        }
        return testing::AssertionFailure()
               << "opcode " << +packet.opcode << ", PSN " << packet.psn << ", syndrome " << got;
    }

    // Returns the packet's body.
    [[nodiscard]] Bytes expect(uint8_t opcode, uint32_t psn) const
    {
        const Packet packet = peer.next();
        EXPECT_EQ(std::tuple(+packet.opcode, packet.psn), std::tuple(+opcode, psn));
        return packet.body;
    }

    // Starts the connection afresh.
    void reconnect(const verbs::Connection &link = kUntimed)
    {
        end.move_to(IBV_QPS_RESET);
        peer.adopt(end, link);
    }

    Peer peer{requester};
    Endpoint end{requester, {.memory = 512 * kPage}};
};

} // namespace dca::test
