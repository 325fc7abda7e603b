// SPDX-License-Identifier: GPL-2.0
// What another CPU sees of a transfer that is under way: its order, and its end.
#include <atomic>
#include <thread>

#include "support/window.h"

namespace dca::test {
namespace {

constexpr uint32_t kTrain = 64 * 1024;

class Revocation : public VerbsTest {
public:
    static constexpr int kTrials = 60;

    // Revokes `rkey` while a thread WRITEs through it. As soon as that has completed it clears
    // the end of the memory, where a copy that was under way has yet to arrive.
    static void race_once(Pair &ends, uint32_t rkey, int trial, const std::function<void()> &revoke)
    {
        ends.a.target.rkey = rkey;
        ends.a.fill(0, kTrain, trial);

        std::atomic<int> writes = 0;
        std::jthread writer([&] {
            do {
                ends.a.post({.opcode = IBV_WR_RDMA_WRITE, .length = kTrain});
                ++writes;
            } while (ends.a.next().status == IBV_WC_SUCCESS);
        });
        while (writes < 2) {
            std::this_thread::yield();
        }
        revoke();
        std::atomic_ref(ends.b.word(kTrain - 8)) = 0;
        writer.join();
        EXPECT_EQ(ends.b.word(kTrain - 8), 0U) << "a write landed late in trial " << trial;
    }

    void race(ibv_mw_type type, const std::function<void(const Endpoint &, Window &)> &revoke)
    {
        for (int trial = 0; trial < kTrials && !HasFailure(); ++trial) {
            Pair ends = pair({.memory = kTrain});
            Window window(verbs::checked(ibv_alloc_mw(responder.pd.get(), type), "no MW"));
            ASSERT_TRUE(binds(ends.b, *window, range(ends.b, kTrain)));
            race_once(ends, window->rkey, trial, [&] { revoke(ends.b, window); });
        }
    }

    static ibv_mw_bind_info range(const Endpoint &end, size_t length)
    {
        return {end.memory.mr(), end.memory.address(), length, IBV_ACCESS_REMOTE_WRITE};
    }
};

TEST_F(Revocation, ByLocalInvalidateEndsEveryWrite)
{
    race(IBV_MW_TYPE_2, [](const Endpoint &end, Window &window) {
        EXPECT_TRUE(end.performs({.opcode = IBV_WR_LOCAL_INV, .immediate = window->rkey}));
    });
}

TEST_F(Revocation, ByUnbindingEndsEveryWrite)
{
    race(IBV_MW_TYPE_1, [](const Endpoint &end, Window &window) {
        EXPECT_TRUE(binds(end, *window, range(end, 0)));
    });
}

TEST_F(Revocation, ByBindingElsewhereEndsEveryWrite)
{
    race(IBV_MW_TYPE_1, [](const Endpoint &end, Window &window) {
        EXPECT_TRUE(binds(end, *window, range(end, 8)));
    });
}

TEST_F(Revocation, ByDeallocationEndsEveryWrite)
{
    race(IBV_MW_TYPE_2, [](const Endpoint & /*end*/, Window &window) { window.reset(); });
}

TEST_F(Revocation, ByDeregistrationEndsEveryWrite)
{
    for (int trial = 0; trial < kTrials && !HasFailure(); ++trial) {
        Pair ends = pair({.memory = kTrain});
        ibv_mr *mr =
            verbs::checked(ibv_reg_mr(responder.pd.get(), ends.b.memory.bytes().data(), kTrain,
                                      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE),
                           "no MR");
        race_once(ends, mr->rkey, trial, [&] { EXPECT_EQ(ibv_dereg_mr(mr), 0); });
    }
}

using Placement = VerbsTest;

TEST_F(Placement, TheLastByteLandsLast)
{
    const Pair ends = pair();
    for (const auto &[offset, length] :
         {std::pair<size_t, uint32_t>{0, 4000}, {3, 4000}, {100, 3 * kPage + 1}, {5, 50}}) {
        const std::span<uint8_t> target = ends.b.bytes(offset, length);
        std::ranges::fill(target, 0);
        std::atomic<int> seen = 0;
        int early = 0;
        std::jthread reader([&] {
            for (int round = 1; round < 200; seen = round++) {
                while (std::atomic_ref(target.back()) != round) {
                }
                // From the end, which is where an unordered copy is most likely to be behind.
                for (const size_t at : {target.size() - 9, target.size() / 2, size_t{0}}) {
                    early += std::atomic_ref(target[at]) != round ? 1 : 0;
                }
            }
        });
        for (int round = 1; round < 200; ++round) {
            std::ranges::fill(ends.a.bytes(0, length), round);
            EXPECT_TRUE(ends.a.performs(
                {.opcode = IBV_WR_RDMA_WRITE, .length = length, .remote_offset = offset}));
            while (seen < round) {
                std::this_thread::yield();
            }
        }
        reader.join();
        EXPECT_EQ(early, 0) << length << " bytes at " << offset;
    }
}

TEST_F(Placement, AWriteMayOverlapItsOwnSource)
{
    Pair ends = connected(requester, requester);
    ends.a.aim_at(ends.a.memory);
    ends.a.fill(0, 500, 1);
    ASSERT_TRUE(ends.a.performs({.opcode = IBV_WR_RDMA_WRITE, .length = 500, .remote_offset = 9}));
    EXPECT_TRUE(ends.a.holds(9, 500, 1));
}

} // namespace
} // namespace dca::test
