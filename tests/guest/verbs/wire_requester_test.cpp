// SPDX-License-Identifier: GPL-2.0
// What the device does with late, missing and wrong responses.
#include "support/reports.h"
#include "support/wire.h"

namespace dca::test {
namespace {

class WireRequester : public Wire {
public:
    void respond(uint32_t psn, uint8_t syndrome = kAck) const
    {
        peer.send({kAcknowledge, psn, aeth(syndrome), false});
    }

    void expect_sends(uint32_t first, uint32_t end_psn) const
    {
        for (uint32_t psn = first; psn < end_psn; ++psn) {
            EXPECT_EQ(expect(kSendOnly, psn).size(), 64U);
        }
    }
};

TEST_F(WireRequester, GoesBackToASequenceNak)
{
    for (uint64_t id = 0; id < 3; ++id) {
        end.post({.id = id});
    }
    expect_sends(kPsn, kPsn + 3);
    respond(kPsn + 1, kSequenceNak);
    EXPECT_TRUE(end.completes(0));
    expect_sends(kPsn + 1, kPsn + 3);
    respond(kPsn + 2);
    EXPECT_TRUE(end.completes_all(1, 2));
}

TEST_F(WireRequester, IgnoresAnAckForWhatItHasNotSent)
{
    end.post({.id = 1});
    expect_sends(kPsn, kPsn + 1);
    respond(kPsn + 1);
    respond(kPsn - 1);
    EXPECT_TRUE(end.stays_quiet());
    respond(kPsn);
    EXPECT_TRUE(end.completes(1));
}

// As rxe does, this peer acknowledges only on request.
TEST_F(WireRequester, AsksForAnAckBeforeItsWindowCloses)
{
    constexpr uint32_t kPackets = 1500;
    end.post({.opcode = IBV_WR_RDMA_WRITE, .id = 1, .length = kPackets * kMtu});
    for (uint32_t psn = kPsn; psn < kPsn + kPackets; ++psn) {
        const Packet packet = peer.next();
        ASSERT_EQ(packet.psn, psn);
        if (packet.ack_request) {
            respond(psn);
        }
    }
    EXPECT_TRUE(end.completes(1));
}

// As rxe does, this peer follows an RNR NAK with a sequence NAK for the next packet.
TEST_F(WireRequester, SpendsNoRetryOnTheSequenceNakAfterAnRnrNak)
{
    verbs::Connection link = kUntimed;
    link.retry_count = 1;
    reconnect(link);
    end.post({.id = 1});
    end.post({.id = 2});
    for (int round = 0; round < 3; ++round) {
        expect_sends(kPsn, kPsn + 2);
        respond(kPsn, kRnrNak | 28U); // 164 ms
        respond(kPsn, kSequenceNak);
    }
    expect_sends(kPsn, kPsn + 2);
    respond(kPsn + 1);
    EXPECT_TRUE(end.completes_all(1, 2));
}

// As rxe does, this peer resumes a read with MIDDLE, not FIRST.
TEST_F(WireRequester, AsksAgainForTheRestOfARead)
{
    const Bytes data = pattern(3 * kMtu, 1);
    const auto part = [&](size_t nth) {
        return Bytes(data.data() + nth * kMtu, data.data() + (nth + 1) * kMtu);
    };
    end.target = {.address = 0x10000, .rkey = 7};
    end.post({.opcode = IBV_WR_RDMA_READ, .id = 1, .length = 3 * kMtu});
    EXPECT_EQ(expect(kReadRequest, kPsn), reth(0x10000, 7, 3 * kMtu));
    peer.send({kReadFirst, kPsn, aeth(kAck) + part(0)});
    peer.send({kReadLast, kPsn + 2, aeth(kAck) + part(2)});
    EXPECT_EQ(expect(kReadRequest, kPsn + 1), reth(0x10000 + kMtu, 7, 2 * kMtu));
    peer.send({kReadMiddle, kPsn + 1, part(1)});
    peer.send({kReadLast, kPsn + 2, aeth(kAck) + part(2)});
    ASSERT_TRUE(end.completes(1));
    EXPECT_TRUE(end.holds(0, 3 * kMtu, 1));
}

TEST_F(WireRequester, DoesNotTakeALaterAckForAReadsData)
{
    end.post({.opcode = IBV_WR_RDMA_READ, .id = 1, .length = 8});
    end.post({.id = 2});
    const Bytes request = expect(kReadRequest, kPsn);
    expect_sends(kPsn + 1, kPsn + 2);
    respond(kPsn + 1);
    EXPECT_EQ(expect(kReadRequest, kPsn), request);
    EXPECT_TRUE(end.stays_quiet());
}

TEST_F(WireRequester, KeepsToItsReadDepthAndItsFences)
{
    for (uint64_t id = 0; id < 3; ++id) {
        end.post({.opcode = IBV_WR_RDMA_READ, .id = id, .length = 8});
    }
    end.post({.flags = IBV_SEND_FENCE});
    const auto answer = [&](uint32_t psn) {
        EXPECT_FALSE(peer.poll(kMoment));
        peer.send({kReadOnly, psn, aeth(kAck) + Bytes(8)});
    };
    (void)expect(kReadRequest, kPsn);
    (void)expect(kReadRequest, kPsn + 1);
    answer(kPsn);
    (void)expect(kReadRequest, kPsn + 2);
    answer(kPsn + 1);
    answer(kPsn + 2);
    expect_sends(kPsn + 3, kPsn + 4);
}

TEST_F(WireRequester, StoresNoMoreThanItAskedFor)
{
    end.post({.opcode = IBV_WR_RDMA_READ, .id = 1, .length = 8});
    (void)expect(kReadRequest, kPsn);
    peer.send({kReadOnly, kPsn, aeth(kAck) + pattern(64, 1)});
    EXPECT_NE(end.next().status, IBV_WC_SUCCESS);
    EXPECT_TRUE(end.untouched(8, 64));
}

// The time-out is longer than the test's patience.
TEST_F(WireRequester, ProbesForALostTailWithItsOldestAndNewestPackets)
{
    verbs::Connection link = kUntimed;
    link.timeout = 28;
    reconnect(link);
    const Counter probes(requester.name, "probes");
    const Counter timeouts(requester.name, "timeouts");
    for (uint64_t id = 0; id < 4; ++id) {
        end.post({.id = id});
    }
    expect_sends(kPsn, kPsn + 4);
    expect_sends(kPsn, kPsn + 1);
    expect_sends(kPsn + 3, kPsn + 4);
    respond(kPsn + 3);
    EXPECT_TRUE(end.completes_all(0, 4));
    EXPECT_TRUE(probes.rises());
    EXPECT_EQ(timeouts.rise(), 0U);
}

TEST_F(WireRequester, AsksForALongReadInPiecesAndRepeatsOnlyWithinOne)
{
    constexpr uint32_t kLength = 200 * kMtu + 10;
    const Bytes data = pattern(kLength, 1);
    const auto answer = [&](uint32_t offset) {
        const Bytes part(&data[offset], data.data() + std::min(offset + kMtu, kLength));
        peer.send({kReadMiddle, kPsn + offset / kMtu, part});
    };
    end.target = {.address = 0, .rkey = 7};
    end.post({.opcode = IBV_WR_RDMA_READ, .id = 1, .length = kLength});

    int pieces = 0;
    for (uint32_t offset = 0; offset < kLength; ++pieces) {
        const Bytes request = expect(kReadRequest, kPsn + offset / kMtu);
        const auto length = static_cast<uint32_t>(field_at(request, 12, 4));
        ASSERT_EQ(request, reth(offset, 7, length));
        if (pieces == 0) {
            answer(0);
            answer(2 * kMtu);
            ASSERT_EQ(expect(kReadRequest, kPsn + 1), reth(kMtu, 7, length - kMtu));
        }
        for (const uint32_t piece_end = offset + length; offset < piece_end; offset += kMtu) {
            answer(offset);
        }
    }
    ASSERT_TRUE(end.completes(1));
    EXPECT_TRUE(end.holds(0, kLength, 1));
    EXPECT_GT(pieces, 1);
}

// A peer that only ever NAKs must not keep a CPU busy.
TEST_F(WireRequester, GivesUpOnEndlessSequenceNaks)
{
    verbs::Connection link = kUntimed;
    link.timeout = 12;
    reconnect(link);
    end.post({.id = 1});
    int packets = 0;
    for (; packets < 100 && peer.poll(4 * kMoment); ++packets) {
        respond(kPsn, kSequenceNak);
    }
    EXPECT_TRUE(end.completes(1, IBV_WC_RETRY_EXC_ERR));
    EXPECT_LE(packets, 2 * (link.retry_count + 1));
}

} // namespace
} // namespace dca::test
