// SPDX-License-Identifier: GPL-2.0
#include "model/far_ends.h"
#include "model/phrases.h"
#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {
namespace {

using dump::Record;
using std::chrono::milliseconds;

constexpr uint64_t rnr_retry_for_ever = 7;

milliseconds age(const Record &context)
{
    const char *field = context.is("FULL_CQC") ? "unpolled_ms" : "progress_ms";
    if (context.number("page_wait") != 0)
        field = "page_wait_ms";
    return milliseconds(static_cast<uint32_t>(context.number(field)));
}

std::string oldest_request(const Record &qp)
{
    return fmt::format("{} wr_id {}", phrases::operation(qp, "oldest_opcode"),
                       qp.number("oldest_wr_id"));
}

std::string rnr_outlook(const Record &qp)
{
    const uint64_t limit = qp.number("rnr_retry");
    if (limit == rnr_retry_for_ever)
        return "rnr_retry is 7, so it will wait for ever";
    return fmt::format("{} of its {} RNR retries are used", qp.number("rnr_retries_used"), limit);
}

std::string silence_outlook(const Record &qp)
{
    if (qp.number("timeout") == 0)
        return "timeout is 0, so it will wait for ever";
    return fmt::format("{} of its {} retries are used, and then it will fail",
                       qp.number("retries_used"), qp.number("retry_cnt"));
}

void explain_request(Diagnosis &wait, const Evidence &evidence)
{
    const Record &qp = wait.context;
    wait.summary = fmt::format("{} has waited {}", oldest_request(qp), format_duration(age(qp)));

    if (qp.number("rnr_retries_used") != 0 && qp.number("retries_used") == 0) {
        wait.cause = "no_receive";
        wait.details = {phrases::no_receive(qp, false) + ", and " + rnr_outlook(qp)};
    } else {
        auto [cause, text] = phrases::explain_silence(qp, evidence);
        wait.cause = std::move(cause);
        wait.details = {std::move(text), silence_outlook(qp)};
    }
}

Diagnosis wait_for_cq(const Record &qp, const Evidence &evidence)
{
    Diagnosis wait = phrases::about(qp, evidence);
    wait.cause = "cq_full";
    wait.summary = fmt::format("{} cannot complete", plural(qp.number("sq_pending"), "request"));
    wait.details = {
        fmt::format("CQ {} is full, and the QP goes on when that is polled", qp.number("send_cqn")),
        "or, if it is being polled, the kernel has no page for the completion"};
    return wait;
}

Diagnosis wait_for_path(const Record &qp, const Evidence &evidence)
{
    Diagnosis wait = phrases::about(qp, evidence);
    wait.cause = "path_busy";
    wait.summary = oldest_request(qp) + " waits for its turn on the wire";
    if (qp.number("path_window") == 0)
        wait.details = {"the netdev's queue is full, so the link is slower than its senders"};
    else
        wait.details = {fmt::format(
            "the QPs that send to this address share a window of {}, and a round trip takes {}",
            plural(qp.number("path_window"), "packet"),
            format_duration(std::chrono::microseconds(qp.number("path_rtt_us"))))};
    return wait;
}

Diagnosis wait_for_page(const Record &qp, const Evidence &evidence)
{
    Diagnosis wait = phrases::about(qp, evidence);
    wait.cause = "page_fault";
    wait.summary = fmt::format("it has waited {} for a page", format_duration(age(qp)));
    wait.details = {
        fmt::format("the on-demand MR with key {:#x} lacks the page at {:#x} of process {}",
                    qp.number("page_key"), qp.number("page_addr"), qp.number("page_pid")),
        "the kernel is reading that from swap or a file, or waits for a userfaultfd handler"};
    return wait;
}

std::optional<Diagnosis> examine_qp(const Record &qp, const Evidence &evidence)
{
    const std::string state = qp.text("state");
    const bool in_flight = qp.number("unacked_psn") != qp.number("unsent_psn");
    const uint64_t pending = qp.number("sq_pending");
    const uint64_t unsignalled = qp.number("unsignalled");
    const bool held = pending != 0 && state == "SQD";
    if (qp.number("page_wait") != 0)
        return wait_for_page(qp, evidence);
    if (qp.number("cq_wait") != 0)
        return wait_for_cq(qp, evidence);
    if (qp.number("path_wait") != 0 && !in_flight)
        return wait_for_path(qp, evidence);
    if ((state != "RTS" && state != "SQD") ||
        (!in_flight && !held && (pending != 0 || unsignalled == 0)))
        return std::nullopt;

    Diagnosis wait = phrases::about(qp, evidence);
    if (in_flight) {
        explain_request(wait, evidence);
    } else if (held) {
        wait.cause = "drained";
        wait.summary = oldest_request(qp) + " has not been sent";
        wait.details = {"the QP is in SQD, and sends nothing until it is moved to RTS"};
    } else {
        wait.cause = "unsignalled";
        wait.summary = fmt::format("{} finished unsignalled {} ago", plural(unsignalled, "send"),
                                   format_duration(age(qp)));
        wait.details = {"without IBV_SEND_SIGNALED or sq_sig_all there is no completion, so a "
                        "program that polls for one will wait for ever"};
    }
    return wait;
}

std::optional<Diagnosis> examine_cq(const Record &cq, const Evidence &evidence)
{
    if (cq.number("pending") == 0)
        return std::nullopt;

    Diagnosis wait = phrases::about(cq, evidence);
    wait.cause = "unpolled";
    wait.summary = fmt::format("nobody has polled it for {}", format_duration(age(cq)));
    wait.details = {fmt::format("it holds {}, and has room for {}",
                                plural(cq.number("pending"), "completion"), cq.number("depth"))};
    if (cq.number("armed") != 0)
        wait.details.emplace_back("it is armed, but only a further completion raises an event");
    else if (cq.number("notified") != 0)
        wait.details.emplace_back("it was not armed again after its last event, so no other will "
                                  "come: call ibv_req_notify_cq() after each");
    return wait;
}

std::optional<Diagnosis> examine(const Record &context, const Evidence &evidence)
{
    return context.is("FULL_CQC") ? examine_cq(context, evidence) : examine_qp(context, evidence);
}

} // namespace

