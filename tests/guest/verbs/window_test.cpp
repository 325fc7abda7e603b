// SPDX-License-Identifier: GPL-2.0
// Memory windows of both types, and invalidation.
#include "support/window.h"

namespace dca::test {
namespace {

// The second end binds a window over part of its memory, and the first end uses it.
class Windows : public VerbsTest {
public:
    static constexpr size_t kStart = 1000;
    static constexpr uint32_t kLength = 3000;
    static constexpr unsigned kReadWrite = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;

    void allocate(ibv_mw_type type)
    {
        window.reset(
            verbs::checked(ibv_alloc_mw(responder.pd.get(), type), "cannot allocate an MW"));
        a.target.rkey = window->rkey;
    }

    [[nodiscard]] ibv_mw_bind_info range(unsigned access = kReadWrite) const
    {
        return {b.memory.mr(), b.memory.address(kStart), kLength, access};
    }

    testing::AssertionResult bind(const ibv_mw_bind_info &info,
                                  ibv_wc_status status = IBV_WC_SUCCESS)
    {
        auto bound = binds(b, *window, info, status);
        a.target.address = (info.mw_access_flags & IBV_ACCESS_ZERO_BASED) != 0 ? 0 : info.addr;
        a.target.rkey = window->rkey;
        return bound;
    }

    // Returns the receive's completion.
    ibv_wc bind_and_invalidate_remotely()
    {
        allocate(IBV_MW_TYPE_2);
        EXPECT_TRUE(bind(range()));
        b.receive(2);
        EXPECT_TRUE(a.performs(
            {.opcode = IBV_WR_SEND_WITH_INV, .length = 2500, .immediate = window->rkey}));
        ibv_wc wc{};
        EXPECT_TRUE(b.completes(2, IBV_WC_SUCCESS, &wc));
        return wc;
    }

    void expect_open()
    {
        a.fill(0, kLength, ++seed);
        ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = kLength}));
        ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_READ, .offset = kPage, .length = kLength}));
        EXPECT_TRUE(b.holds(kStart, kLength, seed));
        EXPECT_TRUE(a.holds(kPage, kLength, seed));
    }

    void expect_closed(uint32_t length = 1) const
    {
        EXPECT_TRUE(
            a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = length}, IBV_WC_REM_ACCESS_ERR));
    }

    [[nodiscard]] static Request invalidation(uint32_t key)
    {
        return {.opcode = IBV_WR_LOCAL_INV, .length = 0, .immediate = key};
    }

    Pair ends = pair();
    Endpoint &a = ends.a;
    Endpoint &b = ends.b;
    Window window;
    uint64_t seed = 0;
};

TEST_F(Windows, ATypeOneGivesItsRange)
{
    allocate(IBV_MW_TYPE_1);
    ASSERT_TRUE(bind(range()));
    expect_open();
}

TEST_F(Windows, ATypeTwoClosesOnLocalInvalidationAndCanBeBoundAgain)
{
    allocate(IBV_MW_TYPE_2);
    for (int round = 0; round < 2; ++round) {
        ASSERT_TRUE(bind(range()));
        expect_open();
        ASSERT_TRUE(b.performs(invalidation(window->rkey)));
    }
    expect_closed();
}

TEST_F(Windows, ATypeTwoClosesOnASendWithInvalidate)
{
    const ibv_wc wc = bind_and_invalidate_remotely();
    EXPECT_EQ(wc.invalidated_rkey, window->rkey);
    expect_closed();
}

using WindowRules = Windows;

// The kernel's flag for this has another value than libibverbs'.
TEST_F(WindowRules, ARemoteInvalidationIsFlagged)
{
    EXPECT_EQ(bind_and_invalidate_remotely().wc_flags, IBV_WC_WITH_INV);
}

TEST_F(WindowRules, ItGivesNoMoreThanItsRange)
{
    allocate(IBV_MW_TYPE_1);
    ASSERT_TRUE(bind(range()));
    expect_closed(kLength + 1);
}

TEST_F(WindowRules, AnUnboundOneGivesNothing)
{
    allocate(IBV_MW_TYPE_1);
    expect_closed();
}

TEST_F(WindowRules, ItsOwnPermissionsCount)
{
    allocate(IBV_MW_TYPE_1);
    ASSERT_TRUE(bind(range(IBV_ACCESS_REMOTE_READ)));
    EXPECT_TRUE(a.performs({.opcode = IBV_WR_RDMA_READ}));
    expect_closed();
}

