// SPDX-License-Identifier: GPL-2.0
// What a program observes of each injected fault. One end may be stock rxe: rules then select the
// other, which shows that a fault is the same whichever end of the wire is ours.
#include <sstream>

#include "support/fixture.h"
#include "support/reports.h"

namespace dca::test {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint32_t kMtu = 1024;
constexpr uint32_t kLong = 16 * kMtu;

// For a test in which retries must run out, and no time-out can come too soon.
verbs::Connection impatient()
{
    verbs::Connection link = kLink;
    link.timeout = 10;
    link.retry_count = 2;
    return link;
}

class Injected : public VerbsTest {
public:
    void TearDown() override { clear(); }
    static void clear() { write_file(kFiles / "control", "clear"); }

    [[nodiscard]] bool requester_is_ours() const { return requester.name.starts_with("dca"); }
    [[nodiscard]] const Node &our_node() const
    {
        return requester_is_ours() ? requester : responder;
    }
    [[nodiscard]] const Endpoint &ours(const Pair &ends) const
    {
        return requester_is_ours() ? ends.a : ends.b;
    }

    // Starting the tool would take longer than most tests. It has tests of its own.
    void inject(const std::string &rule) const
    {
        write_file(kFiles / "control", "arm " + rule + " dev=" + our_node().name);
    }

    void inject(const Endpoint &at, const std::string &rule) const
    {
        inject(rule + " qp=" + std::to_string(at.qpn()));
    }

    // The values that a key has in the rules file.
    static std::vector<uint64_t> listed(const std::string &key)
    {
        std::istringstream text(read_file(kFiles / "rules"));
        std::vector<uint64_t> values;
        for (std::string word; text >> word;) {
            if (word.starts_with(key + '=')) {
                values.push_back(std::stoull(word.substr(key.size() + 1)));
            }
        }
        return values;
    }

    static uint64_t fired() { return listed("fired").at(0); }

    static inline const std::filesystem::path kFiles = "/sys/kernel/debug/rdma_dca_test";
};

TEST_F(Injected, DropLosesOnePacketOfALongMessageAndTheTransportRecovers)
{
    const Pair ends = pair();
    const Counter drops(our_node().name, "drop_injected");
    inject(ours(ends), "drop nth=3");

    ends.a.fill(0, kLong, 1);
    ASSERT_TRUE(ends.a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = kLong}));
    EXPECT_TRUE(ends.b.holds(0, kLong, 1));
    EXPECT_EQ(drops.rise(), 1U);
    EXPECT_EQ(listed("psn"), std::vector<uint64_t>{kLink.send_psn + 2});
}

TEST_F(Injected, DropLosesPartOfAReadResponse)
{
    const Pair ends = pair();
    inject(ours(ends), "drop nth=5");

    ends.b.fill(0, kLong, 2);
    ASSERT_TRUE(ends.a.performs({.opcode = IBV_WR_RDMA_READ, .length = kLong}));
    EXPECT_TRUE(ends.a.holds(0, kLong, 2));
    EXPECT_EQ(fired(), 1U);
}

TEST_F(Injected, EndlessDropsSpendTheRetriesOfThatQpAlone)
{
    const Pair doomed = pair({}, impatient());
    const Pair spared = pair();
    inject(ours(doomed), "drop count=0");

    EXPECT_TRUE(doomed.a.performs({.opcode = IBV_WR_RDMA_WRITE}, IBV_WC_RETRY_EXC_ERR));
    EXPECT_EQ(doomed.a.state(), IBV_QPS_ERR);
    EXPECT_TRUE(doomed.b.untouched(0, kPage));
    EXPECT_TRUE(delivers(spared.a, spared.b));
}

TEST_F(Injected, DropAckMakesAnAtomicBeSentTwiceAndRunOnce)
{
    const Pair ends = pair();
    inject(ours(ends), "drop-ack");

    ends.b.word() = 40;
    ASSERT_TRUE(
        ends.a.performs({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .length = 8, .compare_add = 2}));
    EXPECT_EQ(ends.a.word(), 40U);
    EXPECT_EQ(ends.b.word(), 42U);
    EXPECT_EQ(fired(), 1U);
}

