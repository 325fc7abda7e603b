// SPDX-License-Identifier: GPL-2.0
// An unprivileged user can spoil only their own QPs, and is held by the usual limits.
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <list>
#include <random>

#include "support/reports.h"
#include "support/rings.h"

namespace dca::test {
namespace {

void become_nobody()
{
    constexpr uid_t kNobody = 65534;
    verbs::check(setresgid(kNobody, kNobody, kNobody), "setresgid");
    verbs::check(setresuid(kNobody, kNobody, kNobody), "setresuid");
    // Gives /proc/self back to the process.
    verbs::check(prctl(PR_SET_DUMPABLE, 1), "prctl");
}

using Slots = VerbsTest;

// The kernel's own opcodes, from 0x20, carry pointers.
TEST_F(Slots, MayHoldOnlyTheOpcodesOfUsers)
{
    for (const uint32_t opcode : {0x20U, 0x21U, 0xf0U, 17U, UINT32_MAX}) {
        const ExposedPair ends(requester, responder);
        auto &request = *reinterpret_cast<rxe_send_wqe *>(ends.sends.slot(0).data());
        request.wr.opcode = opcode;
        request.wr.wr.rdma.remote_addr = 0xffff888000000000;
        ends.sends.header().producer_index = 1;
        ASSERT_EQ(ends.doorbell(), 0);
        EXPECT_TRUE(ends.a.completes(0, IBV_WC_LOC_QP_OP_ERR)) << opcode;
    }
}

TEST_F(Slots, MayNotClaimMoreThanTheyHold)
{
    for (const bool is_inline : {false, true}) {
        const ExposedPair ends(requester, responder);
        ends.b.receive(1);
        auto &request = *reinterpret_cast<rxe_send_wqe *>(ends.sends.slot(0).data());
        request.wr.opcode = IBV_WR_SEND;
        request.wr.send_flags = is_inline ? IBV_SEND_INLINE : 0;
        request.dma.num_sge = is_inline ? 1 : 1000;
        request.dma.length = 1000;
        ends.sends.header().producer_index = 1;
        ASSERT_EQ(ends.doorbell(), 0);
        EXPECT_NE(ends.a.next().status, IBV_WC_SUCCESS);
        EXPECT_TRUE(ends.b.stays_quiet());
    }
}

TEST_F(Slots, OfReceivesMayNotEither)
{
    const ExposedPair ends(requester, responder);
    ends.a.receive(1);
    reinterpret_cast<rxe_recv_wqe *>(ends.receives.slot(0).data())->dma.num_sge = UINT32_MAX;
    EXPECT_TRUE(ends.b.performs({}, IBV_WC_REM_OP_ERR));
    EXPECT_NE(ends.a.next().status, IBV_WC_SUCCESS);
}

// The kernel copies each request that it takes, and a bind uses no sequence number.
TEST_F(Slots, AreTakenOnlyAWindowAtATime)
{
    const auto [a, b] = pair({.depth = 400}, {.timeout = 0});
    const verbs::Handle<ibv_mw, ibv_dealloc_mw> window(
        verbs::checked(ibv_alloc_mw(requester.pd.get(), IBV_MW_TYPE_1), "cannot allocate an MW"));
    b.move_to(IBV_QPS_ERR);
    a.post(Request{});
    ibv_mw_bind bind{.bind_info = {a.memory.mr(), a.memory.address(), 0, 0}};
    for (int i = 0; i < 300; ++i) {
        ASSERT_EQ(ibv_bind_mw(a.qp.get(), window.get(), &bind), 0);
    }
    const Row counters = Reports(requester.name).qp_row("qp_counters", a.qpn());
    EXPECT_LE(std::stoull(counters.at("send_wrs")), 128U);
    EXPECT_EQ(a.state(), IBV_QPS_RTS);
}

// Writes nonsense into its own rings while their QP works.
class Scribbler {
public:
    Scribbler(const Node &node, uint64_t seed)
        : random_(seed), ends_(node, node, {.timeout = 8, .rnr_retry = 1})
    {
    }

