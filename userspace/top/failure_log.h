// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "model/diagnosis.h"
#include "sources/source.h"
#include "top/monitor.h"

namespace dca {

/// Puts what `why` would say into the monitor's log, once for each failure.
class FailureLog {
public:
    /// With `pid`, only that process's.
    explicit FailureLog(std::optional<Pid> pid = {}) : pid_(pid) {}

    /// Reads the snapshots of the monitor's devices.
    void update(const Source &source, Monitor &monitor);

    /// All that are on record, oldest first, requested flushes included.
    [[nodiscard]] const std::vector<Diagnosis> &failures() const { return failures_; }

private:
    std::optional<Pid> pid_;
    std::vector<Diagnosis> failures_;
    std::map<std::string, uint64_t> logged_until_; ///< by device: the time of its latest failure
};

} // namespace dca
