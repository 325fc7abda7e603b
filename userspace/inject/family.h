// SPDX-License-Identifier: GPL-2.0
// Running a command to its end, with whatever it starts.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace dca::inject {

struct Launch {
    std::vector<std::string> command;
    /// How long its children may outlive it before we stop waiting for them.
    std::chrono::nanoseconds grace{};
    /// Keeps our standard output free of its own.
    bool output_to_stderr = false;
};

struct Ending {
    int status = 0;          ///< as a shell gives it: 128 and the signal, 126 or 127
    std::string description; ///< "exited with status 0"
    std::chrono::nanoseconds time{};
    bool left_children = false;
};

/// Signals that ask us to stop are passed on to the command.
Ending run_family(const Launch &launch);

} // namespace dca::inject
