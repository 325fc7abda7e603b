// SPDX-License-Identifier: GPL-2.0
// What the device does with bad packets, and with good requests in a bad order.
#include <random>

#include "support/reports.h"
#include "support/wire.h"

namespace dca::test {
namespace {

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

TEST_F(BadPackets, InTwoFragments)
{
    expect_drop("fragment", good, {.fragmented = true});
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

TEST_F(WireResponder, TellsADuplicateThatAsksForNoAckHowFarItHasGot)
{
    for (const uint32_t psn : {kPsn, kPsn + 1, kPsn}) {
        Packet packet = write(psn);
        packet.ack_request = false;
        peer.send(packet);
    }
    EXPECT_TRUE(answers(kPsn + 1));
}

// rxe would take that ACK for the read's response, and complete the read with no data.
TEST_F(WireResponder, NeverAcknowledgesAReadsSequenceNumber)
{
    peer.send(write(kPsn));
    EXPECT_TRUE(answers(kPsn));
    peer.send({kReadRequest, kPsn + 1, target(8)});
    EXPECT_EQ(expect(kReadOnly, kPsn + 1).size(), 4U + 8);
    peer.send(write(kPsn));
    EXPECT_TRUE(answers(kPsn));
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

// This peer's window is wider than a response that is sent in one go.
TEST_F(WireResponder, AnswersRequestsThatArriveDuringALongRead)
{
    constexpr uint32_t kPackets = 1500;
    const Counter dropped(requester.name, "drop_backlog");
    peer.send({kReadRequest, kPsn, target(kPackets * kMtu)});
    peer.send({kReadRequest, kPsn + kPackets, target(10)});
    peer.send(write(kPsn + kPackets + 1));

    // A veth reorders what different CPUs send, so the answers are only counted.
    std::map<uint32_t, uint8_t> answered;
    while (answered.size() < kPackets + 2) {
        const Packet packet = peer.next();
        answered[packet.psn] = packet.opcode;
    }
    EXPECT_EQ(answered.at(kPsn + kPackets - 1), kReadLast);
    EXPECT_EQ(answered.at(kPsn + kPackets), kReadOnly);
    EXPECT_EQ(answered.at(kPsn + kPackets + 1), kAcknowledge);
    EXPECT_TRUE(end.holds(0, 64, 1));
    EXPECT_EQ(dropped.rise(), 0U);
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
    EXPECT_TRUE(answers(kPsn, kRemoteAccessNak));
    EXPECT_EQ(end.state(), IBV_QPS_ERR);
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
        reconnect();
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
        reconnect();
        end.receive(1);
        end.post({.opcode = static_cast<ibv_wr_opcode>(round % 7), .length = 8});
        for (int i = 0; i < 10; ++i) {
            const Bytes headers = random() % 2 == 0 ? target(random() % 3000) : aeth(random());
            peer.send({.opcode = static_cast<uint8_t>(random() % (i % 3 == 0 ? 256 : 32)),
                       .psn = kPsn + static_cast<uint32_t>(random() % 3),
                       .body = headers + pattern(random() % 3 * random() % 1100, i),
                       .qpn = i == 9 ? 1 : end.qpn()});
        }
        // Packets keep their order. Once this one is counted, none can fail the next connection.
        const Counter last(requester.name, "drop_icrc");
        peer.send({}, {.wrong_icrc = true});
        ASSERT_TRUE(last.rises());
        while (end.poll(milliseconds{0})) {
        }
    }
    EXPECT_TRUE(delivers(others.a, others.b));
}

} // namespace
} // namespace dca::test
