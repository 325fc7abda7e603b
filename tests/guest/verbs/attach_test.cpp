// SPDX-License-Identifier: GPL-2.0
// Ring pages come with work and go when it is over, and no program can tell.
#include <atomic>
#include <list>
#include <random>
#include <thread>

#include "support/reports.h"
#include "support/rings.h"

namespace dca::test {
namespace {

class Attachment : public VerbsTest {
public:
    [[nodiscard]] uint64_t held_kb(const Endpoint &end, const char *column = "Total(kB)") const
    {
        const Row row = reports.qp_row("dca/" + std::to_string(getpid()) + "/qp", end.qpn());
        return row.empty() ? 0 : std::stoull(row.at(column));
    }

    // Lets the QP's pages go, then keeps whatever is attached afterwards.
    void detach(const Endpoint &end) const
    {
        const Setting now = parameter("dca_idle_ms", kDetachAtOnce);
        ASSERT_TRUE(reports.detaches(end.qpn()));
        ASSERT_TRUE(reports.cqs_detach());
    }

    Reports reports{requester.name};
    Setting idle = parameter("dca_idle_ms", kNeverDetach);
};

TEST_F(Attachment, FollowsTheWork)
{
    const auto [a, b] = pair({.depth = 128});
    EXPECT_EQ(reports.qp_state(a.qpn()), "detached");
    for (int round = 1; round <= 3; ++round) {
        ASSERT_TRUE(delivers(a, b, round));
        EXPECT_EQ(reports.qp_state(a.qpn()), "attached-" + std::to_string(round));
        EXPECT_EQ(held_kb(a, "SQ(kB)"), 4U);
        EXPECT_EQ(held_kb(a, "RQ(kB)"), 0U);
        EXPECT_EQ(held_kb(b, "RQ(kB)"), 4U);
        detach(a);
        detach(b);
        EXPECT_EQ(held_kb(a), 0U);
        EXPECT_EQ(reports.mstats().at("Active"), 0U);
    }
}

TEST_F(Attachment, IsNotNeededToAnswerWritesAndReads)
{
    const auto [a, b] = pair();
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE}));
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_READ}));
    EXPECT_EQ(reports.qp_state(b.qpn()), "detached");
}

TEST_F(Attachment, IsByThePageSoADeepRingHoldsFew)
{
    const auto [a, b] = pair({.depth = 1024});
    for (int i = 0; i < 500; ++i) {
        ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE}));
    }
    EXPECT_GT(held_kb(a), 100U);
    const Setting soon = parameter("dca_idle_ms", 50);
    EXPECT_TRUE(eventually(
        [&, &a = a] { return a.performs({.opcode = IBV_WR_RDMA_WRITE}) && held_kb(a) <= 12; }));
}

TEST_F(Attachment, LastsForTheIdleTime)
{
    constexpr milliseconds kIdle{400};
    const Setting idle_time = parameter("dca_idle_ms", kIdle.count());
    const auto [a, b] = pair();
    const auto start = std::chrono::steady_clock::now();
    ASSERT_TRUE(delivers(a, b));
    ASSERT_TRUE(reports.detaches(a.qpn()));
    // Less a few ticks, in which the kernel counts.
    EXPECT_GE(std::chrono::steady_clock::now() - start, kIdle - milliseconds{20});
}

TEST_F(Attachment, OfOneQpEndsWhileAnotherStaysBusy)
{
    const Setting soon = parameter("dca_idle_ms", 50);
    const Pair busy = pair();
    const Background traffic([&] { ASSERT_TRUE(delivers(busy.a, busy.b)); });
    const auto [a, b] = pair();
    ASSERT_TRUE(delivers(a, b));
    EXPECT_TRUE(reports.detaches(a.qpn()));
    EXPECT_TRUE(traffic.advances());
}

