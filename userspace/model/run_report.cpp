// SPDX-License-Identifier: GPL-2.0
#include "model/run_report.h"

#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {
namespace {

constexpr std::string_view leak = finding_kinds[0];
constexpr std::string_view qp_error = finding_kinds[1];
constexpr std::string_view unfired_rule = finding_kinds[2];

std::string who(const ProcessHistory &process)
{
    return fmt::format("{} on {}", describe_process(process.command, process.pid),
                       printable(process.device));
}

/// The module counts every failure, but may not have kept a snapshot of each.
void add_qp_errors(const RunReport &report, const ProcessHistory &process,
                   std::vector<RunFinding> &found)
{
    uint64_t explained = 0;
    for (const QpFailure &failure : report.failures) {
        if (failure.device == process.device && failure.pid == process.pid) {
            found.push_back({qp_error, failure.explanation});
            explained++;
        }
    }
    if (process.qp_errors > explained) {
        found.push_back(
            {qp_error,
             fmt::format("{} had {} for which no snapshot is left to give the reason", who(process),
                         plural(process.qp_errors - explained, "QP failure"))});
    }
}

} // namespace

std::vector<RunFinding> RunReport::findings() const
{
    std::vector<RunFinding> found;
    for (const ProcessHistory &process : processes) {
        if (process.leaks() != 0)
            found.push_back({leak, fmt::format("{} left the kernel to destroy {}", who(process),
                                               describe_leaks(process))});
        add_qp_errors(*this, process, found);
    }
    for (const Rule &rule : rules) {
        if (rule.fired == 0)
            found.push_back({unfired_rule, fmt::format("rule {} ({}) never fired", rule.id,
                                                       describe_terms(rule.terms))});
    }
    return found;
}

bool RunReport::fails_on(std::string_view kind) const
{
    return std::ranges::find(fail_on, kind) != fail_on.end();
}

ExitStatus RunReport::status() const
{
    if (ending.status != 0)
        return static_cast<ExitStatus>(ending.status);
    const auto fatal = [this](const RunFinding &finding) { return fails_on(finding.kind); };
    return std::ranges::any_of(findings(), fatal) ? ExitStatus::findings : ExitStatus::done;
}

} // namespace dca
