// SPDX-License-Identifier: GPL-2.0
// A bad request ends in the status that the specification names, and harms no other QP.
#include "support/fixture.h"

namespace dca::test {
namespace {

// Every test has a second pair on the same devices, which must outlive the error.
class ErrorTest : public VerbsTest {
public:
    void TearDown() override { EXPECT_TRUE(delivers(bystanders.a, bystanders.b)); }

    Pair bystanders = pair();
    Pair ends = pair({.max_sge = 2});
    Endpoint &a = ends.a;
    Endpoint &b = ends.b;
};

struct RemoteAccess {
    const char *name;
    ibv_wr_opcode opcode;
    unsigned permission;
};

class RemoteErrors : public ErrorTest, public testing::WithParamInterface<RemoteAccess> {
public:
    void expect_refusal(size_t remote_offset = 0, ibv_wc_status status = IBV_WC_REM_ACCESS_ERR)
    {
        a.fill(0, 8, 1);
        EXPECT_TRUE(a.performs({.opcode = GetParam().opcode,
                                .id = 1,
                                .length = 8,
                                .remote_offset = remote_offset,
                                .compare_add = 1},
                               status));
        EXPECT_TRUE(a.holds(0, 8, 1));
        EXPECT_TRUE(b.untouched(0, b.memory.bytes().size()));
        EXPECT_EQ(a.state(), IBV_QPS_ERR);
    }
};

TEST_P(RemoteErrors, UnknownKey)
{
    a.target.rkey ^= 0x00550000U;
    expect_refusal();
}

TEST_P(RemoteErrors, KeyWithAWrongTag)
{
    a.target.rkey ^= 1U;
    expect_refusal();
}

TEST_P(RemoteErrors, DeregisteredKey)
{
    a.aim_at(verbs::Region(responder.pd.get(), kPage));
    expect_refusal();
}

TEST_P(RemoteErrors, KeyOfAnotherPd)
{
    const verbs::Pd pd = verbs::alloc_pd(responder.context.get());
    const verbs::Region region(pd.get(), kPage);
    a.aim_at(region);
    expect_refusal();
}

TEST_P(RemoteErrors, RegionWithoutThePermission)
{
    const verbs::Region region(responder.pd.get(), kPage,
                               verbs::kFullAccess & ~GetParam().permission);
    a.aim_at(region);
    expect_refusal();
}

TEST_P(RemoteErrors, QpWithoutThePermission)
{
    ibv_qp_attr attr{};
    attr.qp_access_flags = verbs::kFullAccess & ~GetParam().permission;
    ASSERT_EQ(ibv_modify_qp(b.qp.get(), &attr, IBV_QP_ACCESS_FLAGS), 0);
    expect_refusal(0, IBV_WC_REM_INV_REQ_ERR);
}

TEST_P(RemoteErrors, RangeThatEndsOneBytePastTheRegion)
{
    const verbs::Region region(responder.pd.get(), 15);
    a.aim_at(region);
    expect_refusal(8);
}

TEST_P(RemoteErrors, RangeBeforeTheRegion)
{
    a.target.address -= 8;
    expect_refusal();
}

TEST_P(RemoteErrors, RangeThatWrapsAround)
{
    a.target.address = UINT64_MAX - 7;
    expect_refusal();
}

INSTANTIATE_TEST_SUITE_P(
    Access, RemoteErrors,
    testing::Values(RemoteAccess{"Write", IBV_WR_RDMA_WRITE, IBV_ACCESS_REMOTE_WRITE},
                    RemoteAccess{"Read", IBV_WR_RDMA_READ, IBV_ACCESS_REMOTE_READ},
                    RemoteAccess{"Atomic", IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_ACCESS_REMOTE_ATOMIC}),
    ByName());

using ResponderErrors = ErrorTest;

TEST_F(ResponderErrors, AnAccessErrorEndsBothQpsAndRaisesAnEvent)
{
    b.receive(7);
    a.target.rkey ^= 1U;
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE}, IBV_WC_REM_ACCESS_ERR));
    EXPECT_TRUE(responder.raises(IBV_EVENT_QP_ACCESS_ERR));
    EXPECT_TRUE(b.completes(7, IBV_WC_WR_FLUSH_ERR));
    EXPECT_EQ(b.state(), IBV_QPS_ERR);
}

TEST_F(ResponderErrors, ALongWriteThatOverrunsWritesNothing)
{
    a.fill(0, 3000, 1);
    EXPECT_TRUE(a.performs({IBV_WR_RDMA_WRITE, 1, 0, 3000, b.memory.bytes().size() - 2999},
                           IBV_WC_REM_ACCESS_ERR));
    EXPECT_TRUE(b.untouched(0, b.memory.bytes().size()));
}

