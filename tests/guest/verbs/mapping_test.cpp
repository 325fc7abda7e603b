// SPDX-License-Identifier: GPL-2.0
// Ring mappings that are forked, split, moved, misused, or kept after their QP.
#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>

#include "support/reports.h"
#include "support/rings.h"

namespace dca::test {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

class Mapping {
public:
    Mapping(void *address, size_t size) : ring{{static_cast<uint8_t *>(address), size}}
    {
        verbs::check(address == MAP_FAILED ? errno : 0, "cannot map");
    }
    Mapping(const Mapping &) = delete;
    Mapping &operator=(const Mapping &) = delete;
    ~Mapping() { munmap(ring.bytes.data(), ring.bytes.size()); }

    Ring ring;
};

class Mappings : public VerbsTest {
public:
    void use_every_slot() const
    {
        for (uint64_t id = 0; id < 260; ++id) {
            ASSERT_TRUE(delivers(ends.a, ends.b, id));
        }
        ASSERT_TRUE(reports.detaches(ends.a.qpn()));
    }

    // Moves the send ring's mapping to an address that the provider knows nothing of.
    [[nodiscard]] Mapping move_away() const
    {
        void *place = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        return {mremap(start, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place), size};
    }

    Reports reports{requester.name};
    Setting idle = parameter("dca_idle_ms", kDetachAtOnce);
    ExposedPair ends{requester, responder};
    uint8_t *start = ends.sends.bytes.data();
    size_t size = ends.sends.bytes.size();
};

TEST_F(Mappings, AreSharedWithAForkedChild)
{
    ends.a.receive(1);
    Child child([&] {
        EXPECT_EQ(ends.receives.header().producer_index, 1U);
        Child::pause();
        ends.a.receive(2);
    });
    child.await_pause();
    ASSERT_TRUE(reports.detaches(ends.a.qpn()));
    child.resume();
    ASSERT_EQ(child.wait(), 0);
    ASSERT_TRUE(reports.detaches(ends.a.qpn()));
    for (uint64_t id = 1; id <= 2; ++id) {
        ASSERT_TRUE(ends.b.performs({}));
        ASSERT_TRUE(ends.a.completes(id));
    }
}

TEST_F(Mappings, WorkInPieces)
{
    ASSERT_EQ(madvise(start + 3 * kPage, 2 * kPage, MADV_DONTFORK), 0);
    ASSERT_EQ(mprotect(start + 9 * kPage, kPage, kReadWrite | PROT_EXEC), 0);
    use_every_slot();
    ASSERT_EQ(munmap(start + 6 * kPage, 2 * kPage), 0);
    EXPECT_TRUE(delivers(ends.a, ends.b));
}

TEST_F(Mappings, WorkAfterAMove)
{
    ends.sends.slot(100).front() = 0x5a;
    {
        const Mapping moved = move_away();
        ASSERT_TRUE(reports.detaches(ends.a.qpn()));
        EXPECT_EQ(std::exchange(moved.ring.slot(100).front(), 0), 0x5a);
        ASSERT_EQ(mremap(moved.ring.bytes.data(), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start),
                  start);
    }
    use_every_slot();
}

TEST_F(Mappings, CannotGrow)
{
    EXPECT_EQ(mremap(start, size, 2 * size, MREMAP_MAYMOVE), MAP_FAILED);
}

// Pinned, a page would stay with this process after the pool had lent it to another ring.
TEST_F(Mappings, CannotBePinned)
{
    EXPECT_EQ(
        verbs::Mr(ibv_reg_mr(requester.pd.get(), start, kPage, unsigned{IBV_ACCESS_LOCAL_WRITE})),
        nullptr);
}

TEST_F(Mappings, OutliveTheirQp)
{
    const Mapping kept = move_away();
    const uint32_t mask = kept.ring.header().index_mask;
    ends.a.qp.reset();
    const auto [a, b] = pair();
    EXPECT_EQ(kept.ring.header().index_mask, mask);
    std::ranges::fill(kept.ring.bytes, 0xff);
    EXPECT_TRUE(delivers(a, b));
}

TEST_F(Mappings, OutliveTheirContext)
{
    ASSERT_TRUE(reports.cqs_detach());
    const Figures before = reports.in_use();
    Child child([&] {
        std::optional<Node> node(requester_name());
        std::optional<ExposedPair> own(std::in_place, *node, *node);
        start = own->sends.bytes.data();
        const Mapping kept = move_away();
        own.reset();
        node.reset();
        Child::pause();
        std::ranges::fill(kept.ring.bytes, 0xff);
    });
    child.await_pause();
    EXPECT_FALSE(exists(reports.path("dca/" + std::to_string(child.pid()))));
    child.resume();
    EXPECT_EQ(child.wait(), 0);
    EXPECT_EQ(reports.settle_at(before), before);
}

// The kernel's copy into the ring faults while debugfs is being read.
TEST_F(Mappings, CanTakeAReadOfDebugfs)
{
    const std::span<uint8_t> slots = ends.sends.slots();
    const std::string mine = "dca/" + std::to_string(getpid());
    for (const std::string &file : {mine + "/mstats", mine + "/qp", std::string("dca/qp")}) {
        ASSERT_TRUE(reports.detaches(ends.a.qpn()));
        const Descriptor source(open(reports.path(file).c_str(), O_RDONLY), "open");
        EXPECT_GT(read(source.get(), slots.data(), slots.size()), 0);
        std::ranges::fill(slots, 0);
    }
}

// A QP made behind the provider's back, so that its rings are still to be mapped.
class MappingRequests : public VerbsTest {
public:
    MappingRequests()
    {
        ib_uverbs_create_qp create{};
        create.response = reinterpret_cast<uintptr_t>(&reply);
        create.pd_handle = requester.pd->handle;
        create.send_cq_handle = create.recv_cq_handle = model.cq->handle;
        create.max_send_wr = create.max_recv_wr = 100;
        create.qp_type = IBV_QPT_RC;
        verbs::check(command(requester, IB_USER_VERBS_CMD_CREATE_QP, create, sizeof(reply)),
                     "cannot create a QP");
    }

