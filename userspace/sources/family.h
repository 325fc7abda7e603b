// SPDX-License-Identifier: GPL-2.0
// Running a command to its end, with whatever it starts.
#pragma once

#include "model/run_report.h"
#include "sources/user.h"

#include <functional>

namespace dca {

struct Launch {
    std::vector<std::string> command;
    /// How long its children may outlive it before we stop waiting for them.
    std::chrono::nanoseconds grace{};
    /// Keeps our standard output free of its own.
    bool output_to_stderr = false;
    std::optional<User> user;
    /// Added to ours, or in place of it.
    std::map<std::string, std::string> environment;
    std::optional<std::chrono::nanoseconds> timeout;
    /// Called when the time has run out, with the processes that are about to be ended.
    std::function<void(const std::vector<Pid> &)> on_timeout;
};

/// Signals that ask us to stop are passed on to the command.
Ending run_family(const Launch &launch);

/// Replaces this process with `command`. If it cannot, it says why, and returns a shell's status.
int become(std::vector<std::string> command);

} // namespace dca
