// SPDX-License-Identifier: GPL-2.0
// Fails each kernel allocation of an action in turn. Needs the checking kernel's fault injection.
#include <fcntl.h>
#include <sys/mman.h>

#include <set>

#include "support/advice.h"
#include "support/reports.h"
#include "support/rings.h"

namespace dca::test {
namespace {

class FailedAllocations : public VerbsTest {
public:
    // Runs `action` with the calling thread's first allocation failing, then its second, and so on
    // until it makes no more. It may throw a std::system_error; `verify` runs after each turn.
    static void sweep(const std::function<void()> &action, const std::function<void()> &verify)
    {
        const Descriptor control(open("/proc/thread-self/fail-nth", O_RDWR), "fail-nth");
        const auto arm = [&](const std::string &nth) {
            ASSERT_GT(pwrite(control.get(), nth.data(), nth.size(), 0), 0);
        };
        for (int nth = 1; !HasFailure(); ++nth) {
            SCOPED_TRACE(nth);
            char left = 0;
            arm(std::to_string(nth));
            const int error = error_of(action);
            ASSERT_EQ(pread(control.get(), &left, 1, 0), 1);
            arm("0");
            verify();
            if (left != '0') {
                EXPECT_EQ(error, 0);
                EXPECT_GT(nth, 1) << "nothing was allocated";
                return;
            }
        }
    }

    // The object is destroyed with no fault armed.
    void sweep_creation(const std::function<std::shared_ptr<void>()> &create) const
    {
        const Figures before = reports.in_use();
        std::shared_ptr<void> object;
        sweep([&] { object = create(); },
              [&] {
                  object.reset();
                  EXPECT_EQ(reports.settle_at(before), before);
              });
    }

    void detach(const Endpoint &end) const
    {
        const Setting now = parameter("dca_idle_ms", kDetachAtOnce);
        ASSERT_TRUE(reports.detaches(end.qpn()));
    }

    Reports reports{requester.name};
    ibv_context *context = requester.context.get();
    ibv_pd *pd = requester.pd.get();
    Setting idle = parameter("dca_idle_ms", kNeverDetach);
    Setting minimum = parameter("dca_min_size", 0);
    std::array<Setting, 5> injection{{{"/sys/kernel/debug/failslab/ignore-gfp-wait", "N"},
                                      {"/sys/kernel/debug/failslab/verbose", "0"},
                                      {"/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait", "N"},
                                      {"/sys/kernel/debug/fail_page_alloc/min-order", "0"},
                                      {"/sys/kernel/debug/fail_page_alloc/verbose", "0"}}};
};

TEST_F(FailedAllocations, OpeningAContextWithANewPool)
{
    Child process([&] {
        sweep_creation([&] {
            return verbs::Context(verbs::checked(ibv_open_device(context->device), "open"));
        });
    });
    EXPECT_EQ(process.wait(), 0);
}

TEST_F(FailedAllocations, CreatingEachObject)
{
    const verbs::Cq cq = verbs::create_cq(context, 4);
    const ibv_ah_attr path = verbs::path_between(requester.address, responder.address);
    sweep_creation([&] { return verbs::alloc_pd(context); });
    sweep_creation([&] { return verbs::create_cq(context, 100); });
    sweep_creation([&] { return verbs::create_srq(pd, 100); });
    sweep_creation([&] { return verbs::create_ah(pd, path); });
    sweep_creation([&] { return std::make_shared<verbs::Region>(pd, 2 * kPage); });
    sweep_creation(
        [&] { return std::make_shared<verbs::Region>(pd, 2 * kPage, IBV_ACCESS_ON_DEMAND); });
    sweep_creation([&] { return verbs::create_qp(pd, {.send_cq = cq.get()}); });
    sweep_creation([&] {
        return std::shared_ptr<ibv_mw>(verbs::checked(ibv_alloc_mw(pd, IBV_MW_TYPE_2), "alloc_mw"),
                                       ibv_dealloc_mw);
    });
}

TEST_F(FailedAllocations, ConnectingAQp)
{
    Pair ends = pair();
    const auto reset = [&] {
        ends.a.move_to(IBV_QPS_RESET);
        ends.b.move_to(IBV_QPS_RESET);
    };
    reset();
    sweep([&] { connect(ends.a, ends.b); }, reset);
    connect(ends.a, ends.b);
    EXPECT_TRUE(delivers(ends.a, ends.b));
}

TEST_F(FailedAllocations, JoiningAGroup)
{
    const Endpoint end(requester, {.type = IBV_QPT_UD});
    const ibv_gid group{.raw = {0xff, 0x0e, 1}};
    sweep_creation([&] {
        verbs::check(ibv_attach_mcast(end.qp.get(), &group, 0), "attach");
        return std::shared_ptr<ibv_qp>(end.qp.get(),
                                       [&](ibv_qp *qp) { ibv_detach_mcast(qp, &group, 0); });
    });
}

// Sent as bare commands: the provider cannot survive a failure of the mmap that follows.
TEST_F(FailedAllocations, ResizingACqAndAnSrq)
{
    const Figures before = reports.in_use();
    {
        const verbs::Srq srq = verbs::create_srq(pd, 100);
        const Endpoint end(requester, {.srq = srq.get()});
        end.receive(1);
        std::array<uint64_t, 4> reply{};
        const auto address = reinterpret_cast<uintptr_t>(reply.data());
        sweep(
            [&] {
                const ib_uverbs_resize_cq resize{address, end.cq->handle, 200};
                verbs::check(command(requester, IB_USER_VERBS_CMD_RESIZE_CQ, resize, sizeof(reply)),
                             "resize");
            },
            [] {});
        mminfo offer{};
        sweep([&] { verbs::check(resize_srq(requester, srq.get(), 300, offer), "resize"); }, [] {});
    }
    EXPECT_EQ(reports.settle_at(before), before);
}

// A store cannot fail: the fault is tried again. Nor may a request, once it is posted.
TEST_F(FailedAllocations, AttachingAndSending)
{
    const Pair ends = pair();
    uint64_t id = 0;
    sweep(
        [&] {
            ends.b.receive(++id);
            // A doorbell that the core could not deliver leaves its request for the next.
            if (error_of([&] { ends.a.post({.id = id, .length = 3000}); }) != 0) {
                ends.a.post({.opcode = IBV_WR_RDMA_WRITE, .length = 0, .flags = 0});
            }
        },
        [&] {
            EXPECT_TRUE(ends.a.completes(id));
            EXPECT_TRUE(ends.b.completes(id));
            detach(ends.a);
            detach(ends.b);
        });
}

TEST_F(FailedAllocations, StallingForAPage)
{
    const Pair ends = pair({.on_demand = true});
    uint64_t id = 0;
    sweep(
        [&] {
            ++id;
            if (error_of([&] { ends.a.post({.opcode = IBV_WR_RDMA_READ, .id = id}); }) != 0) {
                ends.a.post({.opcode = IBV_WR_RDMA_WRITE, .length = 0, .flags = 0});
            }
        },
        [&] {
            EXPECT_TRUE(ends.a.completes(id));
            EXPECT_TRUE(same_bytes(ends.a.bytes(0, 64), ends.b.bytes(0, 64)));
            ASSERT_EQ(madvise(ends.a.bytes(0, kPage).data(), kPage, MADV_DONTNEED), 0);
            ASSERT_EQ(madvise(ends.b.bytes(0, kPage).data(), kPage, MADV_DONTNEED), 0);
            ends.b.fill(0, 64, id);
        });
}

// Advice does in the calling thread what a worker does for a fault.
TEST_F(FailedAllocations, EnteringPages)
{
    constexpr uint32_t kLength = 70 * kPage;
    const Pair ends = pair({.memory = kLength, .on_demand = true});
    uint64_t round = 0;
    ends.a.fill(0, kLength, round);
    sweep(
        [&] {
            const ibv_sge all = ends.a.memory.sge(0, kLength);
            verbs::check(advise(requester, IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE, all),
                         "advise");
        },
        [&] {
            EXPECT_TRUE(ends.a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = kLength}));
            EXPECT_TRUE(ends.b.holds(0, kLength, round));
            ASSERT_EQ(madvise(ends.a.bytes(0, kLength).data(), kLength, MADV_DONTNEED), 0);
            ends.a.fill(0, kLength, ++round);
        });
}