    void TearDown() override { destroy(); }

    void destroy()
    {
        ib_uverbs_destroy_qp_resp done{};
        const ib_uverbs_destroy_qp request{reinterpret_cast<uintptr_t>(&done),
                                           reply.core.qp_handle};
        if (!std::exchange(destroyed, true)) {
            EXPECT_EQ(command(requester, IB_USER_VERBS_CMD_DESTROY_QP, request, sizeof(done)), 0);
        }
    }

    static int map(const Node &node, const mminfo &info, int flags = MAP_SHARED)
    {
        return error_of([&] {
            const Mapping mapping(mmap(nullptr, info.size, kReadWrite, flags, node.context->cmd_fd,
                                       static_cast<off_t>(info.offset)),
                                  info.size);
        });
    }

    Endpoint model{requester};
    struct {
        ib_uverbs_create_qp_resp core;
        rxe_create_qp_resp rings;
    } reply{};
    mminfo &ring = reply.rings.sq_mi;
    bool destroyed = false;
};

TEST_F(MappingRequests, PrivateOnesAreRefused)
{
    EXPECT_EQ(map(requester, ring, MAP_PRIVATE), EINVAL);
    EXPECT_EQ(map(requester, ring), 0);
}

TEST_F(MappingRequests, MustNameARingAndFitIt)
{
    EXPECT_EQ(map(requester, {ring.offset, ring.size + uint32_t{kPage}}), EINVAL);
    EXPECT_EQ(map(requester, {ring.offset + (uint64_t{1} << 40U), ring.size}), EINVAL);
    EXPECT_EQ(map(requester, ring), 0);
}

TEST_F(MappingRequests, CannotReachAnotherContextsRing)
{
    EXPECT_EQ(map(Node(requester.name), ring), EINVAL);
}

// The reply names the new ring before the kernel has moved the receives into it.
TEST_F(MappingRequests, ThatRaceWithAnSrqResizeHarmNothing)
{
    const Reports reports(requester.name);
    {
        const Setting now = parameter("dca_idle_ms", kDetachAtOnce);
        ASSERT_TRUE(reports.cqs_detach());
    }
    const Figures before = reports.in_use();
    for (int round = 0; round < 10; ++round) {
        const verbs::Srq srq = verbs::create_srq(requester.pd.get(), 1000, 32);
        ibv_recv_wr wr{.wr_id = 1};
        ibv_recv_wr *refused = nullptr;
        while (ibv_post_srq_recv(srq.get(), &wr, &refused) == 0) {
        }
        mminfo offer{};
        const Background thief([&] {
            const uint32_t size = std::atomic_ref(offer.size);
            void *pages = mmap(nullptr, size, kReadWrite, MAP_SHARED, requester.context->cmd_fd,
                               static_cast<off_t>(std::atomic_ref(offer.offset)));
            if (pages != MAP_FAILED) {
                const Mapping mapping(pages, size);
                for (uint32_t index = 0; index < 100'000; ++index) {
                    std::atomic_ref(mapping.ring.header().producer_index) = index * 997;
                }
            }
        });
        ASSERT_TRUE(thief.advances());
        // Scribbled on, the ring may seem full.
        const int error = resize_srq(requester, srq.get(), 8000, offer);
        EXPECT_TRUE(error == 0 || error == ENOMEM || error == EINVAL) << error;
    }
    EXPECT_EQ(reports.settle_at(before), before);
}

TEST_F(MappingRequests, CannotReachADestroyedRing)
{
    destroy();
    EXPECT_EQ(map(requester, ring), EINVAL);
}

} // namespace
} // namespace dca::test
