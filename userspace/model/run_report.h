// SPDX-License-Identifier: GPL-2.0
// What `run` found out about a command.
#pragma once

#include "model/history.h"
#include "model/note.h"
#include "model/rule.h"
#include "util/error.h"

#include <chrono>

namespace dca {

/// What --fail-on takes.
inline constexpr std::array finding_kinds{"leak", "qp-error", "unfired-rule", "misuse"};
/// Where strict mode could not see everything. It fails a gate as a misuse does.
inline constexpr const char *unchecked_kind = "unchecked";

struct Ending {
    int status = 0;          ///< as a shell gives it: 128 and the signal, 124, 126 or 127
    std::string description; ///< "exited with status 0"
    std::chrono::nanoseconds time{};
    bool left_children = false;
    bool timed_out = false;
};

/// "waits for an rdma_cm event", for a thread that sleeps in that kernel function.
std::string describe_wait_channel(std::string_view channel);

struct QpFailure {
    std::string device;
    Pid pid = 0;
    uint32_t qpn = 0;
    Figure rule;
    std::string explanation; ///< as `why` gives it
    Site site;
};

struct RunFinding {
    std::string_view kind;
    std::string text;
};

struct RunReport {
    std::vector<std::string> command;
    std::vector<std::string> fail_on;
    Ending ending;
    std::vector<ProcessHistory> processes;
    std::vector<QpFailure> failures;
    /// Those that could have fired, with only what they did meanwhile.
    std::vector<Rule> rules;
    /// What its processes, QPs and CQs were waiting for when it timed out.
    std::vector<std::string> waits;
    std::string device;      ///< the only one that counts; empty for all
    uint64_t unfollowed = 0; ///< processes that the module had no room for
    Figure seed;             ///< in strict mode
    std::string like;
    std::vector<Suppression> suppressions;
    Notes notes; ///< of `processes`

    /// Those that are suppressed, or those that are not.
    [[nodiscard]] std::vector<Remark> misuses(bool suppressed = false) const;
    [[nodiscard]] std::vector<Remark> unchecked() const;
    [[nodiscard]] std::vector<Remark> refusals() const;
    /// The first of each kind; `process` counts the rest.
    [[nodiscard]] std::vector<Remark> leaks_of(const ProcessHistory &process) const;

    /// Of every kind, whether or not it is in `fail_on`. One that is there, and could not be
    /// checked in full, is a finding too.
    [[nodiscard]] std::vector<RunFinding> findings() const;
    [[nodiscard]] bool fails_on(std::string_view kind) const;
    [[nodiscard]] ExitStatus status() const;
};

} // namespace dca