TEST_F(Injected, ARepeatedAtomicIsAnsweredBeforeTheLongReadBehindIt)
{
    constexpr uint32_t kLength = 2U << 20U;
    verbs::Connection link = kLink;
    link.timeout = 0;
    const Pair ends = pair({.memory = kPage + kLength}, link);
    inject(ours(ends), "drop-ack");

    ends.b.fill(kPage, kLength, 1);
    ends.a.post({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .id = 1, .length = 8, .compare_add = 2});
    ends.a.post({.opcode = IBV_WR_RDMA_READ,
                 .id = 2,
                 .offset = kPage,
                 .length = kLength,
                 .remote_offset = kPage});
    ASSERT_TRUE(ends.a.completes_all(1, 2));
    EXPECT_EQ(ends.b.word(), 2U);
    EXPECT_TRUE(ends.a.holds(kPage, kLength, 1));
}

TEST_F(Injected, EndlessDropAckFailsASendThatWasDelivered)
{
    const Pair ends = pair({}, impatient());
    inject(ours(ends), "drop-ack count=0");

    ends.b.receive(1);
    ends.b.receive(2);
    EXPECT_TRUE(ends.a.performs({}, IBV_WC_RETRY_EXC_ERR));
    EXPECT_TRUE(ends.b.completes(1));
    EXPECT_TRUE(ends.b.stays_quiet());
}

TEST_F(Injected, DuplicateDeliversADatagramTwice)
{
    const Pair ends = pair({.type = IBV_QPT_UD});
    inject(ours(ends), "duplicate");

    for (const uint64_t id : {1, 2, 3}) {
        ends.b.receive(id);
    }
    ASSERT_TRUE(ends.a.performs({}));
    EXPECT_TRUE(ends.b.completes_all(1, 2));
    EXPECT_TRUE(ends.b.stays_quiet());
}

TEST_F(Injected, DuplicateIsHiddenByAReliableConnection)
{
    const Pair ends = pair();
    inject(ours(ends), "duplicate count=0");

    ASSERT_TRUE(delivers(ends.a, ends.b));
    ASSERT_TRUE(ends.a.performs({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                                 .length = 8,
                                 .remote_offset = kPage,
                                 .compare_add = 1}));
    ends.b.receive(2);
    EXPECT_TRUE(ends.b.stays_quiet());
    EXPECT_EQ(ends.b.word(kPage), 1U);
    EXPECT_GE(fired(), 2U);
}

TEST_F(Injected, DelayHoldsBackARequestAndThoseBehindIt)
{
    constexpr milliseconds kDelay{300};
    const Pair ends = pair();
    const Endpoint &sender = ours(ends);
    inject(sender, "delay nth=2 ms=300");

    const auto start = Clock::now();
    for (const uint64_t id : {1, 2, 3}) {
        sender.post({.opcode = IBV_WR_RDMA_WRITE, .id = id});
    }
    EXPECT_TRUE(sender.completes_all(1, 2));
    EXPECT_GE(Clock::now() - start, kDelay);
    EXPECT_TRUE(sender.completes(3));
}

TEST_F(Injected, DelayEndsWhenTheRulesAreCleared)
{
    const Pair ends = pair();
    inject(ours(ends), "delay ms=600000");

    ours(ends).post({.opcode = IBV_WR_RDMA_WRITE, .id = 1});
    EXPECT_TRUE(ours(ends).stays_quiet());
    clear();
    EXPECT_TRUE(ours(ends).completes(1));
}

TEST_F(Injected, RnrIsOutlastedByEnoughRetries)
{
    const Pair ends = pair();
    inject(ours(ends), "rnr count=3");

    EXPECT_TRUE(delivers(ends.a, ends.b));
    EXPECT_EQ(fired(), 3U);
}

TEST_F(Injected, RnrSpendsTheRetriesThoughAReceiveIsPosted)
{
    verbs::Connection link = kLink;
    link.rnr_retry = 2;
    const Pair ends = pair({}, link);
    inject(ours(ends), "rnr nth=2 count=0");

    for (const uint64_t id : {1, 2}) {
        ends.b.receive(id);
        ends.a.post({.id = id});
    }
    EXPECT_TRUE(ends.a.completes(1));
    EXPECT_TRUE(ends.a.completes(2, IBV_WC_RNR_RETRY_EXC_ERR));
    EXPECT_TRUE(ends.b.completes(1));
    EXPECT_TRUE(ends.b.stays_quiet());
    EXPECT_EQ(ends.b.state(), IBV_QPS_RTS);
}

