// SPDX-License-Identifier: GPL-2.0
// On-demand MRs follow their process's address space. The suites of ordinary transfers are also
// run on such memory: see DCA_TEST_ON_DEMAND.
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "support/advice.h"
#include "support/answers.h"
#include "support/reports.h"

namespace dca::test {
namespace {

constexpr size_t kMegabyte = size_t{1} << 20U;
constexpr unsigned kAccess = verbs::kFullAccess | IBV_ACCESS_ON_DEMAND;
constexpr Shape kShape{.memory = kMegabyte, .on_demand = true};
constexpr Request kWrite{.opcode = IBV_WR_RDMA_WRITE};
constexpr Request kRead{.opcode = IBV_WR_RDMA_READ};

// Puts new memory under part of an endpoint's MR.
void remap(const Endpoint &end, size_t length, int protection, int kind = MAP_PRIVATE)
{
    void *start = end.bytes(0, length).data();
    ASSERT_EQ(mmap(start, length, protection, kind | MAP_ANONYMOUS | MAP_FIXED, -1, 0), start);
}

uint64_t status_kb(const std::string &name)
{
    const std::string status = read_file("/proc/self/status");
    return std::stoull(status.substr(status.find(name + ':') + name.size() + 1));
}

class Paging : public VerbsTest {
public:
    // Verifies every operation, again and again, until so many pages have been taken away.
    void transfer_until_invalidated(uint64_t pages) const
    {
        constexpr uint32_t kLength = 40 * kPage;
        uint64_t round = 0;
        for (; round < 25 || invalidations.rise() < pages; ++round) {
            a.fill(kPage, kLength, round);
            b.receive(round, 2 * kLength, kLength);
            a.post({.opcode = IBV_WR_RDMA_WRITE,
                    .id = 1,
                    .offset = kPage,
                    .length = kLength,
                    .remote_offset = kPage});
            a.post({.opcode = IBV_WR_RDMA_READ,
                    .id = 2,
                    .offset = 2 * kLength,
                    .length = kLength,
                    .remote_offset = kPage});
            a.post({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .id = 3, .length = 8, .compare_add = 1});
            a.post({.id = 4, .offset = kPage, .length = kLength});
            ASSERT_TRUE(a.completes_all(1, 4));
            ASSERT_TRUE(b.completes(round));
            ASSERT_TRUE(a.holds(2 * kLength, kLength, round));
            ASSERT_TRUE(b.holds(2 * kLength, kLength, round));
            ASSERT_EQ(a.word(), round);
        }
        EXPECT_EQ(b.word(), round);
    }

    Pair ends = pair(kShape);
    Endpoint &a = ends.a;
    Endpoint &b = ends.b;
    Counter faults{responder.name, "odp_faults"};
    Counter invalidations{responder.name, "odp_invalidations"};
};

TEST_F(Paging, PinsNothingAndBringsInOnlyWhatIsUsed)
{
    constexpr size_t kSize = size_t{8} << 30U;
    auto *memory = static_cast<uint8_t *>(mmap(nullptr, kSize, PROT_READ | PROT_WRITE,
                                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    ASSERT_NE(memory, MAP_FAILED);
    a.fill(0, kMegabyte, 1);
    const Counter pages(responder.name, "odp_pages");
    const uint64_t resident = status_kb("RssAnon");
    const verbs::Mr mr(
        verbs::checked(ibv_reg_mr(responder.pd.get(), memory, kSize, kAccess), "MR"));
    uint8_t *used = memory + kSize - 5 * kMegabyte;
    a.target.address = reinterpret_cast<uintptr_t>(used);
    a.target.rkey = mr->rkey;

    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = kMegabyte}));
    EXPECT_LT(status_kb("RssAnon"), resident + 5000);
    EXPECT_GE(pages.rise(), kMegabyte / kPage);
    EXPECT_EQ(status_kb("VmPin"), 0U);
    EXPECT_EQ(Reports(responder.name).mstats().at("Pinned"), 0U);
    EXPECT_TRUE(same_bytes({used, kMegabyte}, a.bytes(0, kMegabyte)));
    munmap(memory, kSize);
}

TEST_F(Paging, CanCoverAWholeProcess)
{
    const auto implicit = [](const Node &node) {
        return verbs::Mr(
            verbs::checked(ibv_reg_mr(node.pd.get(), nullptr, SIZE_MAX, kAccess), "MR"));
    };
    const verbs::Mr ours = implicit(requester);
    const verbs::Mr theirs = implicit(responder);
    const Bytes heap = pattern(3 * kPage, 1);
    std::array<uint8_t, 3 * kPage> stack{};
    a.target.address = reinterpret_cast<uintptr_t>(stack.data());
    a.target.rkey = theirs->rkey;
    const ibv_sge source{reinterpret_cast<uintptr_t>(heap.data()), 3 * kPage, ours->lkey};

    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .sges = {source}}));
    EXPECT_TRUE(same_bytes(stack, heap));
    a.target.address = UINT64_MAX - kPage;
    EXPECT_TRUE(a.performs(kRead, IBV_WC_REM_ACCESS_ERR));
}

