// SPDX-License-Identifier: GPL-2.0
// What rxe accepts, though the specification need not. These run on stock rxe too.
#include <rdma/rdma_cma.h>

#include <cstring>
#include <thread>

#include "support/fixture.h"

namespace dca::test {
namespace {

ibv_qp_attr query(const Endpoint &end)
{
    ibv_qp_attr attr{};
    ibv_qp_init_attr init{};
    verbs::check(ibv_query_qp(end.qp.get(), &attr, IBV_QP_STATE, &init), "cannot query a QP");
    return attr;
}

using Lenience = VerbsTest;

TEST_F(Lenience, RetryCountsMayPassSeven)
{
    verbs::Connection link = kLink;
    link.retry_count = 10;
    link.rnr_retry = 200;
    link.min_rnr_timer = 32 + 1;
    const auto [a, b] = pair({}, link);
    EXPECT_EQ(query(a).retry_cnt, 10);
    EXPECT_EQ(query(a).rnr_retry, 200);
    EXPECT_TRUE(delivers(a, b));
}

TEST_F(Lenience, AttributesMayChangeWithNoState)
{
    const auto [a, b] = pair();
    ibv_qp_attr attr{};
    attr.timeout = 20;
    attr.retry_cnt = 3;
    ASSERT_EQ(ibv_modify_qp(a.qp.get(), &attr, IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT), 0);
    EXPECT_EQ(query(a).timeout, 20);
    EXPECT_EQ(query(a).retry_cnt, 3);
    EXPECT_TRUE(delivers(a, b));
}

TEST_F(Lenience, RingsMayHold32768Requests)
{
    const verbs::Srq srq = verbs::create_srq(responder.pd.get(), 32768);
    Endpoint a(requester, {.depth = 32768, .cq_entries = 16});
    Endpoint b(responder, {.srq = srq.get()});
    connect(a, b);
    EXPECT_TRUE(delivers(a, b));
}

TEST_F(Lenience, TheUnusedTailOfAReceiveMayOverhangItsRegion)
{
    const auto [a, b] = pair();
    const size_t offset = b.memory.bytes().size() - 64;
    a.fill(0, 64, 1);
    b.receive(1, offset, kPage);
    ASSERT_TRUE(a.performs({.length = 64}));
    EXPECT_TRUE(b.completes(1));
    EXPECT_TRUE(b.holds(offset, 64, 1));

    b.receive(2, offset, kPage);
    EXPECT_TRUE(a.performs({.length = 65}, IBV_WC_REM_OP_ERR));
}

TEST_F(Lenience, AnSrqsLimitMayBeSetAtCreation)
{
    ibv_srq_init_attr init{.attr = {.max_wr = 8, .max_sge = 1, .srq_limit = 2}};
    const verbs::Srq srq(verbs::checked(ibv_create_srq(responder.pd.get(), &init), "no SRQ"));
    Endpoint a(requester);
    Endpoint b(responder, {.srq = srq.get()});
    connect(a, b);
    EXPECT_TRUE(delivers(a, b));
    EXPECT_TRUE(responder.raises(IBV_EVENT_SRQ_LIMIT_REACHED));
}

TEST_F(Lenience, ADatagramThatOutgrowsItsReceiveLeavesThatForTheNext)
{
    const auto [a, b] = pair({.type = IBV_QPT_UD});
    a.fill(0, 11, 1);
    b.receive(1, 0, verbs::kGrhBytes + 10);
    ASSERT_TRUE(a.performs({.length = 11}));
    EXPECT_TRUE(b.stays_quiet());
    EXPECT_TRUE(b.untouched(0, 128));
    ASSERT_TRUE(a.performs({.length = 10}));
    EXPECT_TRUE(b.completes(1));
}

// A server that accepts with what the client asked for.
class ConnectionManager : public VerbsTest {
public:
    using Id = verbs::Handle<rdma_cm_id, rdma_destroy_ep>;

    [[nodiscard]] Id endpoint(int flags) const
    {
        sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(7471)};
        std::memcpy(&address.sin_addr, &responder.address.gid.raw[12], sizeof(address.sin_addr));
        rdma_addrinfo info{
            .ai_flags = flags, .ai_qp_type = IBV_QPT_RC, .ai_port_space = RDMA_PS_TCP};
        (flags != 0 ? info.ai_src_len : info.ai_dst_len) = sizeof(address);
        (flags != 0 ? info.ai_src_addr : info.ai_dst_addr) = reinterpret_cast<sockaddr *>(&address);
        ibv_qp_init_attr init{.cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
        rdma_cm_id *id = nullptr;
        verbs::check(rdma_create_ep(&id, &info, nullptr, &init) == 0 ? 0 : errno, "no endpoint");
        return Id(id);
    }

    void expect_connection(rdma_conn_param *asked) const
    {
        const Id listener = endpoint(RAI_PASSIVE);
        ASSERT_EQ(rdma_listen(listener.get(), 1), 0);
        Id accepted;
        std::jthread server([&] {
            rdma_cm_id *id = nullptr;
            ASSERT_EQ(rdma_get_request(listener.get(), &id), 0);
            accepted.reset(id);
            rdma_conn_param offered = id->event->param.conn;
            offered.private_data_len = 0;
            EXPECT_EQ(rdma_accept(id, &offered), 0) << errno;
        });
        const Id client = endpoint(0);
        EXPECT_EQ(rdma_connect(client.get(), asked), 0) << errno;
        server.join();
    }
};

TEST_F(ConnectionManager, AcceptsWhatADefaultConnectOffers)
{
    expect_connection(nullptr);
}

TEST_F(ConnectionManager, ConnectsWithTheDevicesMaxima)
{
    const ibv_device_attr device = verbs::query_device(requester.context.get());
    rdma_conn_param asked{.responder_resources = static_cast<uint8_t>(device.max_qp_rd_atom),
                          .initiator_depth = static_cast<uint8_t>(device.max_qp_init_rd_atom),
                          .retry_count = 7};
    expect_connection(&asked);
}

} // namespace
} // namespace dca::test
