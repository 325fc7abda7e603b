// SPDX-License-Identifier: GPL-2.0
// Atomic operations. The RcAtomics tests also run over a lossy path, where requests are retried.
#include <set>

#include "support/fixture.h"

namespace dca::test {
namespace {

constexpr uint64_t kValue = 0x0123456789abcdef;

using RcAtomics = VerbsTest;

TEST_F(RcAtomics, FetchAndAddReturnsTheOldValue)
{
    const auto [a, b] = pair();
    b.word(8) = kValue;
    a.post({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
            .length = 8,
            .remote_offset = 8,
            .compare_add = UINT64_MAX});
    ibv_wc wc{};
    ASSERT_TRUE(a.completes(0, IBV_WC_SUCCESS, &wc));
    EXPECT_EQ(wc.opcode, IBV_WC_FETCH_ADD);
    EXPECT_EQ(wc.byte_len, 8U);
    EXPECT_EQ(a.word(), kValue);
    EXPECT_EQ(b.word(8), kValue - 1);
}

TEST_F(RcAtomics, CompareAndSwapSwapsOnlyOnAMatch)
{
    const auto [a, b] = pair();
    b.word() = kValue;
    for (const uint64_t compare : {kValue + 1, kValue}) {
        a.post(
            {.opcode = IBV_WR_ATOMIC_CMP_AND_SWP, .length = 8, .compare_add = compare, .swap = 5});
        ibv_wc wc{};
        ASSERT_TRUE(a.completes(0, IBV_WC_SUCCESS, &wc));
        EXPECT_EQ(wc.opcode, IBV_WC_COMP_SWAP);
        EXPECT_EQ(a.word(), kValue);
        EXPECT_EQ(b.word(), compare == kValue ? 5 : kValue);
    }
}

TEST_F(RcAtomics, EachOfManyRunsExactlyOnce)
{
    constexpr uint32_t kEach = 50;
    std::array pairs{pair({.depth = kEach}), pair({.depth = kEach}), pair({.depth = kEach})};
    const Endpoint &counter = pairs.front().b;
    for (size_t i = 0; i < kEach; ++i) {
        for (Pair &ends : pairs) {
            ends.a.aim_at(counter.memory);
            ends.a.post({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                         .id = i,
                         .offset = 8 * i,
                         .length = 8,
                         .compare_add = 1});
        }
    }
    std::set<uint64_t> tickets;
    for (const Pair &ends : pairs) {
        ASSERT_TRUE(ends.a.completes_all(0, kEach));
        for (size_t i = 0; i < kEach; ++i) {
            tickets.insert(ends.a.word(8 * i));
        }
    }
    EXPECT_EQ(counter.word(), pairs.size() * kEach);
    EXPECT_EQ(tickets.size(), pairs.size() * kEach);
}

// A suite of its own, because rxe has it only from Linux 6.2.
class AtomicWrite : public VerbsTest {
public:
    void write_at(size_t offset) const
    {
        ibv_qp_ex *qp = ibv_qp_to_qp_ex(ends.a.qp.get());
        ibv_wr_start(qp);
        qp->wr_id = 1;
        qp->wr_flags = IBV_SEND_SIGNALED;
        ibv_wr_atomic_write(qp, ends.a.target.rkey, ends.a.target.address + offset, &kValue);
        verbs::check(ibv_wr_complete(qp), "cannot post an atomic write");
    }

    Pair ends = pair({.send_ops = IBV_QP_EX_WITH_ATOMIC_WRITE});
};

TEST_F(AtomicWrite, StoresEightBytes)
{
    write_at(16);
    ibv_wc wc{};
    ASSERT_TRUE(ends.a.completes(1, IBV_WC_SUCCESS, &wc));
    EXPECT_EQ(wc.opcode, IBV_WC_ATOMIC_WRITE);
    EXPECT_EQ(ends.b.word(16), kValue);
    EXPECT_TRUE(ends.b.untouched(24, 8));
    EXPECT_TRUE(delivers(ends.a, ends.b));
}

TEST_F(AtomicWrite, MustBeAligned)
{
    write_at(4);
    EXPECT_TRUE(ends.a.completes(1, IBV_WC_REM_INV_REQ_ERR));
    EXPECT_TRUE(ends.b.untouched(0, 16));
}

TEST_F(AtomicWrite, NeedsWritePermission)
{
    const verbs::Region region(responder.pd.get(), kPage, IBV_ACCESS_REMOTE_READ);
    ends.a.aim_at(region);
    write_at(0);
    EXPECT_TRUE(ends.a.completes(1, IBV_WC_REM_ACCESS_ERR));
}

} // namespace
} // namespace dca::test
