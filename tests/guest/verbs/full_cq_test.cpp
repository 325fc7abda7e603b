// SPDX-License-Identifier: GPL-2.0
// A full CQ stops a program where a full SQ would on hardware, and overruns where hardware would.
#include <list>

#include "support/fixture.h"
#include "support/reports.h"

namespace dca::test {
namespace {

constexpr Shape kShape{.depth = 127, .cq_entries = 1023};

// Posts requests from `next` on, until the SQ is full or `total` have been posted.
void post_until_full(const Endpoint &end, ibv_wr_opcode opcode, uint64_t &next, uint64_t total)
{
    int error = 0;
    while (next < total &&
           (error = error_of([&] { end.post({.opcode = opcode, .id = next}); })) == 0) {
        ++next;
    }
    EXPECT_TRUE(error == 0 || error == ENOMEM) << error;
}

using FullCq = VerbsTest;

TEST_F(FullCq, StopsAProgramThatPostsUntilItsSqIsFull)
{
    const Counter waits(requester.name, "cq_waits");
    for (const uint64_t batch : {1, 16, 2000}) {
        const Pair ends = pair(kShape);
        uint64_t posted = 0;
        for (uint64_t polled = 0; polled < 2000;) {
            post_until_full(ends.a, IBV_WR_RDMA_WRITE, posted, 2000);
            const uint64_t count = std::min(batch, posted - polled);
            ASSERT_TRUE(ends.a.completes_all(polled, count));
            polled += count;
        }
        EXPECT_EQ(ends.a.state(), IBV_QPS_RTS);
    }
    EXPECT_GT(waits.rise(), 0U);
    EXPECT_FALSE(requester.event(kMoment));
}

TEST_F(FullCq, HoldsBackAFlushToo)
{
    const Pair ends = pair(kShape);
    uint64_t posted = 0;
    post_until_full(ends.a, IBV_WR_RDMA_WRITE, posted, 2000);
    ASSERT_EQ(posted, 1023U + 127);
    ends.a.move_to(IBV_QPS_ERR);
    EXPECT_TRUE(ends.a.completes_all(0, 1023));
    EXPECT_TRUE(ends.a.completes_all(1023, 127, IBV_WC_WR_FLUSH_ERR));
    EXPECT_FALSE(requester.event(kMoment));
}

TEST_F(FullCq, LosesNoFlushedReceive)
{
    const Pair ends = pair(kShape);
    uint64_t posted = 0;
    post_until_full(ends.a, IBV_WR_RDMA_WRITE, posted, 1023);
    ends.a.receive(5000);
    ends.a.receive(5001);
    ends.a.move_to(IBV_QPS_ERR);
    EXPECT_TRUE(ends.a.completes_all(0, 1023));
    EXPECT_TRUE(ends.a.completes_all(5000, 2, IBV_WC_WR_FLUSH_ERR));
    EXPECT_FALSE(requester.event(kMoment));
}

TEST_F(FullCq, OfSendCompletionsMakesAPeersMessageWait)
{
    const Pair ends = pair(kShape);
    uint64_t posted = 0;
    post_until_full(ends.a, IBV_WR_RDMA_WRITE, posted, 1023);
    ends.a.receive(5000);
    ends.b.post({.id = 1});
    EXPECT_TRUE(ends.b.stays_quiet());
    EXPECT_TRUE(ends.a.completes_all(0, 1023));
    EXPECT_TRUE(ends.a.completes(5000));
    EXPECT_TRUE(ends.b.completes(1));
}

TEST_F(FullCq, ThatIsTooSmallForTheSqsThatShareItOverruns)
{
    const verbs::Cq cq = verbs::create_cq(requester.context.get(), 15);
    std::list<Pair> pairs;
    for (int i = 0; i < 2; ++i) {
        Pair &ends = pairs.emplace_back(Pair{Endpoint(requester), Endpoint(responder)});
        ends.a.qp = verbs::create_qp(requester.pd.get(), {.send_cq = cq.get(), .send_depth = 15});
        connect(ends.a, ends.b);
        for (int request = 0; request < 8; ++request) {
            ends.a.post({.opcode = IBV_WR_RDMA_WRITE});
        }
    }
    EXPECT_TRUE(requester.raises(IBV_EVENT_CQ_ERR));
    EXPECT_TRUE(requester.raises(IBV_EVENT_QP_FATAL));
}

} // namespace
} // namespace dca::test