bool is_waiting(const Record &context)
{
    return examine(context, {}).has_value();
}

std::vector<Diagnosis> find_waits(const Evidence &evidence, std::chrono::nanoseconds patience)
{
    std::vector<Diagnosis> waits;
    for (const Record &context : evidence.contexts) {
        // A QP that has never sent has no clock to go by.
        const bool untimed = context.is("FULL_QPC") && context.number("send_wrs") == 0 &&
                             context.number("page_wait") == 0;
        if (age(context) < patience && !untimed)
            continue;
        if (std::optional<Diagnosis> wait = examine(context, evidence))
            waits.push_back(std::move(*wait));
    }

    const FarEnds far_ends(evidence);
    for (Diagnosis &wait : waits) {
        if (wait.cause != "unsignalled")
            wait.other_end = far_ends.of(wait.context);
        if (wait.other_end)
            wait.details.push_back(far_ends.describe(*wait.other_end));
    }

    // A request that cannot go on matters more than a completion that may not be wanted.
    std::stable_partition(waits.begin(), waits.end(), [](const Diagnosis &wait) {
        return wait.cause != "unsignalled" && wait.cause != "unpolled";
    });
    return waits;
}

std::vector<Diagnosis> find_idle(const Evidence &evidence, std::chrono::nanoseconds patience)
{
    std::vector<Diagnosis> idle;
    for (const Record &qp : evidence.contexts) {
        if (!qp.has("spoke_last") || qp.text("state") != "RTS" || qp.number("dest_qpn") == 0 ||
            qp.number("sq_pending") != 0 || qp.number("pid") == kernel_pid)
            continue;
        const bool ours = qp.number("spoke_last") != 0;
        const milliseconds silence(
            static_cast<uint32_t>(qp.number(ours ? "progress_ms" : "heard_ms")));
        // Of two local ends, the one that is waiting for an answer tells of both.
        if (silence < patience || silence.count() == 0 || (!ours && qp.number("peer_exists") != 0))
            continue;

        Diagnosis &pair = idle.emplace_back(phrases::about(qp, evidence));
        pair.cause = "idle";
        pair.summary = fmt::format("its connection to {} has been idle for {}", phrases::peer(qp),
                                   format_duration(silence));
        pair.details = {fmt::format("{} spoke last", ours ? "this end" : "the peer")};
        if (const std::string owner = phrases::peer_owner(qp); !owner.empty())
            pair.details.push_back(owner);
    }
    return idle;
}

} // namespace dca
