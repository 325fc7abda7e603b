// SPDX-License-Identifier: GPL-2.0
// A whole run: leads the workers through its phases, and measures between them.
#pragma once

#include "workload/crew.h"

#include <functional>

namespace dca::workload {

/// What the whole system used beyond what it did before the QPs were made, in bytes.
struct MemoryCost {
    int64_t idle = 0;            ///< connected, with receives posted
    std::optional<int64_t> busy; ///< the median during the traffic
    std::optional<int64_t> peak;
    std::optional<int64_t> after; ///< idle again
};

struct Report {
    std::string device;
    uint32_t busy_qps = 0;
    Duration create_time{};
    Duration connect_time{}; ///< with the posting of receives
    Duration traffic_time{};
    Totals totals;
    uint64_t flushed = 0;
    std::optional<MemoryCost> memory;
};

struct Progress {
    enum class Step { creating, connecting, settling, sending };

    Step step;
    uint64_t count; ///< QPs or messages so far
    Duration elapsed;
};

class Run {
public:
    struct Hooks {
        std::function<void(const Progress &)> show;
        /// Once true, the traffic or the hold ends in good order, and any earlier phase fails.
        std::function<bool()> interrupted;
    };

    Run(const Spec &spec, Hooks hooks);

    Report perform();
    /// Keeps the QPs as they are.
    void hold(Duration time);
    void finish();

private:
    Duration complete(Phase phase, const std::function<void(Duration)> &meanwhile = {});
    Duration set_up(Phase phase, Progress::Step step);
    Duration run_traffic(std::vector<int64_t> &memory_samples);
    int64_t settled_memory(Duration at_least);
    [[nodiscard]] uint64_t progress() const;

    Spec spec_;
    Hooks hooks_;
    Crew crew_;
};

} // namespace dca::workload