TEST_F(Paging, FollowsTheAddressSpace)
{
    for (uint64_t round = 1; round <= 3; ++round) {
        remap(a, kPage, PROT_READ | PROT_WRITE);
        remap(b, kPage, PROT_READ | PROT_WRITE);
        a.fill(0, 64, round);
        ASSERT_TRUE(a.performs(kWrite));
        EXPECT_TRUE(b.holds(0, 64, round));
    }
    EXPECT_GE(faults.rise(), 3U);
    EXPECT_GE(invalidations.rise(), 2U);

    const uint64_t before = faults.rise();
    ASSERT_TRUE(a.performs(kWrite));
    EXPECT_EQ(faults.rise(), before);
}

// Where the CPU has no keys, the key is -1 and the memory is ordinary.
TEST_F(Paging, ReachesMemoryUnderAProtectionKey)
{
    const int key = pkey_alloc(0, 0);
    for (const Endpoint *end : {&a, &b}) {
        ASSERT_EQ(pkey_mprotect(end->bytes(0, kPage).data(), kPage, PROT_READ | PROT_WRITE, key),
                  0);
    }
    EXPECT_TRUE(delivers(a, b));
}

TEST_F(Paging, NeedsNoRetries)
{
    verbs::Connection link = kLink;
    link.retry_count = 0;
    link.rnr_retry = 0;
    link.timeout = 20;
    const auto [c, d] = pair(kShape, link);
    EXPECT_TRUE(delivers(c, d));
    d.fill(kPage, 20 * kPage, 1);
    ASSERT_TRUE(c.performs({.opcode = IBV_WR_RDMA_READ,
                            .offset = kPage,
                            .length = 20 * kPage,
                            .remote_offset = kPage}));
    EXPECT_TRUE(c.holds(kPage, 20 * kPage, 1));
}

TEST_F(Paging, LeavesAForkedChildItsOwnCopy)
{
    a.fill(0, 64, 1);
    ASSERT_TRUE(a.performs(kWrite));
    Child child([&] {
        Child::pause();
        EXPECT_TRUE(b.holds(0, 64, 1));
    });
    child.await_pause();
    a.fill(0, 64, 2);
    ASSERT_TRUE(a.performs(kWrite));
    EXPECT_TRUE(b.holds(0, 64, 2));
    child.resume();
    EXPECT_EQ(child.wait(), 0);
}

TEST_F(Paging, FailsCleanlyWhereThereIsNoMemory)
{
    struct Case {
        Request request;
        bool remote;
        int protection;
        ibv_wc_status status;
    };
    const Request add{.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .length = 8};
    const Request across{.opcode = IBV_WR_RDMA_WRITE, .length = kMegabyte};
    for (const auto &[request, remote, protection, status] :
         {Case{kWrite, false, PROT_NONE, IBV_WC_LOC_PROT_ERR},
          Case{kWrite, true, PROT_READ, IBV_WC_REM_ACCESS_ERR},
          Case{kRead, false, PROT_READ, IBV_WC_LOC_PROT_ERR},
          Case{kRead, true, PROT_NONE, IBV_WC_REM_ACCESS_ERR},
          Case{add, true, PROT_READ, IBV_WC_REM_ACCESS_ERR},
          Case{across, true, PROT_NONE, IBV_WC_REM_ACCESS_ERR},
          Case{Request{}, true, PROT_READ, IBV_WC_REM_OP_ERR}}) {
        SCOPED_TRACE(request.opcode);
        const auto [c, d] = pair(kShape);
        ASSERT_TRUE(delivers(c, d));
        const size_t last_page = (request.length - 1) / kPage * kPage;
        const Endpoint &end = remote ? d : c;
        ASSERT_EQ(mprotect(end.bytes(last_page, kPage).data(), kPage, protection), 0);
        const Counter failures(end.node->name, "odp_failures");
        d.receive(1);
        ASSERT_TRUE(c.performs(request, status));
        EXPECT_GE(failures.rise(), 1U);
        EXPECT_TRUE(says(tool(end.node->name, {"why", number(end)}),
                         {hex(end.memory.lkey()), " is on demand, and its process has no ",
                          " memory at " + hex(end.memory.address(last_page))}));
    }
}

