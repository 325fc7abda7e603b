// SPDX-License-Identifier: GPL-2.0
// Waiting until the kernel has done all that a call set off, without sleeping.
//
// Both drivers leave work to unbound workqueues, which lib.sh confines to the first CPU. This
// process runs there too, below everything else. Their work items then run one at a time, in the
// order in which they were queued, so a program always takes the same course.
#pragma once

#include <sched.h>

#include <chrono>
#include <stdexcept>

#include "device.h"

namespace differential {

/// Gives the CPU away until `done()`. Throws if that takes too long.
template <typename Done>
void yield_until(const char *what, Done done)
{
    using Clock = std::chrono::steady_clock;

    if (done())
        return;
    const auto deadline = Clock::now() + std::chrono::seconds(30);
    for (sched_yield(); !done(); sched_yield())
        if (Clock::now() > deadline)
            throw std::runtime_error(std::string("timed out waiting for ") + what);
}

class Barrier {
public:
    /// `rxe` must be stock rxe, which completes every request from a work item.
    explicit Barrier(const Device &rxe);
    Barrier(const Barrier &) = delete;
    Barrier &operator=(const Barrier &) = delete;
    ~Barrier();

    void wait() const;

private:
    [[nodiscard]] bool is_alone() const;

    verbs::Cq cq_;
    verbs::Qp qp_;
    int loadavg_ = -1;
};

} // namespace differential
