// SPDX-License-Identifier: GPL-2.0
// The ibv_wr_* interface, which fills a slot differently from ibv_post_send.
#include "support/fixture.h"

namespace dca::test {
namespace {

constexpr uint64_t kSends = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;

class Builders : public VerbsTest {
public:
    void begin(uint64_t id) const
    {
        qp->wr_id = id;
        qp->wr_flags = IBV_SEND_SIGNALED;
    }

    void set_buffer(size_t offset, uint32_t length) const
    {
        ibv_wr_set_sge(qp, a.memory.lkey(), a.memory.address(offset), length);
    }

    Pair ends = pair({.max_sge = 2,
                      .max_inline = 64,
                      .send_ops = kSends | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ |
                                  IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP});
    Endpoint &a = ends.a;
    Endpoint &b = ends.b;
    ibv_qp_ex *qp = ibv_qp_to_qp_ex(a.qp.get());
};

TEST_F(Builders, PostABatch)
{
    a.fill(0, 2000, 1);
    b.receive(9, 2 * kPage);
    ibv_wr_start(qp);
    begin(1);
    ibv_wr_rdma_write(qp, b.memory.rkey(), b.memory.address());
    set_buffer(0, 2000);
    begin(2);
    ibv_wr_rdma_read(qp, b.memory.rkey(), b.memory.address());
    set_buffer(kPage, 2000);
    begin(3);
    ibv_wr_atomic_cmp_swp(qp, b.memory.rkey(), b.memory.address(kPage), 0, 77);
    set_buffer(2 * kPage, 8);
    begin(4);
    ibv_wr_send_imm(qp, 5);
    set_buffer(0, 100);
    ASSERT_EQ(ibv_wr_complete(qp), 0);

    ASSERT_TRUE(a.completes_all(1, 4));
    ASSERT_TRUE(b.completes(9));
    EXPECT_TRUE(a.holds(kPage, 2000, 1));
    EXPECT_EQ(b.word(kPage), 77U);
    EXPECT_TRUE(b.holds(2 * kPage, 100, 1));
}

TEST_F(Builders, AnAbortedBatchIsNeverSent)
{
    ibv_wr_start(qp);
    for (uint64_t id = 50; id < 55; ++id) {
        begin(id);
        ibv_wr_send(qp);
        set_buffer(0, 64);
    }
    ibv_wr_abort(qp);
    EXPECT_TRUE(delivers(a, b));
    b.receive(2);
    EXPECT_TRUE(b.stays_quiet());
}

TEST_F(Builders, SendADatagram)
{
    const Pair datagrams = pair({.type = IBV_QPT_UD, .send_ops = kSends});
    datagrams.a.fill(0, 64, 1);
    datagrams.b.receive(2);
    qp = ibv_qp_to_qp_ex(datagrams.a.qp.get());
    ibv_wr_start(qp);
    begin(1);
    ibv_wr_send(qp);
    ibv_wr_set_ud_addr(qp, datagrams.a.target.ah.get(), datagrams.b.qpn(), verbs::kQkey);
    ibv_wr_set_sge(qp, datagrams.a.memory.lkey(), datagrams.a.memory.address(), 64);
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    ASSERT_TRUE(datagrams.b.completes(2));
    EXPECT_TRUE(datagrams.b.holds(verbs::kGrhBytes, 64, 1));
}

using BuilderQuirks = Builders;

// The provider gives the slot a length, but neither an SGE nor the inline flag.
TEST_F(BuilderQuirks, InlineDataNeedsNoFlag)
{
    Bytes message = pattern(60, 1);
    b.receive(2);
    ibv_wr_start(qp);
    begin(1);
    ibv_wr_send(qp);
    ibv_wr_set_inline_data(qp, message.data(), message.size());
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    ASSERT_TRUE(b.completes(2));
    EXPECT_TRUE(b.holds(0, 60, 1));
}

// The provider's total counts the first SGE once for each SGE.
TEST_F(BuilderQuirks, AListIsAsLongAsItsSges)
{
    a.fill(0, 1510, 1);
    b.receive(2);
    const std::array sges{a.memory.sge(0, 10), a.memory.sge(10, 1500)};
    ibv_wr_start(qp);
    begin(1);
    ibv_wr_send(qp);
    ibv_wr_set_sge_list(qp, sges.size(), sges.data());
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    ibv_wc wc{};
    ASSERT_TRUE(b.completes(2, IBV_WC_SUCCESS, &wc));
    EXPECT_EQ(wc.byte_len, 1510U);
    EXPECT_TRUE(b.holds(0, 1510, 1));
}

} // namespace
} // namespace dca::test