TEST_F(WindowRules, BindingAgainEndsTheOldKey)
{
    allocate(IBV_MW_TYPE_1);
    ASSERT_TRUE(bind(range()));
    const uint32_t old_key = window->rkey;
    ASSERT_TRUE(bind(range()));
    expect_open();
    a.target.rkey = old_key;
    expect_closed();
}

TEST_F(WindowRules, BindingToNoBytesClosesATypeOne)
{
    allocate(IBV_MW_TYPE_1);
    ibv_mw_bind_info info = range();
    ASSERT_TRUE(bind(info));
    info.length = 0;
    ASSERT_TRUE(bind(info));
    expect_closed();
}

TEST_F(WindowRules, ADeallocatedOneGivesNothing)
{
    allocate(IBV_MW_TYPE_2);
    ASSERT_TRUE(bind(range()));
    window.reset();
    expect_closed();
}

TEST_F(WindowRules, ATypeTwoMayCountFromZero)
{
    allocate(IBV_MW_TYPE_2);
    ASSERT_TRUE(bind(range(kReadWrite | IBV_ACCESS_ZERO_BASED)));
    expect_open();
}

TEST_F(WindowRules, ATypeTwoServesOnlyTheQpThatBoundIt)
{
    allocate(IBV_MW_TYPE_2);
    ASSERT_TRUE(bind(range()));
    Pair other = pair();
    other.a.target = {.address = a.target.address, .rkey = a.target.rkey};
    EXPECT_TRUE(other.a.performs({.opcode = IBV_WR_RDMA_WRITE}, IBV_WC_REM_ACCESS_ERR));
    expect_open();
}

TEST_F(WindowRules, ABoundTypeTwoCannotBeBoundAgain)
{
    allocate(IBV_MW_TYPE_2);
    ASSERT_TRUE(bind(range()));
    EXPECT_TRUE(bind(range(), IBV_WC_MW_BIND_ERR));
}

TEST_F(WindowRules, ItMustLieInsideTheRegion)
{
    allocate(IBV_MW_TYPE_1);
    ibv_mw_bind_info info = range();
    info.length = b.memory.bytes().size();
    EXPECT_TRUE(bind(info, IBV_WC_MW_BIND_ERR));
}

TEST_F(WindowRules, TheRegionMustAllowBinding)
{
    const verbs::Region region(responder.pd.get(), kPage);
    allocate(IBV_MW_TYPE_1);
    EXPECT_TRUE(bind({region.mr(), region.address(), kPage, kReadWrite}, IBV_WC_MW_BIND_ERR));
}

TEST_F(WindowRules, ItCannotMakeReadOnlyMemoryWritable)
{
    const verbs::Region region(responder.pd.get(), kPage, IBV_ACCESS_MW_BIND);
    allocate(IBV_MW_TYPE_1);
    EXPECT_TRUE(bind({region.mr(), region.address(), kPage, kReadWrite}, IBV_WC_MW_BIND_ERR));
}

TEST_F(WindowRules, ItKeepsItsRegionRegistered)
{
    allocate(IBV_MW_TYPE_1);
    ASSERT_TRUE(bind(range()));
    ASSERT_NE(ibv_dereg_mr(b.memory.mr()), 0);
    expect_open();
}

TEST_F(WindowRules, APeerCannotInvalidateAnOrdinaryRegion)
{
    b.receive(1);
    a.post({.opcode = IBV_WR_SEND_WITH_INV, .immediate = b.memory.rkey()});
    EXPECT_EQ(a.next().status, IBV_WC_REM_ACCESS_ERR);
    EXPECT_TRUE(b.completes(1, IBV_WC_REM_INV_REQ_ERR));
    Pair other = pair();
    other.a.aim_at(b.memory);
    EXPECT_TRUE(other.a.performs({.opcode = IBV_WR_RDMA_WRITE}));
}

TEST_F(WindowRules, ATypeOneCannotBeInvalidated)
{
    allocate(IBV_MW_TYPE_1);
    ASSERT_TRUE(bind(range()));
    b.post(invalidation(window->rkey));
    EXPECT_EQ(b.next().status, IBV_WC_MW_BIND_ERR);
}

TEST_F(WindowRules, OnlyTheQpThatBoundATypeTwoCanInvalidateIt)
{
    allocate(IBV_MW_TYPE_2);
    ASSERT_TRUE(bind(range()));
    EXPECT_TRUE(pair().b.performs(invalidation(window->rkey), IBV_WC_MW_BIND_ERR));
    expect_open();
}

} // namespace
} // namespace dca::test
