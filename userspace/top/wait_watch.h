// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "sources/source.h"
#include "top/monitor.h"

namespace dca {

/// Tells the monitor what `stuck` would say.
class WaitWatch {
public:
    /// Reads every context of the monitor's devices, but no more often than that is cheap.
    void update(const Source &source, std::optional<Pid> pid, Monitor &monitor);

private:
    Monitor::Clock::time_point due_;
};

} // namespace dca
