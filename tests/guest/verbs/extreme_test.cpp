// SPDX-License-Identifier: GPL-2.0
// The limits that take seconds, or hundreds of megabytes, to reach.
#include <sys/mman.h>

#include "support/fixture.h"

namespace dca::test {
namespace {

using Extremes = VerbsTest;

TEST_F(Extremes, TheDeepestRingsHoldThatManyRequests)
{
    const auto depth =
        static_cast<uint32_t>(verbs::query_device(requester.context.get()).max_qp_wr);
    ASSERT_EQ(depth, 1U << 20U);
    const auto [a, b] = pair({.depth = depth, .cq_entries = static_cast<int>(depth) - 1});
    std::vector<ibv_send_wr> sends(depth);
    for (uint32_t i = 0; i < depth; ++i) {
        sends[i] = {
            .wr_id = i, .next = i + 1 < depth ? &sends[i + 1] : nullptr, .opcode = IBV_WR_SEND};
        ibv_recv_wr receive{.wr_id = i};
        ibv_recv_wr *refused = nullptr;
        ASSERT_EQ(ibv_post_recv(b.qp.get(), &receive, &refused), 0);
    }
    sends.back().send_flags = IBV_SEND_SIGNALED;
    a.move_to(IBV_QPS_SQD);
    a.post(sends.front());
    a.move_to(IBV_QPS_RTS);
    ibv_wc wc{};
    for (uint32_t i = 0; i < depth; ++i) {
        ASSERT_EQ((ibv_poll_cq(b.cq.get(), 1, &wc) == 1 ? wc : b.next()).wr_id, i);
    }
    EXPECT_TRUE(a.completes(depth - 1));
}

// At the smallest MTU such a message takes half of all PSNs.
class LongestMessage : public VerbsTest {
public:
    static constexpr uint32_t kPart = 1U << 26U;
    static constexpr uint32_t kParts = 32;

    LongestMessage() { connect(a, b, link()); }

    static verbs::Connection link()
    {
        verbs::Connection link = kLink;
        link.mtu = IBV_MTU_256;
        return link;
    }

    static std::vector<ibv_sge> repeated(const Endpoint &end)
    {
        return {kParts, end.memory.sge(0, kPart)};
    }

    // Checks that the request completes whole, and in its place between two others.
    void perform_between_others(ibv_wr_opcode opcode) const
    {
        a.move_to(IBV_QPS_SQD);
        a.post({.opcode = IBV_WR_RDMA_WRITE, .id = 1, .length = 0});
        a.post({.opcode = opcode, .id = 2, .sges = repeated(a)});
        a.post({.opcode = IBV_WR_RDMA_WRITE, .id = 3, .length = 0});
        a.move_to(IBV_QPS_RTS);
        ibv_wc wc{};
        EXPECT_TRUE(a.completes(1));
        EXPECT_TRUE(a.completes(2, IBV_WC_SUCCESS, &wc));
        EXPECT_EQ(wc.byte_len, 1U << 31U);
        EXPECT_TRUE(a.completes(3));
    }

    Endpoint a{requester, {.max_sge = kParts, .memory = kPart}};
    Endpoint b{responder, {.max_sge = kParts, .memory = kPart}};
};

TEST_F(LongestMessage, CanBeSent)
{
    a.fill(kPart - kPage, kPage, 1);
    b.receive(1, repeated(b));
    perform_between_others(IBV_WR_SEND);
    ibv_wc wc{};
    ASSERT_TRUE(b.completes(1, IBV_WC_SUCCESS, &wc));
    EXPECT_EQ(wc.byte_len, 1U << 31U);
    EXPECT_TRUE(b.holds(kPart - kPage, kPage, 1));
}

// The source is one part, mapped again and again.
TEST_F(LongestMessage, CanBeRead)
{
    constexpr size_t kSize = size_t{kPart} * kParts;
    const Descriptor file(memfd_create("source", 0), "memfd_create");
    ASSERT_EQ(ftruncate(file.get(), kPart), 0);
    ASSERT_EQ(pwrite(file.get(), pattern(kPage, 2).data(), kPage, kPart - kPage), kPage);
    const std::shared_ptr<void> source(
        mmap(nullptr, kSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        [](void *pages) { munmap(pages, kSize); });
    for (size_t at = 0; at < kSize; at += kPart) {
        ASSERT_NE(mmap(static_cast<char *>(source.get()) + at, kPart, PROT_READ,
                       MAP_SHARED | MAP_FIXED, file.get(), 0),
                  MAP_FAILED);
    }
    const unsigned access = IBV_ACCESS_REMOTE_READ;
    const verbs::Mr mr(
        verbs::checked(ibv_reg_mr(responder.pd.get(), source.get(), kSize, access), "no MR"));
    a.target.address = reinterpret_cast<uintptr_t>(source.get());
    a.target.rkey = mr->rkey;
    perform_between_others(IBV_WR_RDMA_READ);
    EXPECT_TRUE(a.holds(kPart - kPage, kPage, 2));
}

} // namespace
} // namespace dca::test