TEST_F(Attachment, LosesNothingWhenThreadsPostAgainstTheFastestReclaimer)
{
    constexpr uint32_t kThreads = 4;
    constexpr uint32_t kEach = 250;
    constexpr uint32_t kTotal = kThreads * kEach;
    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    const Counter detached(requester.name, "dca_detach");
    // Slots of this size straddle pages.
    const Pair ends =
        pair({.depth = kTotal, .max_sge = 3, .max_inline = 200, .memory = 8 * kTotal});
    std::atomic<uint64_t> next_receive = 0;
    {
        std::list<std::jthread> threads;
        for (uint64_t thread = 0; thread < kThreads; ++thread) {
            threads.emplace_back([&, thread] {
                for (uint64_t id = thread * kEach; id < (thread + 1) * kEach; ++id) {
                    const uint64_t slot = next_receive++;
                    ends.b.receive(slot, 8 * slot, 8);
                    ends.a.post({.id = id,
                                 .flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE,
                                 .sges = {{reinterpret_cast<uintptr_t>(&id), sizeof(id), 0}}});
                    std::this_thread::sleep_for(std::chrono::microseconds{id * 131 % 3000});
                }
            });
        }
    }
    std::array<uint64_t, kThreads> seen{};
    for (uint32_t i = 0; i < kTotal; ++i) {
        const ibv_wc sent = ends.a.next();
        const ibv_wc received = ends.b.next();
        ASSERT_EQ(sent.status, IBV_WC_SUCCESS);
        ASSERT_EQ(received.status, IBV_WC_SUCCESS);
        ASSERT_EQ(ends.b.word(8 * received.wr_id), sent.wr_id);
        ASSERT_EQ(sent.wr_id % kEach, seen.at(sent.wr_id / kEach)++);
    }
    EXPECT_GT(detached.rise(), 100U) << "the reclaimer hardly ran, so this proved little";
}

TEST_F(Attachment, KeepsARequestThatWasHalfWritten)
{
    const auto [a, b] = pair({.depth = 64, .max_sge = 8, .send_ops = IBV_QP_EX_WITH_RDMA_WRITE});
    ibv_qp_ex *qp = ibv_qp_to_qp_ex(a.qp.get());
    for (uint64_t id = 0; id < 20; ++id) {
        a.fill(0, 64, id);
        ibv_wr_start(qp);
        qp->wr_id = id;
        qp->wr_flags = IBV_SEND_SIGNALED;
        ibv_wr_rdma_write(qp, b.memory.rkey(), b.memory.address());
        detach(a);
        ibv_wr_set_sge(qp, a.memory.lkey(), a.memory.address(), 64);
        detach(a);
        ASSERT_EQ(ibv_wr_complete(qp), 0);
        ASSERT_TRUE(a.completes(id));
        ASSERT_TRUE(b.holds(0, 64, id));
    }
}

TEST_F(Attachment, MayEndWhileASendWaits)
{
    const auto [a, b] = pair({.max_inline = 64});
    a.fill(0, 64, 1);
    a.post({.id = 1, .flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE});
    a.fill(0, 64, 2);
    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    ASSERT_TRUE(a.stays_quiet());
    b.receive(1);
    ASSERT_TRUE(a.completes(1));
    ASSERT_TRUE(b.completes(1));
    EXPECT_TRUE(b.holds(0, 64, 1));
    EXPECT_TRUE(reports.detaches(a.qpn()));
}

TEST_F(Attachment, LeavesBytesBeyondTheProducerAlone)
{
    ExposedPair ends(requester, responder);
    const std::span<uint8_t> slot = ends.sends.slot(5);
    std::ranges::copy(pattern(slot.size(), 1), slot.begin());
    ASSERT_TRUE(delivers(ends.a, ends.b));
    ends.a.move_to(IBV_QPS_ERR);
    ends.a.move_to(IBV_QPS_RESET);
    detach(ends.a);
    EXPECT_TRUE(same_bytes(slot, pattern(slot.size(), 1)));
    EXPECT_EQ(ends.sends.header().consumer_index, 1U);
}

TEST_F(Attachment, KeepsWhateverBytesARingHolds)
{
    const ExposedPair ends(requester, responder);
    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    const std::span<uint8_t> slots = ends.sends.slots();
    Bytes expected(slots.size());
    std::mt19937 random(1);
    // From a few stray bytes, which pack, to noise, which does not.
    for (size_t writes = 1; writes < slots.size(); writes *= 4) {
        for (size_t i = 0; i < writes; ++i) {
            const size_t at = random() % slots.size();
            slots[at] = expected[at] = static_cast<uint8_t>(random());
        }
        sleep_for(kMoment);
        ASSERT_TRUE(same_bytes(slots, expected)) << "after " << writes << " writes";
    }
    EXPECT_NE(reports.qp_state(ends.a.qpn()), "detached");
    std::ranges::fill(slots, 0);
    EXPECT_TRUE(reports.detaches(ends.a.qpn()));
}

