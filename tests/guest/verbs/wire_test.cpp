// SPDX-License-Identifier: GPL-2.0
// The device against a peer that sends packets one by one: bad ones, and good ones in bad order.
#include <random>

#include "support/peer.h"
#include "support/reports.h"

namespace dca::test {
namespace {

constexpr uint32_t kMtu = 1024;
// The first sequence number of either direction.
constexpr uint32_t kPsn = 1000;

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

    Peer peer{requester};
    Endpoint end{requester, {.memory = 512 * kPage}};
};

class BadPackets : public Wire {
public:
    void expect_drop(const std::string &reason, const Packet &packet,
                     const Damage &damage = {}) const
    {
        const Counter drops(requester.name, "drop_" + reason);
        peer.send(packet, damage);
        EXPECT_TRUE(drops.rises()) << reason;
    }

    // None of them was answered, stored anything or moved the sequence.
    void TearDown() override
    {
        EXPECT_TRUE(end.untouched(0, kPage));
        peer.send(write(kPsn));
        EXPECT_TRUE(answers(kPsn));
        EXPECT_TRUE(end.holds(0, 64, 1));
    }

    Packet good = write(kPsn, 2);
};

TEST_F(BadPackets, WrongIcrc)
{
    expect_drop("icrc", good, {.wrong_icrc = true});
}

TEST_F(BadPackets, WrongUdpChecksum)
{
    expect_drop("checksum", good, {.wrong_checksum = true});
}

TEST_F(BadPackets, WrongUdpLength)
{
    expect_drop("malformed", good, {.zero_checksum = true, .udp_length_error = 4});
    expect_drop("malformed", good, {.zero_checksum = true, .udp_length_error = -100});
}

TEST_F(BadPackets, CutShortInTheirHeaders)
{
    const Counter drops(requester.name, "drop_malformed");
    constexpr size_t kHeaders = 12 + 16;
    for (size_t size = 0; size < kHeaders; ++size) {
        peer.send(good, {.cut_to = size});
        peer.send(good, {.cut_to = size, .no_icrc = true});
    }
    EXPECT_TRUE(drops.rises(2 * kHeaders)) << drops.rise();
}

TEST_F(BadPackets, MorePaddingThanPayload)
{
    expect_drop("malformed", {.psn = kPsn, .flags = 0x30});
}

TEST_F(BadPackets, UnknownHeaderVersion)
{
    good.flags = 1;
    expect_drop("malformed", good);
}

TEST_F(BadPackets, OtherPartition)
{
    good.pkey = 0x8001;
    expect_drop("pkey", good);
}

TEST_F(BadPackets, NoSuchQp)
{
    for (const uint32_t qpn : {0U, 0xfffffeU}) {
        good.qpn = qpn;
        expect_drop("no_qp", good);
    }
}

TEST_F(BadPackets, QpThatIsNotReady)
{
    const Endpoint fresh(requester);
    good.qpn = fresh.qpn();
    expect_drop("qp_state", good);
}

TEST_F(BadPackets, FromAStranger)
{
    expect_drop("wrong_peer", good, {.other_source = true});
}

TEST_F(BadPackets, OfAnotherTransport)
{
    expect_drop("opcode", {kUcSendOnly, kPsn, Bytes(8)});
    expect_drop("opcode", {kUdSendOnly, kPsn, Bytes(16)});
}

TEST_F(BadPackets, ResponsesToNoRequest)
{
    expect_drop("unexpected_response", {kAcknowledge, kPsn + 5, aeth(kAck)});
    expect_drop("unexpected_response", {kAcknowledge, kPsn, aeth(kRemoteAccessNak)});
    expect_drop("unexpected_response", {kReadOnly, kPsn, aeth(kAck) + Bytes(8)});
}

// IPv4 reassembles before the device sees a packet, so there a lone fragment never arrives.
TEST_F(BadPackets, Fragment)
{
    if (family() == verbs::Family::kIpv4) {
        peer.send(good, {.fragment = true});
    } else {
        expect_drop("fragment", good, {.fragment = true});
    }
}

using WireResponder = Wire;

TEST_F(WireResponder, AcceptsAZeroChecksumAndEitherMigrationState)
{
    peer.send(write(kPsn), {.zero_checksum = true});
    EXPECT_TRUE(answers(kPsn));
    Packet migrated = write(kPsn + 1);
    migrated.flags = 0x40;
    peer.send(migrated);
    EXPECT_TRUE(answers(kPsn + 1));
}

TEST_F(WireResponder, NaksAGapOnce)
{
    const Counter gaps(requester.name, "out_of_sequence");
    const Counter naks(requester.name, "tx_nak_sequence");
    peer.send(write(kPsn + 1));
    peer.send(write(kPsn + 0x7fffff));
    EXPECT_TRUE(answers(kPsn, kSequenceNak));
    EXPECT_TRUE(gaps.rises());
    EXPECT_TRUE(end.untouched(0, 64));
    peer.send(write(kPsn));
    EXPECT_TRUE(answers(kPsn));
    EXPECT_EQ(naks.rise(), 1U);
}

TEST_F(WireResponder, AcknowledgesADuplicateAndDoesNotRunIt)
{
    const Counter duplicates(requester.name, "duplicate_requests");
    end.receive(1);
    end.receive(2);
    for (uint64_t seed = 1; seed <= 2; ++seed) {
        peer.send({kSendOnly, kPsn, pattern(61, seed)});
        EXPECT_TRUE(answers(kPsn));
    }
    EXPECT_TRUE(end.completes(1));
    EXPECT_TRUE(end.stays_quiet());
    EXPECT_TRUE(end.holds(0, 61, 1));
    EXPECT_EQ(duplicates.rise(), 1U);
}

TEST_F(WireResponder, RepeatsAnAtomicsAnswerAndNotItsEffect)
{
    end.word() = 40;
    const Bytes add_one =
        field(end.memory.address(), 8) + field(end.memory.rkey(), 4) + field(1, 8) + Bytes(8);
    for (const uint32_t nth : {0, 1, 0, 1, 1}) {
        peer.send({kFetchAdd, kPsn + nth, add_one});
        EXPECT_EQ(field_at(expect(kAtomicAcknowledge, kPsn + nth), 4, 8), 40 + nth);
    }
    EXPECT_EQ(end.word(), 42U);
}

TEST_F(WireResponder, RepeatsTheRestOfARead)
{
    end.fill(2 * kMtu, 10, 1);
    peer.send({kReadRequest, kPsn, target(2 * kMtu + 10)});
    EXPECT_EQ(expect(kReadFirst, kPsn).size(), 4 + kMtu);
    EXPECT_EQ(expect(kReadMiddle, kPsn + 1).size(), kMtu);
    EXPECT_EQ(expect(kReadLast, kPsn + 2).size(), 4U + 10);
    peer.send({kReadRequest, kPsn + 2, target(10, 2 * kMtu)});
    const Bytes again = expect(kReadOnly, kPsn + 2);
    EXPECT_TRUE(same_bytes(std::span(again).subspan(4), pattern(10, 1)));
}

TEST_F(WireResponder, ChecksTheKeyOfARepeatedRead)
{
    peer.send({kReadRequest, kPsn, target(8)});
    EXPECT_EQ(expect(kReadOnly, kPsn).size(), 4U + 8);
    peer.send({kReadRequest, kPsn, target(8, end.memory.bytes().size())});
    const auto reply = peer.poll(4 * kMoment);
    EXPECT_TRUE(!reply || reply->opcode == kAcknowledge);
}

TEST_F(WireResponder, SaysHowLongToWaitForAReceive)
{
    peer.send({kSendOnly, kPsn, Bytes(8)});
    EXPECT_TRUE(answers(kPsn, kRnrNak | kUntimed.min_rnr_timer));
}

TEST_F(WireResponder, NaksInvalidRequests)
{
    const Bytes full(kMtu);
    const std::vector<std::vector<std::pair<uint8_t, Bytes>>> sequences{
        {{kSendMiddle, full}},
        {{kWriteLast, Bytes(8)}},
        {{kSendFirst, full}, {kSendFirst, full}},
        {{kSendFirst, full}, {kWriteLast, Bytes(8)}},
        {{kSendFirst, full}, {kReadRequest, target(8)}},
        {{kSendFirst, Bytes(kMtu - 4)}},
        {{kSendOnly, Bytes(kMtu + 4)}},
        {{kWriteOnly, target(8) + Bytes(12)}},
        {{kWriteOnly, target(12) + Bytes(8)}},
        {{kWriteFirst, target(kMtu + 8) + full}, {kWriteMiddle, full}},
    };
    for (const auto &sequence : sequences) {
        SCOPED_TRACE(&sequence - sequences.data());
        end.move_to(IBV_QPS_RESET);
        peer.adopt(end, kUntimed);
        end.receive(1);
        uint32_t psn = kPsn;
        for (const auto &[opcode, body] : sequence) {
            peer.send({opcode, psn++, body, false});
        }
        EXPECT_TRUE(answers(psn - 1, kInvalidRequestNak));
        EXPECT_NE(end.next().status, IBV_WC_SUCCESS);
        EXPECT_EQ(end.state(), IBV_QPS_ERR);
    }
}

TEST_F(WireResponder, OfUcDropsAMessageWithAGapAndKeepsItsReceive)
{
    Endpoint unreliable(requester, {.type = IBV_QPT_UC});
    peer.adopt(unreliable, kUntimed);
    const Counter drops(requester.name, "drop_sequence");
    unreliable.receive(1);
    peer.send({kUcSendFirst, kPsn, Bytes(kMtu), false});
    peer.send({kUcSendLast, kPsn + 2, Bytes(8), false});
    peer.send({kUcSendOnly, kPsn + 9, pattern(20, 1), false});
    ibv_wc wc{};
    ASSERT_TRUE(unreliable.completes(1, IBV_WC_SUCCESS, &wc));
    EXPECT_EQ(wc.byte_len, 20U);
    EXPECT_TRUE(unreliable.holds(0, 20, 1));
    EXPECT_TRUE(drops.rises());
}

TEST_F(WireResponder, OutlivesRandomPacketsWithARightIcrc)
{
    const Pair others = connected(requester, requester);
    std::mt19937 random(std::stoul(environment("DCA_TEST_SEED", "1")));
    for (int round = 0; round < 60; ++round) {
        end.move_to(IBV_QPS_RESET);
        peer.adopt(end, kUntimed);
        end.receive(1);
        end.post({.opcode = static_cast<ibv_wr_opcode>(round % 7), .length = 8});
        for (int i = 0; i < 10; ++i) {
            const Bytes headers = random() % 2 == 0 ? target(random() % 3000) : aeth(random());
            peer.send({.opcode = static_cast<uint8_t>(random() % (i % 3 == 0 ? 256 : 32)),
                       .psn = kPsn + static_cast<uint32_t>(random() % 3),
                       .body = headers + pattern(random() % 3 * random() % 1100, i),
                       .qpn = i == 9 ? 1 : end.qpn()});
        }
        while (end.poll(milliseconds{0})) {
        }
    }
    EXPECT_TRUE(delivers(others.a, others.b));
}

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
    end.move_to(IBV_QPS_RESET);
    peer.adopt(end, link);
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

// A peer that only ever NAKs must not keep a CPU busy.
TEST_F(WireRequester, GivesUpOnEndlessSequenceNaks)
{
    verbs::Connection link = kUntimed;
    link.timeout = 12;
    end.move_to(IBV_QPS_RESET);
    peer.adopt(end, link);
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
