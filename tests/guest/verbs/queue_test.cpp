// SPDX-License-Identifier: GPL-2.0
// Completion queues and shared receive queues.
#include <thread>

#include "support/fixture.h"

namespace dca::test {
namespace {

class Notification : public VerbsTest {
public:
    Notification() { connect(a, b); }

    void arm(bool solicited_only) const
    {
        verbs::check(ibv_req_notify_cq(b.cq.get(), solicited_only ? 1 : 0), "cannot arm a CQ");
    }

    [[nodiscard]] bool notified(milliseconds limit) const
    {
        ibv_cq *cq = nullptr;
        void *context = nullptr;
        if (!readable(channel->fd, limit) || ibv_get_cq_event(channel.get(), &cq, &context) != 0) {
            return false;
        }
        ibv_ack_cq_events(cq, 1);
        return cq == b.cq.get();
    }

    verbs::Channel channel = verbs::create_channel(responder.context.get());
    Endpoint a{requester};
    Endpoint b{responder, {.channel = channel.get()}};
};

TEST_F(Notification, ComesOncePerRequest)
{
    ASSERT_TRUE(delivers(a, b));
    EXPECT_FALSE(notified(kMoment));
    for (int round = 0; round < 2; ++round) {
        arm(false);
        ASSERT_TRUE(delivers(a, b));
        ASSERT_TRUE(delivers(a, b));
        EXPECT_TRUE(notified(kPatience));
        EXPECT_FALSE(notified(kMoment));
    }
}

TEST_F(Notification, CanWaitForASolicitedMessage)
{
    for (const ibv_wr_opcode opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM}) {
        arm(true);
        ASSERT_TRUE(delivers(a, b));
        EXPECT_FALSE(notified(kMoment));
        b.receive(2);
        ASSERT_TRUE(a.performs(
            {.opcode = opcode, .length = 3000, .flags = IBV_SEND_SIGNALED | IBV_SEND_SOLICITED}));
        EXPECT_TRUE(notified(kPatience));
        EXPECT_TRUE(b.completes(2));
    }
}

using NotificationRules = Notification;

TEST_F(NotificationRules, AnErrorCountsAsSolicited)
{
    arm(true);
    b.receive(1);
    b.move_to(IBV_QPS_ERR);
    EXPECT_TRUE(notified(kPatience));
}

TEST_F(NotificationRules, AskingForSolicitedOnesDoesNotNarrowAnEarlierRequest)
{
    arm(false);
    arm(true);
    ASSERT_TRUE(delivers(a, b));
    EXPECT_TRUE(notified(kPatience));
}

class Completions : public VerbsTest {
public:
    // Leaves this many completions in the first end's CQ, numbered from 0.
    static void pile_up(const Pair &ends, uint64_t count)
    {
        for (uint64_t id = 0; id < count; ++id) {
            ends.a.receive(id);
            ASSERT_TRUE(ends.b.performs({}));
        }
    }
};

TEST_F(Completions, SurviveAResizeEitherWay)
{
    const Pair ends = pair({.cq_entries = 15});
    for (const int entries : {1000, 12, 15, 300}) {
        pile_up(ends, 11);
        ASSERT_EQ(ibv_resize_cq(ends.a.cq.get(), entries), 0);
        EXPECT_GE(ends.a.cq->cqe, entries);
        ASSERT_TRUE(ends.a.completes_all(0, 11));
    }
    pile_up(ends, 300);
    EXPECT_TRUE(ends.a.completes_all(0, 300));
}

TEST_F(Completions, ThatWouldNotFitRefuseAResize)
{
    const Pair ends = pair();
    pile_up(ends, 10);
    EXPECT_EQ(ibv_resize_cq(ends.a.cq.get(), 3), EINVAL);
    EXPECT_TRUE(ends.a.completes_all(0, 10));
}

TEST_F(Completions, SurviveAResizeUnderTraffic)
{
    const Pair ends = pair();
    uint64_t id = 0;
    const Background traffic([&] { ASSERT_TRUE(delivers(ends.a, ends.b, ++id)); });
    for (int round = 0; round < 30; ++round) {
        ASSERT_EQ(ibv_resize_cq(ends.b.cq.get(), 4 + round * 37 % 200), 0);
        ASSERT_TRUE(traffic.advances());
    }
}

TEST_F(Completions, BeyondTheCapacityAreAnOverrunThatEndsTheQp)
{
    const Pair ends = pair({.cq_entries = 4});
    const auto capacity = static_cast<uint64_t>(ends.a.cq->cqe);
    pile_up(ends, capacity);
    EXPECT_FALSE(requester.event(kMoment));
    ends.a.post({.opcode = IBV_WR_RDMA_WRITE});
    EXPECT_TRUE(requester.raises(IBV_EVENT_CQ_ERR));
    EXPECT_TRUE(requester.raises(IBV_EVENT_QP_FATAL));
    EXPECT_EQ(ends.a.state(), IBV_QPS_ERR);
    EXPECT_TRUE(ends.a.completes_all(0, capacity));
}

TEST_F(Completions, CanBeReadThroughTheExtendedInterface)
{
    ibv_cq_init_attr_ex init{};
    init.cqe = 4;
    init.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_IMM | IBV_WC_EX_WITH_QP_NUM;
    ibv_cq_ex *cq =
        verbs::checked(ibv_create_cq_ex(responder.context.get(), &init), "create_cq_ex");
    Endpoint a(requester);
    Endpoint b(responder);
    b.qp.reset();
    b.cq.reset(ibv_cq_ex_to_cq(cq));
    b.qp = verbs::create_qp(responder.pd.get(), {.send_cq = b.cq.get()});
    connect(a, b);
    for (uint32_t id = 1; id < 20; ++id) {
        b.receive(id);
        ASSERT_TRUE(a.performs({.opcode = IBV_WR_SEND_WITH_IMM, .length = id, .immediate = ~id}));
        ibv_poll_cq_attr attr{};
        ASSERT_TRUE(eventually([&] { return ibv_start_poll(cq, &attr) == 0; }));
        EXPECT_EQ(std::tuple(cq->wr_id, cq->status, ibv_wc_read_opcode(cq),
                             ibv_wc_read_byte_len(cq), ibv_wc_read_imm_data(cq),
                             ibv_wc_read_qp_num(cq)),
                  std::tuple(uint64_t{id}, IBV_WC_SUCCESS, IBV_WC_RECV, id, ~id, b.qpn()));
        ibv_end_poll(cq);
    }
}

class SharedReceives : public VerbsTest {
public:
    [[nodiscard]] Pair sharing(ibv_qp_type type = IBV_QPT_RC) const
    {
        Pair ends{Endpoint(requester, {.type = type}),
                  Endpoint(responder, {.type = type, .srq = srq.get()})};
        connect(ends.a, ends.b);
        return ends;
    }

