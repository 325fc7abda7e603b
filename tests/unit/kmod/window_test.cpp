// SPDX-License-Identifier: GPL-2.0
// Congestion control, on a simulated link. A packet time of 450 us is 20 Mbit/s.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "network.h"

namespace simulation {
namespace {

void add_many(Network &network, size_t count, Qp qp, size_t devices = 1)
{
    for (size_t i = 0; i < count; ++i) {
        qp.device = i % devices;
        network.add(qp);
    }
}

testing::AssertionResult all_arrive(const Network &network)
{
    for (const Qp &qp : network.qps) {
        if (qp.has_peer && (qp.failed || qp.ended == 0 || qp.expected != qp.packets)) {
            return testing::AssertionFailure()
                   << "QP " << &qp - network.qps.data() << (qp.failed ? " died" : " hangs")
                   << " after " << qp.una << " of " << qp.packets << " packets";
        }
    }
    return testing::AssertionSuccess();
}

// The share of the link's time that carried packets which were needed.
double use(const Network &network)
{
    u64 packets = 0;
    u64 end = 0;
    for (const Qp &qp : network.qps) {
        packets += qp.packets;
        end = std::max(end, qp.ended);
    }
    return static_cast<double>(packets * network.link.packet_time) / static_cast<double>(end);
}

TEST(Window, NoQpDiesWhileItsPathDelivers)
{
    const char *given = std::getenv("SEED"); // NOLINT(concurrency-mt-unsafe)
    const u64 first = given != nullptr ? std::stoull(given) * 100000 : 1;

    for (u64 seed = first; seed < first + 10000; ++seed) {
        std::mt19937 random(seed);
        const auto pick = [&]<typename T>(std::initializer_list<T> values) {
            return values.begin()[random() % values.size()];
        };
        Network network({.packet_time = pick({1U, 10U, 90U, 450U, 2000U}),
                         .delay = pick({20U, 1000U, 20000U, 100000U}),
                         .depth = pick({4U, 12U, 100U, 10000U}),
                         .loss = pick({0.0, 0.0, 0.01, 0.05}),
                         .reordering = pick({0.0, 0.0, 0.02, 0.3}),
                         .duplication = pick({0.0, 0.0, 0.05})},
                        seed);
        const u32 count = pick({1U, 2U, 16U, 64U});
        // A time-out of 10 ms allows 80 ms in all, which only the shorter paths can meet.
        const bool brief = network.link.delay <= kMs && network.link.packet_time <= 450;
        add_many(network, count,
                 {.packets = 1 + static_cast<u32>(random() % (600 / count)),
                  .timeout = brief ? pick({10U, 67U, 1073U}) * kMs : 67 * kMs},
                 pick({1U, 1U, 4U}));
        network.run();
        ASSERT_TRUE(all_arrive(network)) << "seed " << seed;
        ASSERT_EQ(network.window().in_flight, 0U) << "seed " << seed;
    }
}

TEST(Window, SixtyFourQpsFillASlowLinkAndKeepItsQueueShort)
{
    for (const u64 depth : {12, 100, 10000}) {
        Network network({.packet_time = 450, .depth = depth}, 1);
        add_many(network, 64, {.packets = 256});
        network.run();
        EXPECT_TRUE(all_arrive(network)) << depth;
        EXPECT_GT(use(network), 0.85) << depth;
        EXPECT_LT(network.longest_queue, 30 * kMs) << depth;
    }
}

TEST(Window, IsSharedFairlyByQpsAndByDevices)
{
    for (const size_t devices : {1, 4}) {
        Network network({.packet_time = 450}, 1);
        add_many(network, 16, {.packets = 1000000}, devices);
        network.run(20 * kSecond);
        const auto [least, most] = std::ranges::minmax(network.qps, {}, &Qp::una);
        EXPECT_LT(most.una, least.una * (devices == 1 ? 1.1 : 3)) << devices;
        EXPECT_LT(network.longest_queue, 100 * kMs) << devices;
    }
}

TEST(Window, OpensOnALongPath)
{
    Network network({.packet_time = 90, .delay = 20 * kMs}, 1);
    network.add({.packets = 100000});
    network.run();
    EXPECT_GT(use(network), 0.9);
}

TEST(Window, KeepsHalfOfAShortPathAtOnePercentLoss)
{
    Network network({.packet_time = 25, .delay = 200, .loss = 0.01}, 1);
    network.add({.packets = 100000});
    network.run();
    EXPECT_TRUE(all_arrive(network));
    EXPECT_GT(use(network), 0.5);
}

TEST(Window, RecoversALostTailLongBeforeATimeOut)
{
    for (const u32 packets : {1, 2, 100}) {
        Network network({}, 1);
        network.add({.packets = packets, .timeout = 4 * kSecond, .lose_once = packets - 1});
        network.run();
        EXPECT_TRUE(all_arrive(network));
        EXPECT_LT(network.qps[0].ended, (packets == 100 ? 30 : 250) * kMs) << packets;
    }
}

TEST(Window, OutlivesALinkThatSuddenlySlowsDown)
{
    for (const size_t count : {1, 64}) {
        Network network({.packet_time = 10}, 1);
        add_many(network, count, {.packets = static_cast<u32>(64000 / count)});
        network.run(500 * kMs);
        network.link.packet_time = 2000;
        network.run();
        EXPECT_TRUE(all_arrive(network)) << count;
    }
}

TEST(Window, OpensAgainOnAPathThatBecomesLonger)
{
    Network network({.packet_time = 90}, 1);
    network.add({.packets = 1000000});
    network.run(kSecond);
    network.link.delay = 20 * kMs;
    network.run(5 * kSecond);
    EXPECT_GT(network.window().size, 40 * kMs / 90);
}

TEST(Window, QpsWithNoPeerDoNotStopTheOthers)
{
    for (const u64 timeout : {67 * kMs, u64{0}}) {
        Network network({}, 1);
        add_many(network, 20, {.packets = 1000, .timeout = timeout, .has_peer = false});
        const size_t healthy = network.add({.packets = 1000});
        network.run();
        EXPECT_TRUE(all_arrive(network));
        EXPECT_LT(network.qps[healthy].ended, 2 * kSecond);
        EXPECT_EQ(network.qps[0].failed, timeout != 0);
    }
}

TEST(Window, EveryQpOfADeadPathFailsInAboutItsOwnTime)
{
    Network network({.loss = 1}, 1);
    add_many(network, 1000, {.packets = 10});
    network.run();
    for (const Qp &qp : network.qps) {
        ASSERT_TRUE(qp.failed);
        ASSERT_EQ(qp.timeouts, 8U);
        ASSERT_GE(qp.ended, 8 * qp.timeout);
        ASSERT_LT(qp.ended, 4 * 8 * qp.timeout);
    }
}

} // namespace
} // namespace simulation
