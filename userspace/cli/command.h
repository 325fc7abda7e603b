// SPDX-License-Identifier: GPL-2.0
// One command of the tool. commands/commands.cpp lists them all.
#pragma once

#include "cli/globals.h"
#include "cli/spec.h"
#include "util/error.h"

#include <memory>
#include <vector>

namespace dca {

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

/// Binds the global options to `globals`.
Spec describe_globals(Globals &globals);

/// The first is the one that runs when none is named.
using Commands = std::vector<std::unique_ptr<Command>>;

} // namespace dca
