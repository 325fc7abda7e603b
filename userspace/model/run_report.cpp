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
constexpr std::string_view misuse = finding_kinds[3];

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

bool is_about(const Note &note, const ProcessHistory &process)
{
    return note.pid == process.pid && note.device == process.device;
}

bool is_suppressed(const RunReport &report, const Remark &finding)
{
    return std::ranges::any_of(report.suppressions,
                               [&](const Suppression &each) { return each.covers(finding); });
}

/// What strict mode has missed of `process`; empty for nothing.
std::string unseen_by_strict_mode(const ProcessHistory &process, uint64_t on_record)
{
    if (!process.preloaded)
        return "it opened the device without the preloaded library, so its receives, waits and "
               "call sites were not seen";
    if (process.lost_track)
        return "strict mode lost track of some requests, for lack of room";
    if (process.misuses > on_record)
        return plural(process.misuses - on_record, "finding") + " of it had no room in the log";
    return {};
}

std::string leak_text(const RunReport &report, const ProcessHistory &process)
{
    constexpr size_t shown = 20;
    std::string text =
        fmt::format("{} left the kernel to destroy {}", who(process), describe_leaks(process));
    const std::vector<Remark> leaks = report.leaks_of(process);
    const size_t count = std::min(leaks.size(), shown);
    for (size_t i = 0; i < count; i++)
        text += "\n  " + leaks[i].summary;
    if (count != 0 && process.leaks() > count)
        text += fmt::format("\n  and {} more", process.leaks() - count);
    return text;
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

std::vector<Remark> RunReport::misuses(bool suppressed) const
{
    std::vector<Remark> found;
    for (const Note &note : notes.misuses) {
        Remark finding = explain_misuse(note);
        // Either call of a clash may be named.
        Remark both = finding;
        both.site = note.subject.site;
        both.site.insert(both.site.end(), note.other.site.begin(), note.other.site.end());
        if (is_suppressed(*this, both) == suppressed)
            found.push_back(std::move(finding));
    }
    return found;
}

std::vector<Remark> RunReport::unchecked() const
{
    std::map<std::pair<Pid, std::string_view>, uint64_t> on_record;
    for (const Note &note : notes.misuses)
        on_record[{note.pid, note.device}]++;

    std::vector<Remark> gaps;
    for (const ProcessHistory &process : processes) {
        const Remark gap{
            .kind = unchecked_kind,
            .device = process.device,
            .pid = process.pid,
            .command = process.command,
            .summary = unseen_by_strict_mode(process, on_record[{process.pid, process.device}])};
        if (seed && !gap.summary.empty() && !is_suppressed(*this, gap))
            gaps.push_back(gap);
    }
    return gaps;
}

std::vector<Remark> RunReport::refusals() const
{
    std::vector<Remark> found;
    std::ranges::transform(notes.refusals, std::back_inserter(found), explain_refusal);
    return found;
}

std::vector<Remark> RunReport::leaks_of(const ProcessHistory &process) const
{
    std::vector<Remark> found;
    for (const Note &note : notes.leaks) {
        if (is_about(note, process))
            found.push_back(explain_leak(note));
    }
    return found;
}

std::vector<RunFinding> RunReport::findings() const
{
    std::vector<RunFinding> found;
    for (const ProcessHistory &process : processes) {
        if (process.leaks() != 0)
            found.push_back({leak, leak_text(*this, process)});
        add_qp_errors(*this, process, found);
    }
    for (const Rule &rule : rules) {
        if (rule.fired == 0)
            found.push_back({unfired_rule, fmt::format("rule {} ({}) never fired", rule.id,
                                                       describe_terms(rule.terms))});
    }

    for (const std::vector<Remark> &remarks : {misuses(), unchecked()}) {
        for (const Remark &finding : remarks)
            found.push_back({misuse, finding.kind + ": " + finding.text()});
    }

    const std::string unseen = blind_spot(*this);
    for (const std::string_view kind : {leak, qp_error, misuse}) {
        if (fails_on(kind) && !unseen.empty())
            found.push_back({kind, unseen});
    }
    // Beside another kind it only qualifies that gate, which has checked something.
    if (rules.empty() && fails_on(unfired_rule) && !fails_on(leak) && !fails_on(qp_error) &&
        !fails_on(misuse))
        found.push_back({unfired_rule, "nothing was checked: no rule was armed"});
    return found;
}

bool RunReport::fails_on(std::string_view kind) const
{
    return std::ranges::find(fail_on, kind) != fail_on.end();
}

ExitStatus RunReport::status() const
{
    // Strict mode makes a misuse go wrong, so it is the reason why the command failed.
    if (fails_on(misuse) && !misuses().empty())
        return ExitStatus::findings;
    if (ending.status != 0)
        return static_cast<ExitStatus>(ending.status);
    const auto fatal = [this](const RunFinding &finding) { return fails_on(finding.kind); };
    return std::ranges::any_of(findings(), fatal) ? ExitStatus::findings : ExitStatus::done;
}

} // namespace dca
