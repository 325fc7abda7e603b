// SPDX-License-Identifier: GPL-2.0
// What `run` found out about a command, as text, JSON and JUnit XML.
#pragma once

#include "inject/family.h"
#include "inject/records.h"
#include "util/json_writer.h"

namespace dca::inject {

/// What --fail-on takes.
inline constexpr std::array finding_kinds{"leak", "qp-error", "unfired-rule"};

struct QpFailure {
    std::string device;
    Pid pid = 0;
    uint32_t qpn = 0;
    Figure rule;
    std::string explanation; ///< as `why` gives it
};

struct Finding {
    std::string_view kind;
    std::string text;
};

struct RunReport {
    std::vector<std::string> command;
    std::vector<std::string> fail_on;
    Ending ending;
    std::vector<History> processes;
    std::vector<QpFailure> failures;
    /// Those that could have fired, with only what they did meanwhile.
    std::vector<Rule> rules;

    /// Of every kind, whether or not it is in `fail_on`.
    [[nodiscard]] std::vector<Finding> findings() const;
    [[nodiscard]] bool fails_on(std::string_view kind) const;
    [[nodiscard]] ExitStatus status() const;
};

/// For RunReport::rules, from the rules as they stood before and after.
std::vector<Rule> rules_between(const std::vector<Rule> &before, std::vector<Rule> after);

std::string report_text(const RunReport &report);
std::string report_json(const RunReport &report);
std::string report_junit(const RunReport &report);

} // namespace dca::inject