TEST_F(Paging, FailsTheFirstOfTwoRequestsThatLackMemory)
{
    remap(a, 2 * kPage, PROT_NONE);
    a.post({.opcode = IBV_WR_RDMA_READ, .id = 1});
    a.post({.opcode = IBV_WR_RDMA_WRITE, .id = 2, .offset = kPage});
    EXPECT_TRUE(a.completes(1, IBV_WC_LOC_PROT_ERR));
    EXPECT_TRUE(a.completes(2, IBV_WC_WR_FLUSH_ERR));
}

TEST_F(Paging, NeedsOnlyThePartOfAReceiveThatIsWritten)
{
    ASSERT_EQ(munmap(b.bytes(2 * kPage, kPage).data(), kPage), 0);
    b.receive(1, 0, kMegabyte);
    a.fill(0, 2 * kPage, 1);
    ASSERT_TRUE(a.performs({.length = 2 * kPage}));
    ASSERT_TRUE(b.completes(1));
    EXPECT_TRUE(b.holds(0, 2 * kPage, 1));
    remap(b, 3 * kPage, PROT_READ);
}

// Shared memory keeps its contents when it is taken out of the page tables.
TEST_F(Paging, LosesNoByteToInvalidations)
{
    remap(a, kMegabyte, PROT_READ | PROT_WRITE, MAP_SHARED);
    remap(b, kMegabyte, PROT_READ | PROT_WRITE, MAP_SHARED);
    size_t turn = 0;
    const Background invalidator([&] {
        const Endpoint &end = ++turn % 2 == 0 ? a : b;
        ASSERT_EQ(
            madvise(end.bytes(turn * 7 % 121 * kPage, kPage).data(), 8 * kPage, MADV_DONTNEED), 0);
        sleep_for(milliseconds{turn % 5});
    });
    transfer_until_invalidated(500);
}

// A fork write-protects every private page.
TEST_F(Paging, LosesNoByteToForks)
{
    const Background forker([] {
        const pid_t child = fork();
        if (child == 0) {
            _exit(0);
        }
        ASSERT_EQ(waitpid(child, nullptr, 0), child);
        sleep_for(kMoment);
    });
    transfer_until_invalidated(500);
}

TEST_F(Paging, SurvivesAProcessThatDiesInMidTransfer)
{
    const Reports reports(responder.name);
    const Setting idle = parameter("dca_idle_ms", kNeverDetach);
    const Figures before = reports.in_use();
    for (int turn = 0; turn < 3; ++turn) {
        Child program([] {
            const Node first(requester_name());
            const Node second(responder_name());
            const Pair own = connected(first, second, kShape);
            Child::pause();
            for (;;) {
                own.a.post({.opcode = IBV_WR_RDMA_WRITE, .length = kMegabyte});
                remap(own.b, kMegabyte, PROT_READ | PROT_WRITE);
                ASSERT_TRUE(own.a.completes(0));
            }
        });
        program.await_pause();
        program.resume();
        ASSERT_TRUE(faults.rises(faults.rise() + 5));
    }
    EXPECT_EQ(reports.settle_at(before), before);
    EXPECT_TRUE(delivers(a, b));
}