TEST_F(Injected, RemoteAccessRefusesAGoodKeyAndFailsBothEnds)
{
    for (const auto opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD}) {
        const Pair ends = pair();
        inject(ours(ends), "remote-access nth=2");

        ASSERT_TRUE(ends.a.performs({.opcode = opcode, .length = 8}));
        ends.a.fill(0, 8, 1);
        EXPECT_TRUE(ends.a.performs({.opcode = opcode, .length = 8, .compare_add = 1},
                                    IBV_WC_REM_ACCESS_ERR));
        EXPECT_TRUE(ends.b.untouched(0, kPage));
        // rxe posts the completion first. Our own order is tested with the other errors.
        EXPECT_TRUE(eventually([&] { return ends.a.state() == IBV_QPS_ERR; }));
        EXPECT_TRUE(eventually([&] { return ends.b.state() == IBV_QPS_ERR; }));
    }
}

TEST_F(Injected, QpErrorFailsAnIdleQpAtOnce)
{
    const Pair ends = pair();
    const Pair spared = pair();
    const Endpoint &victim = ours(ends);
    victim.receive(1);
    inject(victim, "qp-error");

    EXPECT_EQ(victim.state(), IBV_QPS_ERR);
    EXPECT_TRUE(our_node().raises(IBV_EVENT_QP_FATAL));
    EXPECT_TRUE(victim.completes(1, IBV_WC_WR_FLUSH_ERR));
    EXPECT_TRUE(delivers(spared.a, spared.b));
}

TEST_F(Injected, QpErrorArmedBeforeTheQpExistsFiresOnTheNthRequest)
{
    inject("qp-error comm=verbs-test nth=3");
    inject("qp-error comm=somebody-else");
    Pair ends = pair();

    ASSERT_TRUE(delivers(ends.a, ends.b, 1));
    ASSERT_TRUE(delivers(ends.a, ends.b, 2));
    ends.b.receive(3);
    ends.a.post({.id = 3});
    EXPECT_TRUE(ours(ends).completes(3, IBV_WC_WR_FLUSH_ERR));
    EXPECT_TRUE(our_node().raises(IBV_EVENT_QP_FATAL));
    EXPECT_EQ(listed("fired"), (std::vector<uint64_t>{1, 0}));
}

TEST_F(Injected, CqOverrunLosesTheCompletionAndFailsTheQp)
{
    const Pair ends = pair();
    inject(ours(ends), "cq-overrun nth=2");

    ASSERT_TRUE(delivers(ends.a, ends.b));
    ends.b.receive(2);
    ends.a.post({.id = 2});
    EXPECT_TRUE(our_node().raises(IBV_EVENT_CQ_ERR));
    EXPECT_TRUE(our_node().raises(IBV_EVENT_QP_FATAL));
    EXPECT_TRUE(ours(ends).stays_quiet());
    EXPECT_EQ(ours(ends).state(), IBV_QPS_ERR);
}

TEST_F(Injected, PortDownIsAnnouncedAndOutlastedByRetries)
{
    const Pair ends = pair();
    inject("port-down ms=500 nth=2 pid=" + std::to_string(getpid()));
    ASSERT_TRUE(delivers(ends.a, ends.b, 1));

    const auto start = Clock::now();
    EXPECT_TRUE(delivers(ends.a, ends.b, 2));
    EXPECT_GE(Clock::now() - start, milliseconds{490});
    EXPECT_TRUE(our_node().raises(IBV_EVENT_PORT_ERR));
    EXPECT_TRUE(our_node().raises(IBV_EVENT_PORT_ACTIVE));
}

TEST_F(Injected, PortDownStartsAtOnceAndEndsWithItsRule)
{
    const Pair ends = pair({}, impatient());
    ibv_context *context = our_node().context.get();
    inject("port-down ms=600000");

    EXPECT_EQ(verbs::query_port(context).state, IBV_PORT_DOWN);
    EXPECT_TRUE(ends.a.performs({.opcode = IBV_WR_RDMA_WRITE}, IBV_WC_RETRY_EXC_ERR));
    clear();
    EXPECT_EQ(verbs::query_port(context).state, IBV_PORT_ACTIVE);
}

