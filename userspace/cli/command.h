// SPDX-License-Identifier: GPL-2.0
// One command of the tool. commands/commands.cpp lists them all.
#pragma once

#include "cli/spec.h"
#include "util/error.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dca {

/// The options that stand before or after any command.
struct Globals {
    bool json = false;
    std::string device;          ///< empty for all
    std::optional<uint32_t> pid; ///< 0 is the kernel
    std::string debugfs;         ///< empty for this machine's mount
    std::string from;            ///< a bundle; empty for this machine
};

class Command {
public:
    Command() = default;
    virtual ~Command() = default;
    Command(const Command &) = delete;
    Command &operator=(const Command &) = delete;

    /// Names the command and binds its options to members, which are set before run().
    virtual void describe(Spec &spec) = 0;
    /// Throws Error to fail.
    virtual ExitStatus run(const Globals &globals) = 0;
};

/// The first is the one that runs when none is named.
std::vector<std::unique_ptr<Command>> make_commands();

} // namespace dca