TEST_F(Paging, TakesAdvice)
{
    const Counter sender_faults(requester.name, "odp_faults");
    a.fill(0, 8 * kPage, 1);
    ASSERT_EQ(
        advise(requester, IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, a.memory.sge(0, 4 * kPage)),
        0);
    ASSERT_EQ(
        advise(requester, IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH, a.memory.sge(4 * kPage, kPage)), 0);
    ASSERT_EQ(
        advise(responder, IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE, b.memory.sge(0, kMegabyte)),
        0);
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = 5 * kPage}));
    EXPECT_TRUE(b.holds(0, 5 * kPage, 1));
    EXPECT_EQ(faults.rise() + sender_faults.rise(), 0U);

    const auto prefetch = [&](ibv_sge range) {
        return advise(responder, IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE, range);
    };
    const verbs::Region pinned(responder.pd.get(), kPage);
    const verbs::Region read_only(responder.pd.get(), kPage, IBV_ACCESS_ON_DEMAND);
    EXPECT_EQ(prefetch(pinned.sge(0, 8)), EINVAL);
    EXPECT_EQ(prefetch(read_only.sge(0, 8)), EPERM);
    EXPECT_EQ(prefetch(a.memory.sge(0, 8)), ENOENT);
    EXPECT_EQ(prefetch(b.memory.sge(1, kMegabyte)), EFAULT);
    remap(b, kPage, PROT_NONE);
    EXPECT_EQ(prefetch(b.memory.sge(0, 8)), EFAULT);
    EXPECT_EQ(advise(responder, IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH, b.memory.sge(0, 8), 0), 0);
}

// A page that is not there until it is supplied.
class HeldPage {
public:
    explicit HeldPage(const Endpoint &end, size_t offset = 0)
        : range_{end.memory.address(offset), kPage}
    {
        uffdio_api api{.api = UFFD_API};
        uffdio_register request{.range = range_, .mode = UFFDIO_REGISTER_MODE_MISSING};
        verbs::check(ioctl(fd_.get(), UFFDIO_API, &api), "UFFDIO_API");
        verbs::check(ioctl(fd_.get(), UFFDIO_REGISTER, &request), "UFFDIO_REGISTER");
    }

    [[nodiscard]] bool is_wanted() const { return readable(fd_.get(), kPatience); }

    void supply(uint64_t seed) const
    {
        const Bytes contents = pattern(kPage, seed);
        uffdio_copy copy{
            .dst = range_.start, .src = reinterpret_cast<uintptr_t>(contents.data()), .len = kPage};
        verbs::check(ioctl(fd_.get(), UFFDIO_COPY, &copy), "UFFDIO_COPY");
    }

private:
    Descriptor fd_{static_cast<int>(syscall(SYS_userfaultfd, O_NONBLOCK)), "userfaultfd"};
    uffdio_range range_;
};

using SlowPages = Paging;

TEST_F(SlowPages, StallOnlyTheirQpAndAreExplained)
{
    verbs::Connection link = kLink;
    link.timeout = 0;
    const auto [c, d] = pair(kShape, link);
    const HeldPage page(d);
    c.post({.opcode = IBV_WR_RDMA_READ, .id = 1});
    c.post({.opcode = IBV_WR_RDMA_WRITE, .id = 2, .offset = kPage, .remote_offset = kPage});
    ASSERT_TRUE(page.is_wanted());

    a.aim_at(d.memory);
    EXPECT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .remote_offset = 2 * kPage}));
    EXPECT_TRUE(c.stays_quiet());
    EXPECT_TRUE(
        says(tool(responder.name, {"stuck", "--for", "10ms"}),
             {" for a page", "key " + hex(d.memory.rkey()),
              "at " + hex(d.memory.address()) + " of process " + std::to_string(getpid())}));

    page.supply(1);
    ASSERT_TRUE(c.completes_all(1, 2));
    EXPECT_TRUE(same_bytes(c.bytes(0, 64), d.bytes(0, 64)));
    EXPECT_TRUE(d.holds(0, kPage, 1));
}

TEST_F(SlowPages, AreNotAwaitedBeyondTheMessage)
{
    constexpr uint32_t kLength = 80 * 1024;
    const HeldPage page(b, kLength + kPage);
    b.receive(1, 0, kMegabyte);
    a.fill(0, kLength, 1);
    ASSERT_TRUE(a.performs({.length = kLength}));
    ASSERT_TRUE(b.completes(1));
    EXPECT_TRUE(b.holds(0, kLength, 1));
}