TEST_F(ResponderErrors, AnEmptyWriteOrReadNeedsNoKey)
{
    a.target = {};
    EXPECT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = 0}));
    EXPECT_TRUE(a.performs({.opcode = IBV_WR_RDMA_READ, .length = 0}));
}

// ibv_post_send refuses this one itself; the other interface lets it through.
TEST_F(ResponderErrors, AMisalignedAtomicIsAnInvalidRequest)
{
    const Pair atomics = pair({.send_ops = IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD});
    ibv_qp_ex *qp = ibv_qp_to_qp_ex(atomics.a.qp.get());
    ibv_wr_start(qp);
    ibv_wr_atomic_fetch_add(qp, atomics.b.memory.rkey(), atomics.b.memory.address(4), 1);
    ibv_wr_set_sge(qp, atomics.a.memory.lkey(), atomics.a.memory.address(), 8);
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    EXPECT_TRUE(atomics.a.completes(0, IBV_WC_REM_INV_REQ_ERR));
    EXPECT_TRUE(responder.raises(IBV_EVENT_QP_REQ_ERR));
    EXPECT_TRUE(atomics.b.untouched(0, 16));
}

TEST_F(ResponderErrors, AReceiveThatIsTooSmall)
{
    a.fill(0, 2001, 1);
    b.receive(2, 0, 2000);
    EXPECT_TRUE(a.performs({.length = 2001}, IBV_WC_REM_INV_REQ_ERR));
    EXPECT_TRUE(b.completes(2, IBV_WC_LOC_LEN_ERR));
    EXPECT_TRUE(b.untouched(2000, 64));
}

TEST_F(ResponderErrors, AReceiveWithABadKey)
{
    b.receive(2, {{b.memory.address(), 64, b.memory.lkey() ^ 1U}});
    EXPECT_TRUE(a.performs({}, IBV_WC_REM_OP_ERR));
    EXPECT_TRUE(b.completes(2, IBV_WC_LOC_PROT_ERR));
}

TEST_F(ResponderErrors, AReceiveIntoReadOnlyMemory)
{
    const verbs::Region region(responder.pd.get(), kPage, 0);
    b.receive(2, {region.sge(0, 64)});
    EXPECT_TRUE(a.performs({}, IBV_WC_REM_OP_ERR));
    EXPECT_TRUE(b.completes(2, IBV_WC_LOC_PROT_ERR));
}

TEST_F(ResponderErrors, ABadUcWriteIsDroppedSilently)
{
    auto [from, to] = pair({.type = IBV_QPT_UC});
    from.fill(0, 64, 1);
    from.target.rkey ^= 1U;
    ASSERT_TRUE(from.performs({.opcode = IBV_WR_RDMA_WRITE, .remote_offset = kPage}));
    EXPECT_TRUE(delivers(from, to));
    EXPECT_TRUE(to.untouched(kPage, 64));
}

using LocalErrors = ErrorTest;

TEST_F(LocalErrors, UnknownKey)
{
    b.receive(1);
    EXPECT_TRUE(a.performs({.sges = {{a.memory.address(), 64, a.memory.lkey() ^ 1U}}},
                           IBV_WC_LOC_PROT_ERR));
    EXPECT_EQ(a.state(), IBV_QPS_ERR);
    EXPECT_TRUE(b.stays_quiet());
}

TEST_F(LocalErrors, KeyOfAnotherPd)
{
    const verbs::Pd pd = verbs::alloc_pd(requester.context.get());
    const verbs::Region region(pd.get(), kPage);
    EXPECT_TRUE(a.performs({.sges = {region.sge(0, 64)}}, IBV_WC_LOC_PROT_ERR));
}

TEST_F(LocalErrors, RangePastTheRegion)
{
    EXPECT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .offset = a.memory.bytes().size() - 63},
                           IBV_WC_LOC_PROT_ERR));
}

TEST_F(LocalErrors, ReadIntoReadOnlyMemory)
{
    const verbs::Region region(requester.pd.get(), kPage, 0);
    b.fill(0, 64, 1);
    EXPECT_TRUE(
        a.performs({.opcode = IBV_WR_RDMA_READ, .sges = {region.sge(0, 64)}}, IBV_WC_LOC_PROT_ERR));
    EXPECT_TRUE(same_bytes(region.bytes(), Bytes(kPage)));
}

TEST_F(LocalErrors, LengthsWhoseSumOverflows)
{
    EXPECT_TRUE(a.performs({.sges = {a.memory.sge(0, UINT32_MAX), a.memory.sge(0, 65)}},
                           IBV_WC_LOC_LEN_ERR));
}

