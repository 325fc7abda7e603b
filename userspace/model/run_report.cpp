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

/// Why a lack of leaks or of QP failures would prove nothing; empty if it would.
std::string blind_spot(const RunReport &report)
{
    if (report.ending.left_children)
        return "not everything was checked: children of the command were still running when "
               "--wait ran out";
    if (report.unfollowed != 0)
        return fmt::format("not everything was checked: {} could not be followed",
                           plural(report.unfollowed, "process"));
    if (report.processes.empty())
        return "nothing was checked: no process opened " +
               (report.device.empty() ? "a dca device" : printable(report.device));
    return {};
}

} // namespace

std::string describe_wait_channel(std::string_view channel)
{
    static constexpr std::array<std::pair<std::string_view, const char *>, 11> known{{
        {"ib_uverbs", "waits for a CQ's event, or an asynchronous one"},
        {"ucma_", "waits for an rdma_cm event"},
        {"inet_csk_", "waits for a TCP connection"},
        {"wait_woken", "waits for data on a socket or a terminal"},
        {"sk_wait", "waits for data on a socket"},
        {"futex", "waits for a lock or another thread"},
        {"do_wait", "waits for a child"},
        {"poll", "waits in poll, select or epoll"},
        {"do_select", "waits in poll, select or epoll"},
        {"nanosleep", "sleeps"},
        {"pipe_", "waits on a pipe"},
    }};
    if (channel.empty())
        return "is running, and may be polling";
    for (const auto &[part, words] : known) {
        if (channel.find(part) != std::string_view::npos)
            return words;
    }
    return channel == "0" ? "is blocked" : "is blocked in the kernel's " + printable(channel);
}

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

    const std::string unseen = blind_spot(*this);
    for (const std::string_view kind : {leak, qp_error}) {
        if (fails_on(kind) && !unseen.empty())
            found.push_back({kind, unseen});
    }
    // Beside another kind it only qualifies that gate, which has checked something.
    if (rules.empty() && fails_on(unfired_rule) && !fails_on(leak) && !fails_on(qp_error))
        found.push_back({unfired_rule, "nothing was checked: no rule was armed"});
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
