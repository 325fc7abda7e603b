// SPDX-License-Identifier: GPL-2.0
// Which locks a thread's requests take, by lockdep's tracepoint. Needs the checking kernel.
#include <sched.h>
#include <unistd.h>

#include <map>
#include <sstream>
#include <thread>

#include "support/fixture.h"

namespace dca::test {
namespace {

constexpr int kRounds = 20;

// Each lock that is taken exclusively in every round, by its address and name.
std::map<std::string, std::string> hot_locks(int cpu, const std::function<void()> &round)
{
    const std::filesystem::path instance = "/sys/kernel/tracing/instances/locks";
    std::filesystem::create_directory(instance);
    std::thread([&] {
        cpu_set_t only{};
        CPU_SET(cpu, &only);
        ASSERT_EQ(sched_setaffinity(0, sizeof(only), &only), 0);
        round();
        write_file(instance / "set_event_pid", std::to_string(gettid()));
        // Nothing from an interrupt: bits 3 and 4 of the flags.
        write_file(instance / "events/lock/lock_acquire/filter", "!(common_flags & 0x18)");
        const Setting tracing(instance / "events/lock/lock_acquire/enable", "1");
        for (int i = 0; i < kRounds; ++i) {
            round();
        }
    }).join();

    std::map<std::string, int> counts;
    std::map<std::string, std::string> hot;
    std::istringstream trace(read_file(instance / "trace"));
    for (std::string word, address, name; trace >> word;) {
        if (word == "lock_acquire:" && trace >> address && std::getline(trace >> std::ws, name) &&
            !name.starts_with("read ") && ++counts[address] == kRounds) {
            hot[address] = name;
        }
    }
    rmdir(instance.c_str());
    return hot;
}

using Locks = VerbsTest;

// Both pairs use one pinned MR at one end, and one on-demand MR at the other.
TEST_F(Locks, AreNotSharedByThreadsOnSeparateQps)
{
    const verbs::Region local(requester.pd.get(), kPage);
    const verbs::Region remote(responder.pd.get(), kPage,
                               verbs::kFullAccess | IBV_ACCESS_ON_DEMAND);
    const auto locks_of = [&](int cpu, Pair &ends) {
        ends.a.aim_at(remote);
        return hot_locks(cpu, [&] {
            ends.b.receive(1, {remote.sge(0, 64)});
            ends.a.post({.id = 1, .sges = {local.sge(0, 64)}});
            ends.a.post({.opcode = IBV_WR_RDMA_WRITE, .id = 2, .sges = {local.sge(0, 64)}});
            ends.a.post({.opcode = IBV_WR_RDMA_READ, .id = 3, .sges = {local.sge(0, 64)}});
            ASSERT_TRUE(ends.a.completes_all(1, 3));
            ASSERT_TRUE(ends.b.completes(1));
        });
    };
    Pair first = pair();
    Pair second = pair();
    const auto theirs = locks_of(1, second);
    int ours = 0;
    for (const auto &[address, name] : locks_of(0, first)) {
        // These only teach lockdep something, or are the checking kernel's own.
        const bool checker = name == "fs_reclaim" || contains(name, "mmu_notifier") ||
                             contains(name, "kmemleak") || contains(name, "obj_hash") ||
                             contains(name, "override");
        EXPECT_TRUE(checker || !theirs.contains(address)) << name;
        ours += contains(name, "&qp->") || contains(name, "&cq->") || contains(name, "&ring->");
    }
    EXPECT_GE(ours, 6);
}

} // namespace
} // namespace dca::test
