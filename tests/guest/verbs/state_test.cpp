// SPDX-License-Identifier: GPL-2.0
// The QP state machine, and what each state does with requests.
#include "support/fixture.h"

namespace dca::test {
namespace {

using States = VerbsTest;

TEST_F(States, FollowEachOtherInOrderOnly)
{
    for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD}) {
        const Endpoint end(requester, {.type = type});
        const verbs::Connection link = link_to(end.qpn());
        ibv_qp *qp = end.qp.get();
        EXPECT_EQ(end.state(), IBV_QPS_RESET);
        EXPECT_EQ(error_of([&] { verbs::to_rtr(qp, link); }), EINVAL);
        EXPECT_EQ(error_of([&] { end.move_to(IBV_QPS_INIT); }), EINVAL) << "attributes are missing";
        verbs::to_init(qp, link);
        EXPECT_EQ(error_of([&] { verbs::to_rts(qp, link); }), EINVAL);
        EXPECT_EQ(end.state(), IBV_QPS_INIT);
        verbs::to_rtr(qp, link);
        EXPECT_EQ(error_of([&] { end.move_to(IBV_QPS_SQD); }), EINVAL);
        EXPECT_EQ(end.state(), IBV_QPS_RTR);
        verbs::to_rts(qp, link);
        EXPECT_EQ(end.state(), IBV_QPS_RTS);
        end.move_to(IBV_QPS_ERR);
        EXPECT_EQ(error_of([&] { end.move_to(IBV_QPS_RTS); }), EINVAL);
        EXPECT_EQ(end.state(), IBV_QPS_ERR);
    }
}

TEST_F(States, QueryGivesBackWhatWasSet)
{
    const verbs::Connection link{.send_psn = 0x123456,
                                 .recv_psn = 0x654321,
                                 .mtu = IBV_MTU_512,
                                 .access = IBV_ACCESS_REMOTE_READ,
                                 .timeout = 17,
                                 .retry_count = 5,
                                 .rnr_retry = 3,
                                 .min_rnr_timer = 9,
                                 .read_depth = 2};
    const auto [a, b] = pair({.depth = 20, .max_sge = 3, .max_inline = 100}, link);
    ibv_qp_attr attr{};
    ibv_qp_init_attr init{};
    ASSERT_EQ(ibv_query_qp(a.qp.get(), &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_CAP, &init), 0);
    EXPECT_EQ(std::tuple(attr.sq_psn, attr.rq_psn, attr.dest_qp_num, attr.path_mtu),
              std::tuple(link.send_psn, link.recv_psn, b.qpn(), link.mtu));
    EXPECT_EQ(std::tuple(attr.timeout, attr.retry_cnt, attr.rnr_retry, attr.min_rnr_timer),
              std::tuple(link.timeout, link.retry_count, link.rnr_retry, link.min_rnr_timer));
    EXPECT_EQ(std::tuple(attr.max_rd_atomic, attr.max_dest_rd_atomic, attr.qp_access_flags),
              std::tuple(link.read_depth, link.read_depth, link.access));
    EXPECT_TRUE(same_bytes(attr.ah_attr.grh.dgid.raw, responder.address.gid.raw));
    EXPECT_EQ(attr.ah_attr.grh.sgid_index, requester.address.gid_index);
    EXPECT_GE(std::min(init.cap.max_send_wr, init.cap.max_recv_wr), 20U);
    EXPECT_GE(std::min(init.cap.max_send_sge, init.cap.max_recv_sge), 3U);
    EXPECT_GE(init.cap.max_inline_data, 100U);
}

TEST_F(States, ABadAttributeChangesNothing)
{
    const Endpoint end(requester);
    verbs::to_init(end.qp.get(), link_to(end.qpn()));
    const auto refused = [&](const std::function<void(verbs::Connection &)> &spoil) {
        verbs::Connection link = link_to(end.qpn());
        spoil(link);
        return error_of([&] { verbs::to_rtr(end.qp.get(), link); }) != 0 &&
               end.state() == IBV_QPS_INIT;
    };
    EXPECT_TRUE(refused([](auto &link) { link.mtu = static_cast<ibv_mtu>(IBV_MTU_4096 + 1); }));
    EXPECT_TRUE(refused([](auto &link) { link.local.gid_index = 31; }));
    EXPECT_TRUE(refused([](auto &link) { link.local.port = 2; }));

    verbs::Connection link = link_to(end.qpn());
    verbs::to_rtr(end.qp.get(), link);
    link.read_depth = UINT8_MAX;
    EXPECT_EQ(error_of([&] { verbs::to_rts(end.qp.get(), link); }), EINVAL);
    EXPECT_EQ(end.state(), IBV_QPS_RTR);
}

TEST_F(States, ReceivesMayBePostedFromInit)
{
    Endpoint a(requester);
    Endpoint b(responder);
    verbs::to_init(b.qp.get(), link_to(0));
    b.receive(1);
    connect(a, b);
    EXPECT_TRUE(a.performs({}));
    EXPECT_TRUE(b.completes(1));
}

TEST_F(States, ASendBeforeRtsIsRefused)
{
    const Endpoint end(requester);
    verbs::to_init(end.qp.get(), link_to(0));
    EXPECT_EQ(error_of([&] { end.post(Request{}); }), EINVAL);
    EXPECT_TRUE(end.stays_quiet());
}

