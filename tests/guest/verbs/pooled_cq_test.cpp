// SPDX-License-Identifier: GPL-2.0
// A CQ's pages come and go as a work queue's do, and no completion is lost or reordered by that.
#include <thread>

#include "support/answers.h"
#include "support/reports.h"

namespace dca::test {
namespace {

class PooledCqs : public VerbsTest {
public:
    static constexpr Shape kShape{.depth = 64, .cq_entries = 500};

    static void write(const Endpoint &end, uint64_t first, uint64_t count)
    {
        for (uint64_t id = first; id < first + count; ++id) {
            end.post({.opcode = IBV_WR_RDMA_WRITE, .id = id});
        }
    }

    void detach() const
    {
        const Setting now = parameter("dca_idle_ms", kDetachAtOnce);
        ASSERT_TRUE(eventually([&] { return reports.mstats().at("Active") == 0; }));
    }

    [[nodiscard]] uint64_t held_kb() const { return reports.mstats().at("Resident"); }

    Reports reports{requester.name};
    Setting idle = parameter("dca_idle_ms", kNeverDetach);
};

TEST_F(PooledCqs, HoldNothingOnceTheyArePolledAndIdle)
{
    const uint64_t before = reports.in_use().at("CQMEM");
    const auto [a, b] = pair(kShape);
    detach();
    write(a, 0, 200);
    ASSERT_TRUE(a.completes_all(0, 200));
    EXPECT_EQ(held_kb(), 16U);
    EXPECT_EQ(reports.in_use().at("CQMEM"), before + 4 * kPage);

    const Setting soon = parameter("dca_idle_ms", 40);
    ASSERT_TRUE(eventually([&] { return reports.mstats().at("Active") == 0; }));
    EXPECT_EQ(reports.mstats().at("Packed"), 0U);
    EXPECT_EQ(reports.in_use().at("CQMEM"), before);
    EXPECT_TRUE(delivers(a, b));
}

TEST_F(PooledCqs, KeepOnePageWhileTheyArePolledEmpty)
{
    const auto [a, b] = pair(kShape);
    write(a, 0, 200);
    ASSERT_TRUE(a.completes_all(0, 200));
    const Background poller([&, &a = a] { ASSERT_FALSE(a.poll(milliseconds{1})); });
    const Setting soon = parameter("dca_idle_ms", 500);
    ASSERT_TRUE(eventually([&] { return reports.mstats().at("Active") == 4; }));

    const Counter attached(requester.name, "dca_attach");
    sleep_for(milliseconds{1500});
    EXPECT_EQ(held_kb(), 4U);
    EXPECT_EQ(attached.rise(), 0U);
}

TEST_F(PooledCqs, PackUnpolledCompletionsAndTakeMore)
{
    const auto [a, b] = pair(kShape);
    uint64_t polled = 0;
    for (uint64_t posted = 0; posted < 1200; posted += 150) {
        write(a, posted, 100);
        detach();
        EXPECT_GT(reports.mstats().at("Packed"), 0U);
        write(a, posted + 100, 50);
        detach();
        ASSERT_TRUE(a.completes_all(polled, 130));
        polled += 130;
    }
    EXPECT_TRUE(a.completes_all(polled, 1200 - polled));
    EXPECT_TRUE(a.stays_quiet());
}

TEST_F(PooledCqs, AreDumpedAndResizedWhilePacked)
{
    const auto [a, b] = pair(kShape);
    write(a, 0, 300);
    ASSERT_TRUE(a.completes_all(0, 100));
    detach();
    EXPECT_TRUE(says(tool(requester.name, {"dump", "FULL_QPC", number(a)}),
                     {"FULL_CQC", "packed_pages", "pending  wr_id 100  RDMA_WRITE"}));
    EXPECT_EQ(held_kb(), 0U);

    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    for (const int entries : {4000, 200}) {
        ASSERT_EQ(ibv_resize_cq(a.cq.get(), entries), 0);
        ASSERT_TRUE(reports.cqs_detach());
    }
    EXPECT_TRUE(a.completes_all(100, 200));
    EXPECT_TRUE(delivers(a, b));
}

TEST_F(PooledCqs, CanBePolledByAForkedChild)
{
    const auto [a, b] = pair(kShape);
    write(a, 0, 100);
    Child child([&, &a = a] {
        Child::pause();
        EXPECT_TRUE(a.completes_all(0, 80));
    });
    child.await_pause();
    detach();
    child.resume();
    EXPECT_EQ(child.wait(), 0);
    detach();
    EXPECT_TRUE(a.completes_all(80, 20));
}

TEST_F(PooledCqs, KeepAnExtendedPollThatIsHalfDone)
{
    ibv_cq_init_attr_ex attr{.cqe = 200};
    ibv_cq_ex *extended = verbs::checked(ibv_create_cq_ex(requester.context.get(), &attr), "CQ");
    const verbs::Cq cq(ibv_cq_ex_to_cq(extended));
    Pair ends = pair(kShape);
    ends.a.qp = verbs::create_qp(requester.pd.get(), {.send_cq = cq.get()});
    ends.b.move_to(IBV_QPS_RESET);
    connect(ends.a, ends.b);
    write(ends.a, 0, 100);

    ibv_poll_cq_attr poll{};
    ASSERT_EQ(ibv_start_poll(extended, &poll), 0);
    for (uint64_t id = 1; id < 100; ++id) {
        if (id % 25 == 0) {
            detach();
        }
        EXPECT_EQ(ibv_wc_read_opcode(extended), IBV_WC_RDMA_WRITE);
        ASSERT_EQ(ibv_next_poll(extended), 0);
        EXPECT_EQ(extended->wr_id, id);
    }
    ibv_end_poll(extended);
    ends.a.qp.reset();
}

TEST_F(PooledCqs, LoseNothingAgainstTheFastestReclaimer)
{
    constexpr uint64_t kTotal = 1500;
    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    const Counter detached(requester.name, "dca_detach");
    const Pair ends = pair({.depth = kTotal, .cq_entries = kTotal});
    const auto dawdle = [](uint64_t id) {
        std::this_thread::sleep_for(std::chrono::microseconds{id * 131 % 1500});
    };
    const auto drain = [&](const Endpoint &end) {
        for (uint64_t id = 0; id < kTotal; ++id) {
            ASSERT_TRUE(end.completes(id));
            dawdle(3 * id);
        }
    };
    {
        const std::jthread sends(drain, std::cref(ends.a));
        const std::jthread receives(drain, std::cref(ends.b));
        for (uint64_t id = 0; id < kTotal; ++id) {
            ends.b.receive(id);
            ends.a.post({.id = id});
            dawdle(id);
        }
    }
    EXPECT_TRUE(ends.a.stays_quiet());
    EXPECT_GT(detached.rise(), 100U) << "the reclaimer hardly ran, so this proved little";
}

} // namespace
} // namespace dca::test
