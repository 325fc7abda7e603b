// SPDX-License-Identifier: GPL-2.0
// Traffic over a path that the calling script has made slow, long or bad.
//
//   DCA_TEST_QPS      how many QPs share it (default 1)
//   DCA_TEST_PACKETS  how many they send in all (default 256)
#include <random>

#include "support/fixture.h"
#include "support/reports.h"

namespace dca::test {
namespace {

constexpr uint32_t kMtu = 1024;

class Paths : public VerbsTest {
public:
    // What most programs choose: 67 ms, eight times. The PSNs go round on the way.
    static constexpr verbs::Connection kUsual{
        .send_psn = 0xffffe0, .recv_psn = 5000, .timeout = 14, .read_depth = 4};

    // Posts a request on the nth part of each side's memory, from the side that has the data.
    static void start(const Pair &ends, ibv_wr_opcode opcode, uint64_t nth, uint32_t length)
    {
        const size_t offset = nth * length;
        (opcode == IBV_WR_RDMA_READ ? ends.b : ends.a).fill(offset, length, ends.a.qpn() + nth);
        if (opcode == IBV_WR_SEND) {
            ends.b.receive(nth, offset, length);
        }
        ends.a.post({.opcode = opcode,
                     .id = nth,
                     .offset = offset,
                     .length = length,
                     .remote_offset = offset});
    }

    static void expect_arrival(const Pair &ends, uint64_t nth, uint32_t length)
    {
        ASSERT_TRUE(ends.a.completes(nth));
        EXPECT_TRUE(ends.a.holds(nth * length, length, ends.a.qpn() + nth));
        EXPECT_TRUE(ends.b.holds(nth * length, length, ends.a.qpn() + nth));
    }

    void carry(const std::vector<ibv_wr_opcode> &opcodes, uint32_t messages) const
    {
        const auto qps = static_cast<uint32_t>(std::stoul(environment("DCA_TEST_QPS", "1")));
        const auto packets = std::stoul(environment("DCA_TEST_PACKETS", "256"));
        const auto length = static_cast<uint32_t>(packets * kMtu / qps / messages);
        std::mt19937 random(std::stoul(environment("DCA_TEST_SEED", "1")));
        std::vector<Pair> pairs;

        pairs.reserve(qps);
        while (pairs.size() < qps) {
            pairs.push_back(pair({.memory = size_t{messages} * length}, kUsual));
        }
        for (uint64_t nth = 0; nth < messages; ++nth) {
            for (const Pair &ends : pairs) {
                start(ends, opcodes[random() % opcodes.size()], nth, length);
            }
        }
        for (const Pair &ends : pairs) {
            for (uint64_t nth = 0; nth < messages; ++nth) {
                ASSERT_NO_FATAL_FAILURE(expect_arrival(ends, nth, length));
            }
        }
    }
};

TEST_F(Paths, CarryOneWriteOfEachQp)
{
    carry({IBV_WR_RDMA_WRITE}, 1);
}

TEST_F(Paths, CarryOneReadOfEachQp)
{
    carry({IBV_WR_RDMA_READ}, 1);
}

TEST_F(Paths, CarryMixedRequests)
{
    carry({IBV_WR_RDMA_WRITE, IBV_WR_SEND, IBV_WR_RDMA_READ}, 3);
}

TEST_F(Paths, LoseNothingOfALongUcSend)
{
    constexpr uint32_t kLength = 4000000;
    const Pair ends = pair({.type = IBV_QPT_UC, .memory = kLength});
    start(ends, IBV_WR_SEND, 0, kLength);
    ASSERT_TRUE(ends.b.completes(0));
    expect_arrival(ends, 0, kLength);
}

TEST_F(Paths, LoseNoDatagram)
{
    constexpr uint32_t kCount = 3000;
    const auto [a, b] = pair({.type = IBV_QPT_UD, .depth = kCount});
    a.fill(0, kMtu, 1);
    for (uint64_t id = 0; id < kCount; ++id) {
        b.receive(id);
    }
    for (uint64_t id = 0; id < kCount; ++id) {
        a.post({.id = id, .length = kMtu});
    }
    EXPECT_TRUE(a.completes_all(0, kCount));
    EXPECT_TRUE(b.completes_all(0, kCount));
    EXPECT_TRUE(b.holds(verbs::kGrhBytes, kMtu, 1));
}

// These wait for ever, and each has more to send than the path's window holds.
TEST_F(Paths, AreNotBlockedByQpsWhosePeersAreGone)
{
    verbs::Connection link = kUsual;
    link.timeout = 0;
    std::vector<Pair> orphans;
    while (orphans.size() < 4) {
        const Pair &ends = orphans.emplace_back(pair({.memory = 64 * kPage}, link));
        ends.b.move_to(IBV_QPS_ERR);
        start(ends, IBV_WR_RDMA_WRITE, 0, 64 * kPage);
    }
    carry({IBV_WR_RDMA_WRITE}, 1);
}

// Its packets stay in the queue after it has gone, and the next QP takes its place in line.
TEST_F(Paths, OutliveQpsThatGoWhileTheyWait)
{
    const Counter waits(requester.name, "path_waits");
    const Pair stays = pair({.memory = 64 * kPage}, kUsual);
    for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UC}) {
        for (const ibv_qp_state state : {IBV_QPS_RTS, IBV_QPS_ERR, IBV_QPS_RESET}) {
            const Pair goes = pair({.type = type, .memory = 256 * kPage}, kUsual);
            start(goes, IBV_WR_RDMA_WRITE, 0, 256 * kPage);
            start(stays, IBV_WR_RDMA_WRITE, state % 4, 16 * kPage);
            goes.a.move_to(state);
        }
        for (const ibv_qp_state state : {IBV_QPS_RTS, IBV_QPS_ERR, IBV_QPS_RESET}) {
            expect_arrival(stays, state % 4, 16 * kPage);
        }
    }
    EXPECT_TRUE(waits.rises());
}

} // namespace
} // namespace dca::test