    void run()
    {
        for (uint64_t id = 0; id < 40; ++id) {
            ends_.a.receive(id);
        }
        // Valid requests wait in the ring, so that most of the damage lands on real ones.
        ends_.a.move_to(IBV_QPS_SQD);
        for (uint64_t id = 0; id < 40; ++id) {
            ends_.b.receive(id);
            ends_.a.post({.opcode = static_cast<ibv_wr_opcode>(id % 7), .id = id, .length = 8});
        }
        scribble(8);
        error_of([&] { ends_.a.move_to(IBV_QPS_RTS); });
        for (int round = 0; round < 30; ++round) {
            scribble(4);
            (void)ends_.doorbell();
            ends_.b.post(Request{});
        }
    }

    // Our own words have their top bits all set only by a chance that these seeds do not take.
    void expect_nothing_foreign(const Bytes &secret) const
    {
        for (const std::span<uint8_t> memory : {ends_.a.memory.bytes(), ends_.b.memory.bytes(),
                                                ends_.sends.bytes, ends_.completions.bytes}) {
            EXPECT_EQ(memmem(memory.data(), memory.size(), secret.data(), secret.size()), nullptr);
            const std::span words(reinterpret_cast<uint64_t *>(memory.data()), memory.size() / 8);
            EXPECT_TRUE(std::ranges::none_of(words, is_kernel_address));
        }
    }

private:
    static bool is_kernel_address(uint64_t word)
    {
        return word >> 47U == 0x1ffff && word >> 32U != UINT32_MAX;
    }

    void scribble(int words)
    {
        const std::array rings{ends_.sends, ends_.sends, ends_.receives, ends_.completions};
        const std::array<uint32_t, 6> values{0,          1,          33,
                                             0x7fffffff, UINT32_MAX, ends_.a.memory.lkey()};
        while (words-- > 0) {
            const Ring &ring = rings.at(random_() % rings.size());
            rxe_queue_buf &header = ring.header();
            const std::array fields{&header.producer_index, &header.consumer_index,
                                    &header.index_mask, &header.log2_elem_size};
            auto *slots = reinterpret_cast<uint32_t *>(ring.slots().data());
            uint32_t *word = random_() % 16 == 0 ? fields.at(random_() % fields.size())
                                                 : &slots[random_() % 2560];
            *word = random_() % 2 == 0 ? values.at(random_() % values.size()) : random_() % 300;
        }
    }

    std::mt19937 random_;
    ExposedPair ends_;
};

using Scribbling = VerbsTest;

TEST_F(Scribbling, OverOnesOwnRingsHarmsNobodyElse)
{
    const Setting idle = parameter("dca_idle_ms", kDetachAtOnce);
    const Reports reports(requester.name);
    const Figures before = reports.in_use();
    const uint64_t first_seed = std::stoull(environment("DCA_TEST_SEED", "1"));
    constexpr uint64_t kSecret = 77;
    {
        Child user([&] {
            Child::pause();
            become_nobody();
            const Node node(requester_name());
            for (uint64_t seed = first_seed; seed < first_seed + 25; ++seed) {
                SCOPED_TRACE(seed);
                Scribbler scribbler(node, seed);
                scribbler.run();
                scribbler.expect_nothing_foreign(pattern(16, kSecret));
            }
        });
        user.await_pause();
        const Pair ends = pair();
        const Background traffic([&] { ASSERT_TRUE(delivers(ends.a, ends.b, kSecret)); });
        user.resume();
        EXPECT_EQ(user.wait(), 0);
        EXPECT_TRUE(traffic.advances());
    }
    EXPECT_EQ(reports.settle_at(before), before);
}

class Confinement : public VerbsTest {
public:
    void SetUp() override
    {
        write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory +rdma");
        create_directory(group);
    }

    void TearDown() override
    {
        EXPECT_EQ(reports.settle_at(before), before);
        // The kernel's rdma controller corrupts a list if a cgroup goes with a limit still set.
        write_file(group / "rdma.max", requester.name + " hca_handle=max hca_object=max");
        remove(group);
    }