// On the wire, both are sent again while the READ is still being answered.
TEST_F(SlowPages, MayDelayAnAtomicAndTheReadBehindIt)
{
    verbs::Connection link = kLink;
    link.timeout = 0;
    link.retry_count = 0;
    const auto [c, d] = pair(kShape, link);
    const HeldPage result(c);
    const HeldPage source(d);
    c.post({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
            .id = 1,
            .length = 8,
            .remote_offset = kPage,
            .compare_add = 1});
    c.post({.opcode = IBV_WR_RDMA_READ, .id = 2, .offset = kPage});
    ASSERT_TRUE(result.is_wanted());
    sleep_for(kMoment);
    result.supply(1);
    ASSERT_TRUE(c.completes(1));
    source.supply(2);
    ASSERT_TRUE(c.completes(2));
    EXPECT_TRUE(same_bytes(c.bytes(kPage, 64), d.bytes(0, 64)));
    EXPECT_EQ(d.word(kPage), 1U);
}

TEST_F(SlowPages, DoNotShiftTheBlameForALaterRequest)
{
    const HeldPage page(a);
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .offset = kPage}));
    std::array<ibv_sge, 2> sges{a.memory.sge(0, 64), a.memory.sge(kPage, 64)};
    ibv_send_wr write{.wr_id = 2,
                      .sg_list = &sges[1],
                      .num_sge = 1,
                      .opcode = IBV_WR_RDMA_WRITE,
                      .wr = {.rdma = {a.target.address + kMegabyte, a.target.rkey}}};
    ibv_send_wr read{.wr_id = 1,
                     .next = &write,
                     .sg_list = sges.data(),
                     .num_sge = 1,
                     .opcode = IBV_WR_RDMA_READ,
                     .send_flags = IBV_SEND_SIGNALED,
                     .wr = {.rdma = {a.target.address, a.target.rkey}}};
    a.post(read);
    ASSERT_TRUE(page.is_wanted());
    sleep_for(kMoment);
    page.supply(1);

    // On the wire, the peer has failed before the READ can be asked for again.
    const ibv_wc first = a.next();
    EXPECT_EQ(first.wr_id, 1U);
    EXPECT_TRUE(first.status == IBV_WC_SUCCESS || first.status == IBV_WC_WR_FLUSH_ERR)
        << first.status;
    EXPECT_TRUE(a.completes(2, IBV_WC_REM_ACCESS_ERR));
}

TEST_F(SlowPages, DelayDatagramsAndLoseNone)
{
    const auto [c, d] = pair({.type = IBV_QPT_UD, .on_demand = true});
    const HeldPage page(d);
    for (uint64_t id = 0; id < 8; ++id) {
        d.receive(id, 256 * id, 256);
        c.fill(64 * id, 64, id);
        c.post({.id = id, .offset = 64 * id});
    }
    ASSERT_TRUE(page.is_wanted());
    EXPECT_TRUE(d.stays_quiet());
    page.supply(1);
    ASSERT_TRUE(d.completes_all(0, 8));
    for (uint64_t id = 0; id < 8; ++id) {
        EXPECT_TRUE(d.holds(256 * id + verbs::kGrhBytes, 64, id));
    }
}

TEST_F(SlowPages, DoNotHoldUpDestruction)
{
    std::optional<Pair> doomed = pair(kShape);
    const HeldPage page(doomed->b);
    doomed->a.post(kWrite);
    ASSERT_TRUE(page.is_wanted());
    doomed.reset();
    EXPECT_TRUE(delivers(a, b));
}

using SwappedPages = Paging;

TEST_F(SwappedPages, ComeBackWithWhatTheDeviceWrote)
{
    for (uint64_t round = 1; round <= 3; ++round) {
        a.fill(0, kMegabyte, round);
        ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = kMegabyte}));
        const uint64_t swapped = status_kb("VmSwap");
        ASSERT_EQ(madvise(b.bytes(0, kMegabyte).data(), kMegabyte, MADV_PAGEOUT), 0);
        ASSERT_GT(status_kb("VmSwap"), swapped + 512);

        a.fill(0, kMegabyte, 0);
        ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_READ, .length = kMegabyte}));
        ASSERT_TRUE(a.holds(0, kMegabyte, round));
    }
}

TEST_F(SwappedPages, LoseNoByteInMidTransfer)
{
    size_t turn = 0;
    const Background swapper([&] {
        const Endpoint &end = ++turn % 2 == 0 ? a : b;
        ASSERT_EQ(madvise(end.bytes(turn * 7 % 121 * kPage, kPage).data(), 8 * kPage, MADV_PAGEOUT),
                  0);
        sleep_for(milliseconds{turn % 5});
    });
    transfer_until_invalidated(500);
}

} // namespace
} // namespace dca::test