// Every page allocation that cannot sleep fails, in any task, while many CQs each need one.
TEST_F(FailedAllocations, CompletingWithNoPageToBeHad)
{
    verbs::Connection patient = kLink;
    patient.timeout = 18;
    std::vector<Pair> pairs;
    for (uint64_t id = 0; id < 24; ++id) {
        pairs.push_back(pair({}, patient));
        pairs.back().b.receive(id);
        pairs.back().b.receive(id + 100);
        pairs.back().a.receive(id + 200);
        pairs.back().a.fill(0, 64, id);
    }
    // With no page attached, and soon none free.
    const Setting cap = parameter("dca_max_size", 16 * kPage);
    {
        const Setting now = parameter("dca_idle_ms", kDetachAtOnce);
        ASSERT_TRUE(eventually([&] { return reports.mstats().at("Total") == 0; }));
    }
    const uint64_t refused = reports.stats().at("CQMEM").fail;
    {
        const std::string knobs = "/sys/kernel/debug/fail_page_alloc/";
        const Setting atomic_only(knobs + "ignore-gfp-wait", "Y");
        const Setting endless(knobs + "times", "-1");
        const Setting always(knobs + "probability", "100");
        for (uint64_t id = 0; id < pairs.size(); ++id) {
            pairs[id].a.post({.id = id});
            pairs[id].a.post({.id = id + 100});
        }
        pairs.back().a.move_to(IBV_QPS_ERR);
        sleep_for(kMoment);
    }
    EXPECT_GT(reports.stats().at("CQMEM").fail, refused);
    for (uint64_t id = 0; id + 1 < pairs.size(); ++id) {
        for (const Endpoint *end : {&pairs[id].a, &pairs[id].b}) {
            EXPECT_TRUE(end->completes(id));
            EXPECT_TRUE(end->completes(id + 100));
        }
        EXPECT_TRUE(pairs[id].b.holds(0, 64, id));
    }
    std::set<uint64_t> flushed;
    for (int i = 0; i < 3; ++i) {
        flushed.insert(pairs.back().a.next().wr_id);
    }
    EXPECT_EQ(flushed, (std::set<uint64_t>{23, 123, 223}));
}

// At the cap, the faulting thread itself packs idle pages.
TEST_F(FailedAllocations, Packing)
{
    const Setting cap = parameter("dca_max_size", 16 * kPage);
    const ExposedPair ends(requester, responder);
    const std::span<uint8_t> ring = ends.sends.bytes;
    Bytes expected = ends.sends.copy();
    uint8_t mark = 0;
    sweep(
        [&] {
            ++mark;
            for (size_t page = kPage; page < ring.size(); page += kPage) {
                ring[page + mark] = expected[page + mark] = mark;
            }
            ends.a.receive(mark);
        },
        [&] {
            EXPECT_TRUE(same_bytes(ring, expected));
            EXPECT_TRUE(ends.b.performs({}));
            EXPECT_TRUE(ends.a.completes(mark));
            sleep_for(kMoment);
        });
}

} // namespace
} // namespace dca::test