    // Runs `body` as nobody, in the cgroup.
    [[nodiscard]] Child confined(const std::function<void(const Node &)> &body) const
    {
        return Child([&] {
            write_file(group / "cgroup.procs", "0");
            become_nobody();
            body(Node(requester_name()));
        });
    }

    [[nodiscard]] uint64_t charged() const
    {
        return std::stoull(read_file(group / "memory.current"));
    }

    Reports reports{requester.name};
    Figures before = reports.in_use();
    std::filesystem::path group = "/sys/fs/cgroup/verbs-test";
};

TEST_F(Confinement, MemlockLimitsRegistration)
{
    Child user = confined([](const Node &node) {
        const rlimit limit{16 * kPage, 16 * kPage};
        ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
        for (int round = 0; round < 2; ++round) {
            const verbs::Region all(node.pd.get(), 16 * kPage);
            EXPECT_EQ(error_of([&] { const verbs::Region more(node.pd.get(), kPage); }), ENOMEM);
        }
    });
    EXPECT_EQ(user.wait(), 0);
}

TEST_F(Confinement, TheRdmaCgroupLimitsObjects)
{
    write_file(group / "rdma.max", requester.name + " hca_handle=1 hca_object=4");
    Child user = confined([](const Node &node) {
        const Endpoint end(node);
        EXPECT_EQ(error_of([&] { verbs::alloc_pd(node.context.get()); }), EAGAIN);
        EXPECT_NE(error_of([&] { verbs::open_device(node.name); }), 0);
    });
    EXPECT_EQ(user.wait(), 0);
}

TEST_F(Confinement, TheMemoryCgroupPaysForRingsAndRecords)
{
    constexpr uint64_t kMegabyte = 1 << 20U;
    const Setting idle = parameter("dca_idle_ms", kNeverDetach);
    Child user = confined([](const Node &node) {
        std::list<ExposedPair> pairs;
        Child::pause();
        while (pairs.size() < 40) {
            pairs.emplace_back(node, node);
        }
        Child::pause();
        for (const ExposedPair &ends : pairs) {
            for (size_t page = kPage; page < ends.sends.bytes.size(); page += kPage) {
                std::ranges::copy(pattern(kPage / 8, page), &ends.sends.bytes[page]);
            }
        }
        Child::pause();
    });
    const auto step = [&] {
        const uint64_t start = charged();
        user.resume();
        user.await_pause();
        return charged() - start;
    };
    // The kernel charges in batches, so its figure is good to a fraction of a megabyte.
    user.await_pause();
    step();
    const uint64_t for_pages = step();
    EXPECT_GT(for_pages + kMegabyte, reports.mstats(user.pid()).at("Active") * 1024);
    EXPECT_GT(for_pages, kMegabyte);

    const uint64_t attached = charged();
    const Setting fastest = parameter("dca_idle_ms", kDetachAtOnce);
    EXPECT_TRUE(eventually([&] { return charged() + kMegabyte < attached; }));
}

TEST_F(Confinement, TheMemoryCgroupPaysForCompletions)
{
    constexpr uint64_t kCompletions = 32768;
    const Setting idle = parameter("dca_idle_ms", kNeverDetach);
    Child user = confined([](const Node &node) {
        const Pair ends = connected(node, node, {.cq_entries = kCompletions});
        Child::pause();
        for (uint64_t id = 0; id < kCompletions; ++id) {
            ends.a.post({.opcode = IBV_WR_RDMA_WRITE, .id = id, .length = 0});
        }
        Child::pause();
    });
    user.await_pause();
    const uint64_t empty = charged();
    user.resume();
    user.await_pause();
    // They fill 2 MB that the program has never touched.
    EXPECT_GT(charged(), empty + (1U << 20U));
}

// A cgroup that reads files is always full, until somebody who may sleep asks it for more.
TEST_F(Confinement, AFullCgroupLosesNoMessageToAPageFault)
{
    constexpr size_t kReceivers = 8;
    constexpr uint32_t kLength = 1000;
    const std::filesystem::path numbers = testing::TempDir() + "receivers";
    Child user([&] {
        write_file(group / "cgroup.procs", "0");
        const Node node(requester_name());
        std::list<Pair> pairs;
        std::ofstream qpns(numbers);
        while (pairs.size() < kReceivers) {
            pairs.push_back(connected(node, node, {.type = IBV_QPT_UD, .on_demand = true}));
            pairs.back().b.receive(1);
            qpns << pairs.back().b.qpn() << std::endl;
        }
        // Its pool stays in the cgroup, which can then be left no room at all.
        write_file("/sys/fs/cgroup/cgroup.procs", "0");
        Child::pause();
        for (const Pair &ends : pairs) {
            ASSERT_TRUE(ends.b.completes(1));
            EXPECT_TRUE(ends.b.holds(verbs::kGrhBytes, kLength, 1));
        }
    });
    user.await_pause();
    Endpoint sender = connected(requester, requester, {.type = IBV_QPT_UD}).a;
    sender.fill(0, kLength, 1);
    write_file(group / "memory.max", "0");
    for (std::ifstream qpns(numbers); qpns >> sender.target.qpn;) {
        EXPECT_TRUE(sender.performs({.length = kLength}));
    }
    write_file(group / "memory.max", "max");
    user.resume();
    EXPECT_EQ(user.wait(), 0);
}

TEST_F(Confinement, RingsArePackedBeforeAnythingIsKilled)
{
    const Setting idle = parameter("dca_idle_ms", kNeverDetach);
    write_file(group / "memory.max", "12M");
    Child user = confined([](const Node &node) {
        const verbs::Region memory(node.pd.get(), kPage);
        const verbs::Cq cq = verbs::create_cq(node.context.get(), 1);
        std::vector<verbs::Qp> qps;
        // 1,000 QPs whose receives fill 20 MB of pages.
        while (qps.size() < 1000) {
            qps.push_back(
                verbs::create_qp(node.pd.get(), {.send_cq = cq.get(), .recv_depth = 256}));
            verbs::to_init(qps.back().get(), {.local = node.address});
            ibv_sge sge = memory.sge(0, 64);
            ibv_recv_wr wr{.sg_list = &sge, .num_sge = 1};
            for (ibv_recv_wr *refused = nullptr; wr.wr_id < 256; ++wr.wr_id) {
                ASSERT_EQ(ibv_post_recv(qps.back().get(), &wr, &refused), 0);
            }
        }
    });
    EXPECT_EQ(user.wait(), 0);
    const std::string events = read_file(group / "memory.events");
    EXPECT_TRUE(contains(events, "\noom_kill 0\n")) << events;
    EXPECT_FALSE(contains(events, "\nmax 0\n")) << "the limit was never met";
}

TEST_F(Confinement, AProgramThatOutgrowsItsMemoryIsStoppedAlone)
{
    write_file(group / "memory.max", "12M");
    Child user = confined([](const Node &node) {
        std::list<verbs::Srq> hoard;
        std::mt19937_64 random(1);
        // 32 MB of receives that do not pack.
        EXPECT_EQ(error_of([&] {
                      while (hoard.size() < 32) {
                          ibv_srq *srq =
                              hoard.emplace_back(verbs::create_srq(node.pd.get(), 1023, 32)).get();
                          std::array<ibv_sge, 32> sges{};
                          ibv_recv_wr wr{.sg_list = sges.data(), .num_sge = sges.size()};
                          ibv_recv_wr *refused = nullptr;
                          do {
                              std::ranges::generate(sges, [&] {
                                  return std::bit_cast<ibv_sge>(std::array{random(), random()});
                              });
                          } while (ibv_post_srq_recv(srq, &wr, &refused) == 0);
                      }
                  }),
                  ENOMEM);
    });
    const int status = user.wait();
    EXPECT_TRUE(status == 0 || status == 128 + SIGKILL) << status;
    EXPECT_FALSE(contains(read_file(group / "memory.events"), "\nmax 0\n"));
    const auto [a, b] = pair();
    EXPECT_TRUE(delivers(a, b));
}

} // namespace
} // namespace dca::test