TEST_F(States, TheFirstPacketInRtrSaysThatCommunicationIsEstablished)
{
    const auto [a, b] = pair();
    a.move_to(IBV_QPS_RESET);
    verbs::to_init(a.qp.get(), link_to(b.qpn()));
    verbs::to_rtr(a.qp.get(), link_to(b.qpn()));
    EXPECT_TRUE(delivers(b, a, 1));
    EXPECT_TRUE(delivers(b, a, 2));
    EXPECT_TRUE(requester.raises(IBV_EVENT_COMM_EST));
    EXPECT_FALSE(requester.event(kMoment));
}

TEST_F(States, ResetForgetsRequestsAndTheQpWorksAgain)
{
    auto [a, b] = pair();
    for (uint64_t round = 0; round < 5; ++round) {
        for (uint64_t id = 100; id < 109; ++id) {
            a.receive(id);
            a.post({.id = id});
        }
        a.move_to(IBV_QPS_RESET);
        b.move_to(IBV_QPS_RESET);
        ASSERT_TRUE(a.stays_quiet());
        connect(a, b);
        ASSERT_TRUE(delivers(a, b, round));
        ASSERT_TRUE(delivers(b, a, round));
    }
}

TEST_F(States, SqdFinishesWhatHasStartedAndHoldsTheRest)
{
    const auto [a, b] = pair();
    a.post({.id = 1});
    ASSERT_TRUE(a.stays_quiet());
    ibv_qp_attr attr{};
    attr.qp_state = IBV_QPS_SQD;
    attr.en_sqd_async_notify = 1;
    ASSERT_EQ(ibv_modify_qp(a.qp.get(), &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY), 0);
    a.post({.opcode = IBV_WR_RDMA_WRITE, .id = 2});
    ibv_qp_init_attr init{};
    ASSERT_EQ(ibv_query_qp(a.qp.get(), &attr, IBV_QP_STATE, &init), 0);
    EXPECT_EQ(attr.sq_draining, 1);
    EXPECT_FALSE(requester.event(kMoment));

    b.receive(1);
    ASSERT_TRUE(b.completes(1));
    ASSERT_TRUE(a.completes(1));
    EXPECT_TRUE(requester.raises(IBV_EVENT_SQ_DRAINED));
    EXPECT_TRUE(a.stays_quiet());
    EXPECT_TRUE(delivers(b, a));

    a.move_to(IBV_QPS_RTS);
    EXPECT_TRUE(a.completes(2));
}

TEST_F(States, SqeStopsOnlyTheSendQueueOfAnUnreliableQp)
{
    for (const ibv_qp_type type : {IBV_QPT_UC, IBV_QPT_UD}) {
        SCOPED_TRACE(type);
        const auto [a, b] = pair({.type = type});
        ASSERT_TRUE(a.performs({.offset = a.memory.bytes().size()}, IBV_WC_LOC_PROT_ERR));
        EXPECT_EQ(a.state(), IBV_QPS_SQE);
        EXPECT_TRUE(a.performs({}, IBV_WC_WR_FLUSH_ERR));
        EXPECT_TRUE(delivers(b, a));
        a.move_to(IBV_QPS_RTS);
        EXPECT_TRUE(delivers(a, b));
    }
}

TEST_F(States, AQpCanBeDestroyedInMidTransfer)
{
    constexpr uint32_t kSize = 64 * kPage;
    for (int round = 0; round < 6; ++round) {
        auto [a, b] = pair({.memory = kSize});
        for (int i = 0; i < 8; ++i) {
            a.post({.opcode = i % 2 == 0 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, .length = kSize});
        }
        EXPECT_EQ(ibv_destroy_qp((round % 2 == 0 ? a : b).qp.release()), 0);
    }
    const auto [a, b] = pair();
    EXPECT_TRUE(delivers(a, b));
}

using Flushing = VerbsTest;

TEST_F(Flushing, TakesEverySendInOrderSignalledOrNot)
{
    const auto [a, b] = pair();
    for (uint64_t id = 0; id < 10; ++id) {
        a.post({.id = id, .flags = id % 2 == 0 ? unsigned{IBV_SEND_SIGNALED} : 0U});
    }
    a.move_to(IBV_QPS_ERR);
    EXPECT_TRUE(a.completes_all(0, 10, IBV_WC_WR_FLUSH_ERR));
    EXPECT_TRUE(a.stays_quiet());
}

TEST_F(Flushing, TakesEveryReceiveInOrder)
{
    for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD}) {
        const auto [a, b] = pair({.type = type});
        for (uint64_t id = 0; id < 16; ++id) {
            a.receive(id);
        }
        a.move_to(IBV_QPS_ERR);
        EXPECT_TRUE(a.completes_all(0, 16, IBV_WC_WR_FLUSH_ERR));
    }
}

TEST_F(Flushing, TakesASendPostedInError)
{
    const auto [a, b] = pair();
    a.move_to(IBV_QPS_ERR);
    for (uint64_t id = 0; id < 40; ++id) {
        ASSERT_TRUE(a.performs({.id = id}, IBV_WC_WR_FLUSH_ERR));
    }
}

// No system call tells the device of these, whether their page is attached or not.
TEST_F(Flushing, TakesAReceivePostedInError)
{
    const auto [a, b] = pair();
    a.move_to(IBV_QPS_ERR);
    for (uint64_t id = 0; id < 3; ++id) {
        a.receive(id);
        ASSERT_TRUE(a.completes(id, IBV_WC_WR_FLUSH_ERR));
        ASSERT_TRUE(a.stays_quiet());
    }
}

} // namespace
} // namespace dca::test
