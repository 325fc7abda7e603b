// SPDX-License-Identifier: GPL-2.0
// Moving data on the connected transports. Stock rxe can be either end, and the RC tests also run
// over a path that loses, reorders, repeats and damages packets.
#include "support/fixture.h"

namespace dca::test {
namespace {

constexpr uint32_t kImmediate = 0xfeed1234;
constexpr size_t kMegabyte = size_t{1} << 20U;

struct Operation {
    const char *name;
    ibv_qp_type type;
    ibv_wr_opcode opcode;
    ibv_wc_opcode completion;
};

class Transfer : public VerbsTestWith<Operation> {
public:
    static ibv_wr_opcode opcode() { return GetParam().opcode; }
    static bool reads() { return opcode() == IBV_WR_RDMA_READ; }
    static bool sends() { return GetParam().completion == IBV_WC_SEND; }
    static bool has_immediate()
    {
        return opcode() == IBV_WR_SEND_WITH_IMM || opcode() == IBV_WR_RDMA_WRITE_WITH_IMM;
    }
    static bool takes_receive() { return sends() || has_immediate(); }

    // Runs the request, whose receive has the same number, and checks both completions.
    static void carry_out(const Pair &ends, Request request)
    {
        request.opcode = opcode();
        request.immediate = kImmediate;
        ends.a.post(request);
        ibv_wc wc{};
        ASSERT_TRUE(ends.a.completes(request.id, IBV_WC_SUCCESS, &wc));
        EXPECT_EQ(wc.opcode, GetParam().completion);
        if (reads()) {
            EXPECT_EQ(wc.byte_len, request.length);
        } else if (takes_receive()) {
            check_receive(ends.b, request);
        }
    }

    static void check_receive(const Endpoint &end, const Request &request)
    {
        ibv_wc wc{};
        ASSERT_TRUE(end.completes(request.id, IBV_WC_SUCCESS, &wc));
        EXPECT_EQ(wc.opcode, sends() ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM);
        EXPECT_EQ(wc.byte_len, request.length);
        EXPECT_EQ((wc.wc_flags & IBV_WC_WITH_IMM) != 0, has_immediate());
        if (has_immediate()) {
            EXPECT_EQ(wc.imm_data, kImmediate);
        }
    }