TEST_F(Injected, TheSameSeedLosesTheSameDatagrams)
{
    constexpr uint32_t kMessages = 60;
    const auto arrivals = [&](const std::string &seed) {
        const Pair ends = pair({.type = IBV_QPT_UD, .depth = kMessages});
        inject(ours(ends), "drop chance=300000000 seed=" + seed);
        for (uint32_t i = 0; i < kMessages; ++i) {
            ends.b.receive(i);
            EXPECT_TRUE(ends.a.performs({.opcode = IBV_WR_SEND_WITH_IMM, .immediate = i}));
        }
        EXPECT_TRUE(eventually([&] { return listed("matches").at(0) == kMessages; }));

        std::vector<uint32_t> arrived(kMessages - fired());
        std::ranges::generate(arrived, [&] { return ends.b.next().imm_data; });
        EXPECT_TRUE(ends.b.stays_quiet());
        clear();
        return arrived;
    };

    const std::vector<uint32_t> first = arrivals("7");
    EXPECT_NEAR(first.size(), 0.7 * kMessages, 0.2 * kMessages);
    EXPECT_EQ(arrivals("7"), first);
    EXPECT_NE(arrivals("8"), first);
}

// These have no other end.
using InjectedAlone = Injected;

TEST_F(InjectedAlone, AllocFailRefusesOneObjectOfEachKind)
{
    ibv_context *context = requester.context.get();
    ibv_pd *pd = requester.pd.get();
    const verbs::Cq cq = verbs::create_cq(context, 1);
    const ibv_ah_attr path = verbs::path_between(requester.address, requester.address);
    const std::map<std::string, std::function<void()>> makers{
        {"pd", [&] { verbs::alloc_pd(context); }},
        {"cq", [&] { verbs::create_cq(context, 1); }},
        {"qp", [&] { verbs::create_qp(pd, {.send_cq = cq.get()}); }},
        {"srq", [&] { verbs::create_srq(pd, 1); }},
        {"mr", [&] { const verbs::Region region(pd, kPage); }},
        {"mw", [&] { ibv_dealloc_mw(verbs::checked(ibv_alloc_mw(pd, IBV_MW_TYPE_1), "no MW")); }},
        {"ah", [&] { verbs::create_ah(pd, path); }}};
    const Setting idle = parameter("dca_idle_ms", kNeverDetach);
    const Figures before = Reports(requester.name).in_use();

    for (const auto &[refused, unused] : makers) {
        inject("alloc-fail object=" + refused);
        for (const auto &[kind, make] : makers) {
            EXPECT_EQ(error_of(make), kind == refused ? ENOMEM : 0) << refused << ", " << kind;
            EXPECT_EQ(error_of(make), 0) << refused << ", " << kind;
        }
    }
    EXPECT_EQ(Reports(requester.name).settle_at(before), before);
}

TEST_F(InjectedAlone, AMixOfFaultsCorruptsNothing)
{
    constexpr uint32_t kLength = 150 * kMtu;
    verbs::Connection link = kLink;
    link.timeout = 12;
    const Pair ends = pair({.memory = 2 * kLength}, link);
    inject("drop chance=20000000 seed=1");
    inject("drop-ack chance=20000000 seed=2");
    inject("duplicate chance=20000000 seed=3");

    for (uint64_t round = 1; round <= 10; ++round) {
        ends.a.fill(0, kLength, round);
        ends.a.post({.opcode = IBV_WR_RDMA_WRITE, .id = 1, .length = kLength});
        ends.a.post({.opcode = IBV_WR_RDMA_READ, .id = 2, .offset = kLength, .length = kLength});
        ASSERT_TRUE(ends.a.completes_all(1, 2));
        ASSERT_TRUE(ends.a.holds(kLength, kLength, round));
    }
    EXPECT_GT(fired(), 20U);
}

// It leaves no device, so it must be run last.
using InjectedRemoval = Injected;

TEST_F(InjectedRemoval, TakesTheDeviceFromUnderTheNthRequest)
{
    const Pair ends = pair();
    inject("device-remove comm=verbs-test nth=2");
    ASSERT_TRUE(delivers(ends.a, ends.b));

    ends.b.receive(2);
    ends.a.post({.id = 2});
    EXPECT_TRUE(our_node().raises(IBV_EVENT_DEVICE_FATAL));
    EXPECT_TRUE(ends.b.stays_quiet());
    EXPECT_EQ(error_of([&] { verbs::alloc_pd(our_node().context.get()); }), EIO);
    EXPECT_TRUE(eventually(
        [&] { return !std::filesystem::exists("/sys/class/infiniband/" + our_node().name); }));
    EXPECT_EQ(fired(), 1U);
}

} // namespace
} // namespace dca::test
