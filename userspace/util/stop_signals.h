// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/file.h"

#include <chrono>
#include <csignal>
#include <optional>

namespace dca {

/// While it lives, the signals that ask a program to end only cut wait() short, so that
/// destructors run and whatever the tool changed is put back.
class StopSignals {
public:
    using Clock = std::chrono::steady_clock;
    enum class Wake { stop, deadline, readable, other_signal };

    StopSignals();
    ~StopSignals();
    StopSignals(const StopSignals &) = delete;
    StopSignals &operator=(const StopSignals &) = delete;

    /// The first that holds, in Wake's order. A negative `fd` is never readable.
    [[nodiscard]] Wake wait(int fd, std::optional<Clock::time_point> deadline) const;

private:
    sigset_t previous_{};
    Fd signals_;
};

} // namespace dca