    // A UC write completes when it has left, and nothing says when it has arrived.
    static testing::AssertionResult arrived(const Endpoint &end, size_t offset, const Bytes &data)
    {
        // Compares a copy. memcmp() reads a byte that differs twice, and if the device writes it
        // in between, calls the whole range equal.
        const auto check = [&] {
            const auto memory = end.bytes(offset, data.size());
            return same_bytes(Bytes(memory.begin(), memory.end()), data);
        };
        if (GetParam().type == IBV_QPT_UC && !takes_receive()) {
            eventually([&] { return static_cast<bool>(check()); });
        }
        return check();
    }
};

TEST_P(Transfer, MovesEverySizeAndNoByteMore)
{
    const Pair ends = pair({.type = GetParam().type, .memory = 20 * kPage});
    const Endpoint &source = reads() ? ends.b : ends.a;
    const Endpoint &sink = reads() ? ends.a : ends.b;
    constexpr size_t kOffset = kPage - 3;
    for (const uint32_t size : {0U, 1U, 2U, 3U, 4U, 1023U, 1024U, 1025U, 2048U, 4099U, 65541U}) {
        SCOPED_TRACE(size);
        source.fill(kOffset, size + 8, size);
        if (takes_receive()) {
            ends.b.receive(size, kOffset, sends() ? size + 8 : 0);
        }
        ASSERT_NO_FATAL_FAILURE(carry_out(
            ends, {.id = size, .offset = kOffset, .length = size, .remote_offset = kOffset}));
        EXPECT_TRUE(arrived(sink, kOffset, pattern(size, size)));
        EXPECT_TRUE(sink.untouched(0, kOffset));
        EXPECT_TRUE(sink.untouched(kOffset + size, 8));
    }
}

TEST_P(Transfer, GathersAndScatters)
{
    const Pair ends = pair({.type = GetParam().type, .max_sge = 4});
    // Out of address order, with borders that fall inside packets.
    const std::vector<std::pair<size_t, uint32_t>> pieces{{9000, 1}, {10, 1500}, {4090, 2047}};
    constexpr uint32_t kTotal = 1 + 1500 + 2047;
    const Bytes message = pattern(kTotal, 7);
    Request request{.id = 1, .length = kTotal};
    const auto for_each_piece = [&](const auto &action) {
        std::span rest(message);
        for (const auto &[offset, length] : pieces) {
            action(offset, rest.first(length));
            rest = rest.subspan(length);
        }
    };
    std::vector<ibv_sge> receive;
    for (const auto &[offset, length] : pieces) {
        request.sges.push_back(ends.a.memory.sge(offset, length));
        receive.push_back(ends.b.memory.sge(offset, length));
    }
    if (reads()) {
        ends.b.fill(0, kTotal, 7);
    } else {
        for_each_piece([&](size_t offset, std::span<const uint8_t> piece) {
            std::ranges::copy(piece, ends.a.bytes(offset, piece.size()).begin());
        });
        ends.b.receive(1, receive);
    }

    ASSERT_NO_FATAL_FAILURE(carry_out(ends, request));

    if (reads() || sends()) {
        for_each_piece([&](size_t offset, std::span<const uint8_t> piece) {
            EXPECT_TRUE(same_bytes((reads() ? ends.a : ends.b).bytes(offset, piece.size()), piece));
        });
    } else {
        EXPECT_TRUE(arrived(ends.b, 0, message));
    }
}

using InlineTransfer = Transfer;

TEST_P(InlineTransfer, NeedsNoKey)
{
    verbs::Connection link = kLink;
    link.mtu = IBV_MTU_256;
    const Pair ends = pair({.type = GetParam().type, .max_sge = 2, .max_inline = 400}, link);
    for (const uint32_t size : {2U, 64U, 400U}) {
        const Bytes message = pattern(size, size);
        const auto address = reinterpret_cast<uintptr_t>(message.data());
        ends.b.receive(size);
        ASSERT_NO_FATAL_FAILURE(
            carry_out(ends, {.id = size,
                             .length = size,
                             .flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE,
                             .sges = {{address, 1, 0}, {address + 1, size - 1, 0}}}));
        EXPECT_TRUE(arrived(ends.b, 0, message));
    }
}

std::vector<Operation> pushes(ibv_qp_type type)
{
    return {{"Send", type, IBV_WR_SEND, IBV_WC_SEND},
            {"SendImm", type, IBV_WR_SEND_WITH_IMM, IBV_WC_SEND},
            {"Write", type, IBV_WR_RDMA_WRITE, IBV_WC_RDMA_WRITE},
            {"WriteImm", type, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WC_RDMA_WRITE}};
}

INSTANTIATE_TEST_SUITE_P(Rc, Transfer, testing::ValuesIn(pushes(IBV_QPT_RC)), ByName());
INSTANTIATE_TEST_SUITE_P(RcPull, Transfer,
                         testing::Values(Operation{"Read", IBV_QPT_RC, IBV_WR_RDMA_READ,
                                                   IBV_WC_RDMA_READ}),
                         ByName());
INSTANTIATE_TEST_SUITE_P(Uc, Transfer, testing::ValuesIn(pushes(IBV_QPT_UC)), ByName());
INSTANTIATE_TEST_SUITE_P(Rc, InlineTransfer, testing::ValuesIn(pushes(IBV_QPT_RC)), ByName());
INSTANTIATE_TEST_SUITE_P(Uc, InlineTransfer, testing::ValuesIn(pushes(IBV_QPT_UC)), ByName());

class RcStream : public VerbsTest {
public:
    // Writes a pattern to the peer and reads it back beside the original.
    static void round_trip(const Pair &ends, uint32_t size)
    {
        ends.a.fill(0, size, size);
        ends.a.post({.opcode = IBV_WR_RDMA_WRITE, .id = 1, .length = size});
        ends.a.post({.opcode = IBV_WR_RDMA_READ, .id = 2, .offset = size, .length = size});
        ASSERT_TRUE(ends.a.completes_all(1, 2));
        EXPECT_TRUE(ends.b.holds(0, size, size));
        EXPECT_TRUE(ends.a.holds(size, size, size));
    }
};

// Far more packets than either driver's window, so the requester has to ask for ACKs on the way.
TEST_F(RcStream, CarriesAMessageLargerThanTheWindow)
{
    round_trip(pair({.memory = kMegabyte}), kMegabyte / 2);
}

TEST_F(RcStream, WorksAtEveryPathMtu)
{
    const ibv_mtu largest = verbs::query_port(requester.context.get()).active_mtu;
    for (const ibv_mtu mtu : {IBV_MTU_256, IBV_MTU_512, IBV_MTU_1024, IBV_MTU_2048, IBV_MTU_4096}) {
        verbs::Connection link = kLink;
        link.mtu = std::min(mtu, largest);
        round_trip(pair({.memory = 8 * kPage}, link), 3 * verbs::mtu_bytes(link.mtu) + 1);
    }
}

TEST_F(RcStream, SequenceNumbersWrap)
{
    for (const uint32_t before_wrap : {3U, 9U}) {
        verbs::Connection link = kLink;
        link.send_psn = (1U << 24U) - before_wrap;
        round_trip(pair({}, link), 6000);
    }
}

TEST_F(RcStream, MixedRequestsCompleteInOrderBothWays)
{
    constexpr uint32_t kCount = 60;
    constexpr uint32_t kSlot = 3000;
    constexpr size_t kHalf = size_t{kCount} * kSlot;
    const Pair ends = pair({.depth = kCount, .memory = 3 * kHalf});
    const std::array opcodes{IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ};
    const auto length = [](uint32_t i) { return 1 + i * 977 % kSlot; };
    // Each end's first part is its source; the second takes what is sent and the third what is
    // read.
    const auto slot = [](size_t part, uint32_t i) { return part * kHalf + size_t{i} * kSlot; };
    for (const Endpoint *end : {&ends.a, &ends.b}) {
        for (uint32_t i = 0; i < kCount; ++i) {
            end->fill(slot(0, i), length(i), i);
            if (i % 3 == 0) {
                end->receive(i, slot(1, i), kSlot);
            }
        }
    }
    for (uint32_t i = 0; i < kCount; ++i) {
        const bool reads = i % 3 == 2;
        for (const Endpoint *end : {&ends.a, &ends.b}) {
            end->post({.opcode = opcodes.at(i % 3),
                       .id = i,
                       .offset = slot(reads ? 2 : 0, i),
                       .length = length(i),
                       .remote_offset = slot(reads ? 0 : 1, i)});
        }
    }
    for (const Endpoint *end : {&ends.a, &ends.b}) {
        uint64_t requests = 0;
        uint64_t receives = 0;
        while (requests + receives < kCount + kCount / 3) {
            const ibv_wc wc = end->next();
            ASSERT_EQ(wc.status, IBV_WC_SUCCESS);
            ASSERT_EQ(wc.wr_id, wc.opcode == IBV_WC_RECV ? 3 * receives++ : requests++);
        }
    }
    for (uint32_t i = 0; i < kCount; ++i) {
        EXPECT_TRUE(ends.a.holds(slot(i % 3 == 2 ? 2 : 1, i), length(i), i)) << i;
        EXPECT_TRUE(ends.b.holds(slot(i % 3 == 2 ? 2 : 1, i), length(i), i)) << i;
    }
}

TEST_F(RcStream, ReadsBeyondTheReadDepthWaitTheirTurn)
{
    verbs::Connection link = kLink;
    link.read_depth = 2;
    const auto [a, b] = pair({.memory = 8 * kPage}, link);
    b.fill(0, 8 * kPage, 1);
    for (size_t i = 0; i < 16; ++i) {
        a.post({IBV_WR_RDMA_READ, i, i * 2048, 2048, i * 2048});
    }
    ASSERT_TRUE(a.completes_all(0, 16));
    EXPECT_TRUE(a.holds(0, 8 * kPage, 1));
}

TEST_F(RcStream, FenceHoldsASendUntilTheReadBeforeItIsDone)
{
    constexpr uint32_t kSize = 16 * kPage;
    const auto [a, b] = pair({.memory = size_t{2} * kSize});
    b.fill(0, kSize, 3);
    b.receive(9, kSize, 64);
    a.post({.opcode = IBV_WR_RDMA_READ, .id = 1, .length = kSize});
    a.post({.id = 2, .offset = kSize - 64, .flags = IBV_SEND_SIGNALED | IBV_SEND_FENCE});
    ASSERT_TRUE(a.completes_all(1, 2));
    ASSERT_TRUE(b.completes(9));
    EXPECT_TRUE(same_bytes(b.bytes(kSize, 64), b.bytes(kSize - 64, 64)));
}

TEST_F(RcStream, SendWaitsForALateReceive)
{
    const auto [a, b] = pair();
    a.fill(0, 3000, 5);
    a.post({.id = 1, .length = 3000});
    EXPECT_TRUE(a.stays_quiet());
    b.receive(2);
    ASSERT_TRUE(a.completes(1));
    ASSERT_TRUE(b.completes(2));
    EXPECT_TRUE(b.holds(0, 3000, 5));
}

using Posting = VerbsTest;

TEST_F(Posting, OnlySignalledRequestsComplete)
{
    const auto [a, b] = pair();
    for (uint64_t id = 1; id <= 100; ++id) {
        a.post({.opcode = IBV_WR_RDMA_WRITE,
                .id = id,
                .flags = id % 10 == 0 ? unsigned{IBV_SEND_SIGNALED} : 0U});
        if (id % 10 == 0) {
            ASSERT_TRUE(a.completes(id));
        }
    }
    EXPECT_TRUE(a.stays_quiet());
}

TEST_F(Posting, SignalAllNeedsNoFlag)
{
    EXPECT_TRUE(pair({.signal_all = true}).a.performs({.opcode = IBV_WR_RDMA_WRITE, .flags = 0}));
}

TEST_F(Posting, ACompletionMeansThatItsSlotIsFree)
{
    const auto [a, b] = pair({.depth = 1});
    for (uint64_t id = 0; id < 300; ++id) {
        b.receive(id);
        a.post({.id = id});
        ASSERT_TRUE(b.completes(id));
        ASSERT_TRUE(a.completes(id));
    }
}

TEST_F(Posting, AFullRingRefusesAndLosesNothing)
{
    const auto [a, b] = pair({.depth = 7});
    uint64_t posted = 0;
    EXPECT_EQ(error_of([&, &a = a] {
                  for (; posted < 100; ++posted) {
                      a.post({.id = posted});
                  }
              }),
              ENOMEM);
    EXPECT_GE(posted, 7U);
    for (uint64_t id = 0; id < posted; ++id) {
        b.receive(id);
        ASSERT_TRUE(b.completes(id));
    }
    EXPECT_TRUE(a.completes_all(0, posted));
    EXPECT_TRUE(delivers(a, b));
}

TEST_F(Posting, ARegionMayStartAnywhereAndHaveAnyAddress)
{
    constexpr uint64_t kIova = 0x12340000 + 100;
    auto [a, b] = pair();
    const verbs::Mr mr(verbs::checked(ibv_reg_mr_iova2(responder.pd.get(), b.bytes(100, 1).data(),
                                                       9000, kIova, verbs::kFullAccess),
                                      "cannot register memory"));
    a.target.address = kIova;
    a.target.rkey = mr->rkey;
    a.fill(0, 8999, 1);
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = 8999, .remote_offset = 1}));
    EXPECT_TRUE(b.holds(101, 8999, 1));
}

using Unreliable = VerbsTest;

TEST_F(Unreliable, AMessageWithNoReceiveIsLostAndTheNextArrives)
{
    const auto [a, b] = pair({.type = IBV_QPT_UC});
    ASSERT_TRUE(a.performs({.length = 3000}));
    // When this write has landed, the send before it has been dealt with.
    a.word() = 1;
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = 8}));
    ASSERT_TRUE(eventually([&b = b] { return b.word() == 1; }));
    EXPECT_TRUE(delivers(a, b));
}

} // namespace
} // namespace dca::test