TEST_F(LocalErrors, AnUnsignalledRequestStillReportsItsError)
{
    a.target.rkey ^= 1U;
    EXPECT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .flags = 0}, IBV_WC_REM_ACCESS_ERR));
}

TEST_F(LocalErrors, EarlierRequestsSucceedAndLaterOnesAreFlushed)
{
    a.post({.id = 1});
    a.post({.id = 2, .offset = a.memory.bytes().size()});
    a.post({.id = 3});
    b.receive(1);
    EXPECT_TRUE(a.completes(1));
    EXPECT_TRUE(a.completes(2, IBV_WC_LOC_PROT_ERR));
    EXPECT_TRUE(a.completes(3, IBV_WC_WR_FLUSH_ERR));
}

TEST_F(LocalErrors, AnOpcodeThatTheTransportLacks)
{
    for (const auto &[type, opcode] : {std::pair{IBV_QPT_RC, IBV_WR_TSO},
                                       {IBV_QPT_UC, IBV_WR_RDMA_READ},
                                       {IBV_QPT_UC, IBV_WR_ATOMIC_FETCH_AND_ADD}}) {
        EXPECT_TRUE(
            pair({.type = type}).a.performs({.opcode = opcode, .length = 8}, IBV_WC_LOC_QP_OP_ERR));
    }
}

class Retries : public VerbsTest {
public:
    static constexpr verbs::Connection kImpatient{.timeout = 10, .retry_count = 2};
};

TEST_F(Retries, RunOutWhenNoReceiveComes)
{
    verbs::Connection link = kLink;
    link.rnr_retry = 2;
    const auto [a, b] = pair({}, link);
    EXPECT_TRUE(a.performs({}, IBV_WC_RNR_RETRY_EXC_ERR));
    EXPECT_EQ(b.state(), IBV_QPS_RTS);
}

TEST_F(Retries, RunOutWhenThePeerIsGone)
{
    auto [a, b] = pair({}, kImpatient);
    b.qp.reset();
    a.post({.id = 1});
    a.post({.id = 2});
    EXPECT_TRUE(a.completes(1, IBV_WC_RETRY_EXC_ERR));
    EXPECT_TRUE(a.completes(2, IBV_WC_WR_FLUSH_ERR));
}

TEST_F(Retries, RunOutWhenThePeerIsInError)
{
    const auto [a, b] = pair({}, kImpatient);
    b.move_to(IBV_QPS_ERR);
    EXPECT_TRUE(a.performs({.opcode = IBV_WR_RDMA_READ}, IBV_WC_RETRY_EXC_ERR));
}

TEST_F(Retries, RunOutWhenTheSequenceNumbersDisagree)
{
    const auto [a, b] = pair();
    verbs::Connection link = link_to(b.qpn());
    link.timeout = kImpatient.timeout;
    link.send_psn += 1000;
    a.move_to(IBV_QPS_RESET);
    verbs::connect(a.qp.get(), link);
    EXPECT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE}, IBV_WC_RETRY_EXC_ERR));
}

using SettledErrors = VerbsTest;

TEST_F(SettledErrors, ADeniedWriteWithImmediateFailsItsReceive)
{
    auto [a, b] = pair();
    b.receive(1);
    b.receive(2);
    a.target.rkey ^= 1U;
    EXPECT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE_WITH_IMM}, IBV_WC_REM_ACCESS_ERR));
    EXPECT_TRUE(b.completes(1, IBV_WC_LOC_ACCESS_ERR));
    EXPECT_TRUE(b.completes(2, IBV_WC_WR_FLUSH_ERR));
}

TEST_F(SettledErrors, AReadWithNoReadDepthFailsRatherThanWaits)
{
    verbs::Connection link = kLink;
    link.read_depth = 0;
    EXPECT_TRUE(pair({}, link).a.performs({.opcode = IBV_WR_RDMA_READ}, IBV_WC_LOC_QP_OP_ERR));
}

TEST_F(SettledErrors, CompletionsOutliveTheirQp)
{
    auto [a, b] = pair();
    b.receive(1);
    ASSERT_TRUE(a.performs({}));
    const uint32_t qpn = b.qpn();
    b.qp.reset();
    ibv_wc wc{};
    ASSERT_EQ(ibv_poll_cq(b.cq.get(), 1, &wc), 1);
    EXPECT_EQ(std::pair(wc.wr_id, wc.qp_num), std::pair(uint64_t{1}, qpn));
}

} // namespace
} // namespace dca::test
