// SPDX-License-Identifier: GPL-2.0
// A process's pool: growing, shrinking, its cap, and its end.
#include <thread>

#include "support/reports.h"
#include "support/rings.h"

namespace dca::test {
namespace {

constexpr uint64_t kUnitKb = 64;

class Pools : public VerbsTest {
public:
    // Reading is enough to attach a page.
    static void touch(const Ring &ring) { EXPECT_EQ(ring.copy().size(), ring.bytes.size()); }

    // Makes every page of the send ring too irregular to pack.
    static void spoil(const Ring &ring)
    {
        std::ranges::copy(pattern(ring.slots().size(), 1), ring.slots().begin());
    }

    [[nodiscard]] bool falls_to(const char *figure, uint64_t limit) const
    {
        return eventually([&] { return reports.mstats().at(figure) <= limit; });
    }

    [[nodiscard]] size_t pools_of(pid_t pid) const
    {
        return std::ranges::count(reports.table("dca/pool"), std::to_string(pid),
                                  [](const Row &row) { return row.at("PID"); });
    }

    Reports reports{requester.name};
    Setting idle = parameter("dca_idle_ms", kNeverDetach);
};

TEST_F(Pools, GrowByBlocksAndShrinkToTheMinimum)
{
    const Setting minimum = parameter("dca_min_size", 2 * kUnitKb * 1024);
    const Counter grown(requester.name, "dca_grow");
    const Counter shrunk(requester.name, "dca_shrink");
    const std::array<ExposedPair, 4> pairs{{{requester, responder},
                                            {requester, responder},
                                            {requester, responder},
                                            {requester, responder}}};
    // The provider reads the header of each CQ that it creates.
    uint64_t touched_kb = 2 * pairs.size() * kPage / 1024;
    for (const ExposedPair &ends : pairs) {
        touch(ends.sends);
        touched_kb += ends.sends.bytes.size() / 1024;
    }
    Figures pool = reports.mstats();
    EXPECT_EQ(pool["Active"], touched_kb);
    EXPECT_EQ(pool["Total"], pool["Free"] + pool["Active"] + pool["Locked"]);
    EXPECT_EQ(pool["Total"], (pool["Dirty"] + pool["Clean"]) * kUnitKb);
    EXPECT_EQ(pool["Loading"], 100 * pool["Active"] / pool["Total"]);
    EXPECT_LT(pool["Free"], 3 * kUnitKb);
    EXPECT_TRUE(grown.rises(touched_kb / kUnitKb));

    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    ASSERT_TRUE(falls_to("Active", 0));
    ASSERT_TRUE(falls_to("Total", 2 * kUnitKb));
    pool = reports.mstats();
    EXPECT_EQ(pool["Free"], 2 * kUnitKb);
    EXPECT_EQ(pool["Clean"], 2U);
    EXPECT_EQ(pool["Peak"], touched_kb);
    EXPECT_TRUE(shrunk.rises());
}

TEST_F(Pools, AreNotKeptLargeByAFewScatteredPages)
{
    const Setting minimum = parameter("dca_min_size", 0);
    std::vector<std::unique_ptr<ExposedPair>> pairs;
    for (int i = 0; i < 8; ++i) {
        const Ring &ring = pairs.emplace_back(new ExposedPair(requester, responder))->sends;
        touch(ring);
        std::ranges::copy(pattern(kPage, i), ring.bytes.subspan(kPage).begin());
    }
    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    EXPECT_TRUE(falls_to("Total", kUnitKb));
    EXPECT_GE(reports.mstats().at("Active"), 8 * kPage / 1024);
}

TEST_F(Pools, AtTheCapTakeIdlePagesBack)
{
    const Setting minimum = parameter("dca_min_size", 0);
    const Setting cap = parameter("dca_max_size", kUnitKb * 1024);
    const Counter detached(requester.name, "dca_detach");
    std::vector<Pair> pairs;
    for (uint64_t i = 0; i < 12; ++i) {
        pairs.push_back(pair());
        sleep_for(kMoment / 2);
    }
    for (int lap = 0; lap < 2; ++lap) {
        for (const Pair &ends : pairs) {
            // Only a page fault can wait for a page to be detached, and a completion cannot.
            ASSERT_FALSE(ends.a.poll({}) || ends.b.poll({}));
            ASSERT_TRUE(delivers(ends.a, ends.b));
            sleep_for(kMoment / 2);
        }
    }
    EXPECT_EQ(reports.mstats().at("Total"), kUnitKb);
    EXPECT_EQ(reports.mstats().at("Overflows"), 0U);
    EXPECT_TRUE(detached.rises());
}

TEST_F(Pools, AtTheCapLendOverflowPagesRatherThanFail)
{
    const Setting minimum = parameter("dca_min_size", 0);
    const Setting cap = parameter("dca_max_size", kUnitKb * 1024);
    const Counter lent(requester.name, "dca_overflow");
    const std::array<ExposedPair, 2> hoarders{{{requester, responder}, {requester, responder}}};
    for (const ExposedPair &ends : hoarders) {
        spoil(ends.sends);
    }
    const auto [a, b] = pair();
    EXPECT_TRUE(delivers(a, b));
    Figures pool = reports.mstats();
    EXPECT_EQ(pool["Total"], kUnitKb);
    EXPECT_GE(pool["Overflow"], kUnitKb);
    EXPECT_EQ(pool["Overflows"], lent.rise());

    for (const ExposedPair &ends : hoarders) {
        const std::span<uint8_t> slots = ends.sends.slots();
        EXPECT_TRUE(same_bytes(slots, pattern(slots.size(), 1)));
        std::ranges::fill(slots, 0);
    }
    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    EXPECT_TRUE(falls_to("Overflow", 0));
}

TEST_F(Pools, GiveMemoryBackUnderPressure)
{
    const Setting minimum = parameter("dca_min_size", 1 << 20U);
    const ExposedPair ends(requester, responder);
    touch(ends.sends);
    ends.a.receive(1);
    ASSERT_GE(reports.mstats().at("Total"), kUnitKb);
    EXPECT_TRUE(eventually([&] {
        write_file("/proc/sys/vm/drop_caches", "2");
        return reports.mstats().at("Total") == 0;
    }));
    EXPECT_TRUE(ends.b.performs({}));
    EXPECT_TRUE(ends.a.completes(1));
}

TEST_F(Pools, HandOutOnlyCleanPages)
{
    spoil(ExposedPair(requester, responder).sends);
    const ExposedPair next(requester, responder);
    EXPECT_TRUE(same_bytes(next.sends.slots(), Bytes(next.sends.slots().size())));
}

TEST_F(Pools, AreOnePerProcessWhateverItsThreadsOpen)
{
    std::optional<Node> from_thread;
    pid_t thread_id = 0;
    std::thread([&] {
        from_thread.emplace(requester.name);
        thread_id = gettid();
    }).join();
    EXPECT_EQ(pools_of(getpid()), 1U);
    EXPECT_EQ(pools_of(thread_id), 0U);
    EXPECT_FALSE(exists(reports.path("dca/" + std::to_string(thread_id))));
}

TEST_F(Pools, AndAllElseGoWithAKilledProgram)
{
    const Figures before = reports.in_use();
    Child program([] {
        const Node node(requester_name());
        const verbs::Srq srq = verbs::create_srq(node.pd.get(), 100);
        const Pair shared = connected(node, node, {.srq = srq.get()});
        const Pair datagrams = connected(node, node, {.type = IBV_QPT_UD});
        const Pair waiting = connected(node, node);
        const ibv_gid group{.raw = {0xff, 0x0e, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
        ASSERT_EQ(ibv_attach_mcast(datagrams.a.qp.get(), &group, 0), 0);
        ibv_mw_bind bind{.bind_info = {waiting.b.memory.mr(), waiting.b.memory.address(), 8, 0}};
        ASSERT_EQ(
            ibv_bind_mw(waiting.b.qp.get(), ibv_alloc_mw(node.pd.get(), IBV_MW_TYPE_1), &bind), 0);
        waiting.a.post(Request{});
        ASSERT_TRUE(delivers(shared.a, shared.b));
        Child::pause();
        while (delivers(shared.a, shared.b)) {
        }
    });
    program.await_pause();
    EXPECT_EQ(pools_of(program.pid()), 1U);
    EXPECT_GT(reports.mstats(program.pid()).at("Active"), 0U);
    program.resume();
    sleep_for(kMoment);
    program.kill();

    EXPECT_EQ(reports.settle_at(before), before);
    EXPECT_TRUE(eventually([&] { return pools_of(program.pid()) == 0; }));
    EXPECT_FALSE(exists(reports.path("dca/" + std::to_string(program.pid()))));
}

} // namespace
} // namespace dca::test