class Packing : public Attachment {
public:
    static constexpr uint32_t kDepth = 128;
    static constexpr Shape kShape{.depth = kDepth, .memory = kDepth * 64};

    static void post_receives(const Endpoint &end)
    {
        for (uint64_t id = 0; id < kDepth; ++id) {
            end.receive(id, 64 * id, 64);
        }
    }

    static void fill_receives(const Endpoint &from, const Endpoint &to, uint64_t count = kDepth)
    {
        for (uint64_t id = 0; id < count; ++id) {
            from.fill(0, 64, id);
            ASSERT_TRUE(from.performs({}));
            ASSERT_TRUE(to.completes(id));
            ASSERT_TRUE(to.holds(64 * id, 64, id));
        }
    }
};

TEST_F(Packing, MessagesTakePackedReceivesInPlace)
{
    const auto [a, b] = pair(kShape);
    for (int lap = 0; lap < 3; ++lap) {
        post_receives(a);
        detach(a);
        const uint64_t packed = reports.mstats().at("Packed");
        EXPECT_GT(packed, 0U);
        EXPECT_LT(packed, kPage / 2);
        ASSERT_NO_FATAL_FAILURE(fill_receives(b, a));
        EXPECT_EQ(reports.qp_state(a.qpn()), "detached");
    }
}

TEST_F(Packing, AHalfUsedRecordUnpacksToWhatIsLeft)
{
    const ExposedPair ends(requester, responder);
    post_receives(ends.a);
    Bytes expected = ends.receives.copy();
    detach(ends.a);
    ASSERT_NO_FATAL_FAILURE(fill_receives(ends.b, ends.a, 70));

    const Ring model{expected};
    model.header().consumer_index = 70;
    for (uint32_t used = 0; used < 70; ++used) {
        std::ranges::fill(model.slot(used), 0);
    }
    EXPECT_TRUE(same_bytes(ends.receives.bytes, expected));
}

TEST_F(Packing, PackedReceivesAreFlushed)
{
    const auto [a, b] = pair(kShape);
    post_receives(a);
    detach(a);
    a.move_to(IBV_QPS_ERR);
    ASSERT_TRUE(a.completes_all(0, kDepth, IBV_WC_WR_FLUSH_ERR));
    detach(a);
    a.receive(7);
    EXPECT_TRUE(a.completes(7, IBV_WC_WR_FLUSH_ERR));
}

TEST_F(Packing, IrregularReceivesWithLongListsSurvive)
{
    const auto [a, b] = pair({.depth = kDepth, .max_sge = 20});
    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    std::mt19937_64 random(1);
    std::vector<std::pair<uint64_t, size_t>> posted;
    for (uint32_t i = 0; i < kDepth; ++i) {
        const auto &[id, offset] = posted.emplace_back(random(), random() % kPage);
        std::vector<ibv_sge> sges;
        for (uint32_t piece = 0; piece <= i % 20; ++piece) {
            sges.push_back(a.memory.sge(offset + 3 * piece, piece == i % 20 ? 64 : 3));
        }
        a.receive(id, sges);
    }
    sleep_for(kMoment);
    for (const auto &[id, offset] : posted) {
        b.fill(0, 64, id);
        ASSERT_TRUE(b.performs({}));
        ASSERT_TRUE(a.completes(id));
        ASSERT_TRUE(a.holds(offset, 64, id));
    }
}

TEST_F(Packing, ASharedRingPacksTooAndCanBeResizedSo)
{
    const verbs::Srq srq = verbs::create_srq(requester.pd.get(), kDepth);
    Endpoint a(requester, {.memory = kShape.memory, .srq = srq.get()});
    Endpoint b(responder);
    connect(a, b);
    post_receives(a);
    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    ASSERT_TRUE(eventually([&] { return reports.mstats().at("Active") == 0; }));
    ibv_srq_attr attr{.max_wr = 4 * kDepth};
    ASSERT_EQ(ibv_modify_srq(srq.get(), &attr, IBV_SRQ_MAX_WR), 0);
    ASSERT_TRUE(eventually([&] { return reports.mstats().at("Active") == 0; }));
    fill_receives(b, a);
}

} // namespace
} // namespace dca::test