    [[nodiscard]] int modify(int mask, uint32_t value) const
    {
        ibv_srq_attr attr{.max_wr = value, .max_sge = 0, .srq_limit = value};
        return ibv_modify_srq(srq.get(), &attr, mask);
    }

    [[nodiscard]] ibv_srq_attr query() const
    {
        ibv_srq_attr attr{};
        verbs::check(ibv_query_srq(srq.get(), &attr), "cannot query an SRQ");
        return attr;
    }

    static void post_receives(const Pair &ends, uint64_t first, uint64_t count)
    {
        for (uint64_t id = first; id < first + count; ++id) {
            ends.b.receive(id);
        }
    }

    static void use_receives(const Pair &ends, uint64_t first, uint64_t count)
    {
        for (uint64_t id = first; id < first + count; ++id) {
            ASSERT_TRUE(ends.a.performs({}));
            ASSERT_TRUE(ends.b.completes(id));
        }
    }

    verbs::Srq srq = verbs::create_srq(responder.pd.get(), 15);
};

TEST_F(SharedReceives, ServeSeveralQpsAndTransports)
{
    const std::array pairs{sharing(), sharing(), sharing(IBV_QPT_UC), sharing(IBV_QPT_UD)};
    for (uint64_t id = 0; id < 40; ++id) {
        const Pair &ends = pairs.at(id % pairs.size());
        ASSERT_TRUE(delivers(ends.a, ends.b, id));
    }
}

TEST_F(SharedReceives, MakeASenderWaitWhileThereAreNone)
{
    const Pair ends = sharing();
    ends.a.post({.id = 1});
    EXPECT_TRUE(ends.a.stays_quiet());
    ends.b.receive(2);
    EXPECT_TRUE(ends.a.completes(1));
    EXPECT_TRUE(ends.b.completes(2));
}

using SharedReceiveRules = SharedReceives;

TEST_F(SharedReceiveRules, TheLimitFiresOnceWhenFewerAreLeft)
{
    const Pair ends = sharing();
    post_receives(ends, 0, 6);
    ASSERT_EQ(modify(IBV_SRQ_LIMIT, 4), 0);
    use_receives(ends, 0, 2);
    EXPECT_FALSE(responder.event(kMoment));
    EXPECT_EQ(query().srq_limit, 4U);
    use_receives(ends, 2, 4);
    EXPECT_TRUE(responder.raises(IBV_EVENT_SRQ_LIMIT_REACHED));
    EXPECT_FALSE(responder.event(kMoment));
    EXPECT_EQ(query().srq_limit, 0U);
    EXPECT_EQ(modify(IBV_SRQ_LIMIT, query().max_wr + 1), EINVAL);
}

TEST_F(SharedReceiveRules, AResizeKeepsWhatIsPosted)
{
    const Pair ends = sharing();
    for (const uint32_t depth : {500U, 12U, 15U, 100U}) {
        post_receives(ends, 0, 11);
        ASSERT_EQ(modify(IBV_SRQ_MAX_WR, depth), 0);
        EXPECT_GE(query().max_wr, depth);
        ASSERT_NO_FATAL_FAILURE(use_receives(ends, 0, 11));
    }
    post_receives(ends, 0, 100);
    EXPECT_EQ(modify(IBV_SRQ_MAX_WR, 10), EINVAL);
    use_receives(ends, 0, 100);
}

TEST_F(SharedReceiveRules, AQpInErrorSaysSoAndLeavesThemToTheOthers)
{
    const Pair failing = sharing();
    const Pair other = sharing();
    post_receives(other, 0, 3);
    failing.b.move_to(IBV_QPS_ERR);
    EXPECT_TRUE(responder.raises(IBV_EVENT_QP_LAST_WQE_REACHED));
    EXPECT_TRUE(failing.b.stays_quiet());
    use_receives(other, 0, 3);
}

TEST_F(SharedReceiveRules, TheirKeysBelongToTheSrqsPd)
{
    const verbs::Pd pd = verbs::alloc_pd(responder.context.get());
    const verbs::Region region(pd.get(), kPage);
    srq = verbs::create_srq(pd.get(), 1);
    {
        const Pair ends = sharing();
        ends.b.receive(1, {region.sge(0, 64)});
        EXPECT_TRUE(ends.a.performs({}));
        EXPECT_TRUE(ends.b.completes(1));
    }
    srq.reset();
}

TEST_F(NotificationRules, ArmingAfterTheCompletionFiresOnce)
{
    b.post({.opcode = IBV_WR_RDMA_WRITE, .id = 1});
    arm(false);
    EXPECT_TRUE(notified(kPatience));
    arm(false);
    EXPECT_FALSE(notified(kMoment)) << "that completion has been announced";
    EXPECT_TRUE(b.completes(1));
}

TEST_F(NotificationRules, ArmingForSolicitedOnesLateFiresOnlyForThose)
{
    b.receive(1);
    ASSERT_TRUE(a.performs({}));
    arm(true);
    EXPECT_FALSE(notified(kMoment));
    arm(false);
    EXPECT_TRUE(notified(kPatience));

    b.receive(2);
    ASSERT_TRUE(a.performs({.flags = IBV_SEND_SIGNALED | IBV_SEND_SOLICITED}));
    arm(true);
    EXPECT_TRUE(notified(kPatience));
}

TEST_F(Completions, SurviveAResizeThatTakesSeveralSteps)
{
    const Pair ends = pair({.cq_entries = 1000});
    pile_up(ends, 1000);
    ASSERT_TRUE(ends.a.completes_all(0, 100));
    ASSERT_EQ(ibv_resize_cq(ends.a.cq.get(), 5000), 0);
    EXPECT_TRUE(ends.a.completes_all(100, 900));
    EXPECT_TRUE(ends.a.stays_quiet());
}

// The loop of ibv_create_cq_ex(3), which leaves the consumer past the producer before rdma-core 55.
TEST_F(Completions, SurviveTheManualsPollingLoop)
{
    ibv_cq_init_attr_ex init{.cqe = 15};
    ibv_cq_ex *extended =
        verbs::checked(ibv_create_cq_ex(requester.context.get(), &init), "cannot create a CQ");
    const verbs::Cq cq(ibv_cq_ex_to_cq(extended));
    Pair ends{Endpoint(requester), Endpoint(requester)};
    ends.a.qp = verbs::create_qp(requester.pd.get(), {.send_cq = cq.get()});
    connect(ends.a, ends.b);

    for (uint64_t id = 0; id < 40; ++id) {
        ends.a.post({.opcode = IBV_WR_RDMA_WRITE, .id = id});
        ibv_poll_cq_attr attr{};
        ASSERT_EQ(ibv_start_poll(extended, &attr), 0);
        EXPECT_EQ(extended->wr_id, id);
        EXPECT_EQ(ibv_next_poll(extended), ENOENT);
        ibv_end_poll(extended);
    }
    EXPECT_EQ(ends.a.state(), IBV_QPS_RTS);
}

TEST_F(SharedReceiveRules, ResizesUnderTrafficKeepTheOrder)
{
    ASSERT_EQ(modify(IBV_SRQ_MAX_WR, 3000), 0);
    const Pair ends = sharing();
    post_receives(ends, 0, 3000);
    std::jthread traffic([&] { use_receives(ends, 0, 3000); });
    for (uint32_t round = 0; round < 20; ++round) {
        EXPECT_EQ(modify(IBV_SRQ_MAX_WR, 3000 + round), 0);
    }
}

} // namespace
} // namespace dca::test
