// SPDX-License-Identifier: GPL-2.0
// The workers of a run, one in each process, and the shared memory through which they are led.
// All go through the phases in step, so that the system's memory can be measured between two.
#pragma once

#include "workload/requester.h"
#include "workload/spec.h"

#include <sys/types.h>

#include <array>
#include <atomic>
#include <span>
#include <thread>

namespace dca::workload {

enum class Phase : uint8_t { none, open, create, connect, traffic, flush, finish };

/// What is not atomic may be read once `reached` or `failed` says so.
struct Worker {
    using Text = std::array<char, 512>;

    std::atomic<Phase> reached = Phase::none; ///< the last that it completed
    std::atomic<bool> failed = false;
    std::atomic<uint64_t> progress = 0; ///< QPs or messages, in this phase
    Duration took{};                    ///< by the last phase
    Text device{};
    Text cause{};
    Text mend{};
    Totals totals;
    uint64_t flushed = 0;
};

class Crew {
public:
    /// Forks, so call it before any thread is started. The first worker is a thread of this
    /// process.
    explicit Crew(const Spec &spec);
    ~Crew();
    Crew(const Crew &) = delete;
    Crew &operator=(const Crew &) = delete;

    void begin(Phase phase);
    /// Whether all have completed the phase. Throws if one has failed or died.
    bool done();
    void end_traffic();

    [[nodiscard]] std::span<const Worker> workers() const;

    struct Shared;

private:
    struct Unmap {
        size_t bytes;
        void operator()(Shared *shared) const noexcept;
    };

    void fork_worker(const Spec &spec, uint32_t index);
    void dismiss() noexcept;

    uint32_t size_;
    std::unique_ptr<Shared, Unmap> shared_;
    std::vector<pid_t> children_; ///< of the second and later workers; 0 once reaped
    std::thread thread_;
};

} // namespace dca::workload
