// SPDX-License-Identifier: GPL-2.0
#include "model/far_ends.h"
#include "model/phrases.h"
#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace dca {
namespace {

using dump::Record;
using phrases::peer;

/// "rkey 0x384"
std::string key(const Record &qp)
{
    return (qp.number("fault_key_is_remote") != 0 ? "rkey " : "lkey ") + qp.text("fault_key");
}

std::string missing_access(const Record &qp)
{
    const uint64_t granted = qp.number("fault_granted");
    return fmt::format("lacks {}; it allows {}",
                       qp.flags("access", qp.number("fault_wanted") & ~granted),
                       granted != 0 ? qp.flags("access", granted) : "only local reads");
}

std::string out_of_bounds(const Record &qp)
{
    const uint64_t before = qp.number("fault_bytes_before");
    const uint64_t distance = before != 0 ? before : qp.number("fault_bytes_past");
    return fmt::format("{} covers {}, and the request {} {} {} it", key(qp),
                       plural(qp.number("fault_region_length"), "byte"),
                       before != 0 ? "starts" : "ends",
                       distance == UINT32_MAX ? "4 GB or more" : plural(distance, "byte"),
                       before != 0 ? "before" : "past");
}

/// Empty for the kernel's addresses, which are hashed.
std::string ranges(const Record &qp)
{
    const bool peer_is_kernel =
        qp.number("peer_exists") != 0 && qp.number("peer_pid") == kernel_pid;
    if (qp.number("pid") == kernel_pid || peer_is_kernel)
        return {};
    const auto range = [&](std::string_view start, std::string_view length) {
        return fmt::format("{:#x} to {:#x}", qp.number(start),
                           qp.number(start) + qp.number(length));
    };
    return fmt::format("the request is from {}, and the MR from {}",
                       range("fault_addr", "fault_length"),
                       range("fault_region_addr", "fault_region_length"));
}

/// Whether the fault is in the lkey of a receive, and so with whoever posted that.
bool is_bad_receive(const Record &qp)
{
    return qp.text("fault_side") != "REQUESTER" && qp.text("fault_cause").starts_with("KEY_") &&
           qp.number("fault_key_is_remote") == 0;
}

/// The kernel knows only the bytes that had come when the room ran out.
std::string receive_too_small(const Record &qp)
{
    const uint64_t sent = qp.text("fault_side") == "PEER" ? qp.number("fault_length") : 0;
    const bool datagram = qp.text("type") == "UD";
    return fmt::format(
        "the receive holds {}, and the message needs {}{}{}",
        plural(qp.number("fault_granted"), "byte"), sent != 0 || datagram ? "" : "at least ",
        sent != 0 ? sent : qp.number("fault_wanted"), datagram ? ", with the 40 of its GRH" : "");
}

std::string remote_nak(const Record &qp)
{
    const std::string status = qp.text("fault_status");
    if (status == "REM_ACCESS_ERR")
        return fmt::format("it denies {} at {} under {}: only the peer knows whether for the "
                           "key, the permission or the bounds",
                           plural(qp.number("fault_length"), "byte"), qp.text("fault_addr"),
                           key(qp));
    if (status == "REM_INV_REQ_ERR")
        return "it calls the request invalid: a receive too small, or a QP without the access flag";
    return "it could not carry out the request, as when its receive has a bad lkey";
}

std::string overrun(uint64_t cqn, uint64_t depth)
{
    return fmt::format("CQ {} overran: it holds {}, and was not polled in time", cqn,
                       plural(depth, "completion"));
}

std::string overrun_of(const Record &qp)
{
    // A requester is told only that the responder lost a completion.
    if (qp.number("fault_granted") == 0)
        return fmt::format("the receive CQ of {} overran: it was not polled in time", peer(qp));
    return overrun(qp.number("fault_key"), qp.number("fault_granted"));
}

/// The QP that noticed gives its own MTU, and the size of the other's packet.
std::string mtu_mismatch(const Record &qp)
{
    const uint64_t own = qp.number("path_mtu");
    const uint64_t noticed = qp.number("fault_granted");
    return fmt::format("the path MTUs differ: QP {} has {}, and {} {}; both QPs need the same",
                       qp.index(), own, peer(qp),
                       noticed != own
                           ? fmt::format("has {}", noticed)
                           : "sends packets of " + plural(qp.number("fault_wanted"), "byte"));
}

std::string bad_response(const Record &qp)
{
    std::string text =
        fmt::format("the response is of the wrong kind or size: {} bytes, where {} were due",
                    qp.number("fault_granted"), qp.number("fault_wanted"));
    if (qp.text("fault_opcode") == "RDMA_READ")
        text += fmt::format("; this QP's path MTU is {}, and the peer's must be the same",
                            qp.number("path_mtu"));
    return text;
}

/// What the fault in `qp` says. In the fixed phrases {0} is the key, {1} wanted and {2} granted.
std::string state_cause(const Record &qp, const std::string &cause)
{
    static const std::map<std::string, std::string_view> fixed{
        {"key_unknown", "{0} is unknown: the device never issued it"},
        {"key_deregistered", "{0} has been deregistered"},
        {"key_invalidated", "{0} has been invalidated, or has not been bound yet"},
        {"key_wrong_pd", "{0} belongs to another protection domain than the QP"},
        {"key_wrong_qp", "{0} is a window that is bound to another QP"},
        {"key_wrong_kind", "{0} is not a kind of key that this request can use"},
        {"key_in_use", "{0} is still bound or registered: invalidate it first"},
        {"bad_opcode", "this QP does not take that operation, or not with those flags"},
        {"bad_sge_count", "it has {1} SGEs, and the QP was created for {2}"},
        {"bad_length", "its length of {1} bytes is wrong: the limit, or the size due, is {2}"},
        {"bad_ah", "its address handle does not exist, or is in another protection domain"},
        {"bad_sequence", "a packet came that cannot follow the one before it"},
        {"misaligned", "an atomic's address must be a multiple of 8"},
        {"no_read_depth", "reads and atomics need max_rd_atomic and max_dest_rd_atomic above 0"},
        {"injected", "nothing was wrong with it"},
    };

    if (const auto phrase = fixed.find(cause); phrase != fixed.end())
        return fmt::format(fmt::runtime(phrase->second), key(qp), qp.number("fault_wanted"),
                           qp.number("fault_granted"));
    if (cause == "key_permission")
        return key(qp) + ' ' + missing_access(qp);
    if (cause == "qp_permission")
        return "the responding QP " + missing_access(qp);
    if (cause == "page_fault")
        return fmt::format("{} is on demand, and its process has no {} memory at {:#x}", key(qp),
                           qp.number("fault_granted") != 0 ? "writable" : "readable",
                           qp.number("fault_addr"));
    if (cause == "key_bounds")
        return out_of_bounds(qp);
    if (cause == "receive_too_small")
        return receive_too_small(qp);
    if (cause == "remote_nak")
        return remote_nak(qp);
    if (cause == "cq_overrun")
        return overrun_of(qp);
    if (cause == "mtu_mismatch")
        return mtu_mismatch(qp);
    if (cause == "bad_response")
        return bad_response(qp);
    if (cause == "rnr_retries")
        return fmt::format("{}, and the RNR retries are spent: rnr_retry is {}",
                           phrases::no_receive(qp, true), qp.number("rnr_retry"));
    if (cause == "requested")
        return fmt::format("that is no error; it flushed {} and {}",
                           plural(qp.number("sq_pending"), "send"),
                           plural(qp.number("rq_pending"), "receive"));
    return "the kernel calls the cause " + cause;
}

bool is_silence(const Record &qp)
{
    return qp.text("fault_status") == "RETRY_EXC_ERR" && qp.text("fault_cause") != "MTU_MISMATCH";
}

std::string summarise(const Record &qp, const std::string &cause)
{
    const std::string side = qp.text("fault_side");
    const std::string operation = phrases::operation(qp, "fault_opcode");
    const uint64_t id = qp.number("fault_wr_id");

    if (cause == "requested")
        return "the program moved it to the error state";
    if (side == "QP")
        return cause == "cq_overrun" ? fmt::format("the completion of wr_id {} was lost", id)
                                     : "it was forced into the error state";
    if (side == "PEER")
        return fmt::format("{} wr_id {} was refused by {}", operation, id, peer(qp));
    if (side == "REQUESTER" && is_silence(qp))
        return fmt::format("{} wr_id {} got no answer in {} {}", operation, id,
                           qp.number("retry_cnt") + 1,
                           qp.number("retry_cnt") != 0 ? "tries" : "try");
    if (side == "REQUESTER")
        return fmt::format("{} wr_id {} failed", operation, id);

    const std::string from = qp.number("dest_qpn") != 0 ? " from " + peer(qp) : "";
    if (qp.number("fault_status") != 0)
        return fmt::format("receive wr_id {} could not take the {}{}", id, operation, from);
    return fmt::format("it refused the {}{}", operation, from);
}

std::string when(const Record &context)
{
    std::string text = "at " + context.text("time");
    if (context.text("reason") != "ERROR")
        text = "before " + context.text("time");
    if (context.number("fault_status") != 0)
        text += ", with status " + context.text("fault_status");
    return text;
}

/// Orders records, which come from several logs in any order. A clock tick can hold many.
std::pair<uint64_t, uint64_t> moment(const Record &context)
{
    return {context.number("time"), context.number("serial")};
}

/// The failures of QPs, and the pairs among them.
class Faults {
public:
    explicit Faults(const Evidence &evidence)
    {
        std::set<std::pair<std::string, uint64_t>> known;
        for (const Record &qp : evidence.snapshots) {
            if (qp.is("FULL_QPC") && qp.text("reason") == "ERROR") {
                known.emplace(qp.device(), qp.index());
                by_qpn_.emplace(qp.index(), &qp);
            }
        }
        // The snapshot of the moment may have been overwritten, or not have been taken.
        std::vector<const Record *> others;
        for (const auto *records : {&evidence.snapshots, &evidence.contexts}) {
            for (const Record &qp : *records) {
                if (qp.number("fault_cause") != 0)
                    others.push_back(&qp);
            }
        }
        std::ranges::stable_sort(others, {}, [](const Record *qp) { return moment(*qp); });
        for (const Record *qp : others) {
            if (known.emplace(qp->device(), qp->index()).second)
                by_qpn_.emplace(qp->index(), qp);
        }
    }

    [[nodiscard]] const auto &all() const { return by_qpn_; }

    /// The latest failure of the QP at the other end that is no later than that of `qp`, or null.
    [[nodiscard]] const Record *of_peer(const Record &qp) const
    {
        const Record *found = nullptr;
        const auto [first, last] = by_qpn_.equal_range(qp.number("dest_qpn"));
        for (auto entry = first; entry != last; ++entry) {
            const Record &other = *entry->second;
            if (&other != &qp && other.number("time") <= qp.number("time") &&
                other.number("dest_qpn") == qp.index() && other.text("sgid") == qp.text("dgid") &&
                other.text("dgid") == qp.text("sgid") &&
                (found == nullptr || moment(other) > moment(*found)))
                found = &other;
        }
        return found;
    }

    /// The responder's record of the request that `qp` had refused, or null.
    [[nodiscard]] const Record *refusal_of(const Record &qp) const
    {
        constexpr uint64_t nak_lifetime_ns = 10'000'000'000;
        const Record *other = qp.text("fault_side") == "PEER" ? of_peer(qp) : nullptr;
        const bool recent =
            other != nullptr && qp.number("time") - other->number("time") < nak_lifetime_ns;
        return recent && other->text("fault_side") != "REQUESTER" &&
                       other->text("fault_side") != "PEER"
                   ? other
                   : nullptr;
    }

private:
    std::multimap<uint64_t, const Record *> by_qpn_;
};

void explain_silence(Diagnosis &failure, const Evidence &evidence, const Record *other)
{
    const Record &qp = failure.context;
    auto [cause, text] = phrases::explain_silence(qp, evidence);
    failure.cause = std::move(cause);
    failure.details = {std::move(text)};
    if (other != nullptr && !failure.other_end && failure.cause != "psn_mismatch" &&
        failure.cause != "unreachable")
        failure.details.push_back(fmt::format("that QP had stopped before, at {}: {}",
                                              other->text("time"),
                                              phrases::summarise_fault(*other)));
}

/// The endings of connections, by device and QP.
using Endings = std::map<std::pair<std::string, uint64_t>, Remark>;

/// Says what lay behind a move to ERR, if the connection manager did.
void explain_ending(Diagnosis &failure, const Endings &endings)
{
    const auto found = endings.find({failure.device(), failure.context.index()});
    if (found == endings.end() || found->second.pid != failure.pid())
        return;

    failure.connection = found->second;
    failure.summary = found->second.summary;
    if (found->second.kind != "disconnected") {
        failure.cause = found->second.kind;
        failure.details = found->second.details;
    }
}

Diagnosis explain(const Record &qp, const Evidence &evidence, const Faults &faults,
                  const Endings &endings, const FarEnds &far_ends)
{
    Diagnosis failure = phrases::about(qp, evidence);
    failure.other_end = far_ends.of(qp);
    failure.cause = lower(qp.text("fault_cause"));
    failure.summary = summarise(qp, failure.cause);

    // A NAK from the wire has no reason in it, but its sender may be a device of this machine.
    // Only the responder knows which of its CQs overran, too.
    const bool secondhand = failure.cause == "remote_nak" || failure.cause == "cq_overrun";
    const Record *refusal = secondhand ? faults.refusal_of(qp) : nullptr;
    const Record &witness = refusal != nullptr ? *refusal : qp;
    failure.rule = witness.number("fault_rule");
    if (is_silence(qp)) {
        explain_silence(failure, evidence, faults.of_peer(qp));
    } else {
        failure.cause = lower(witness.text("fault_cause"));
        failure.details = {state_cause(witness, failure.cause)};
    }

    if (failure.cause == "requested")
        explain_ending(failure, endings);
    if (qp.text("fault_side") == "PEER" && is_bad_receive(witness))
        failure.details.front() = fmt::format("the receive that {} posted is at fault: {}",
                                              peer(qp), failure.details.front());
    if (const std::string text = ranges(witness); failure.cause == "key_bounds" && !text.empty())
        failure.details.push_back(text);
    if (const std::string owner = phrases::peer_owner(qp); !owner.empty())
        failure.details.push_back(owner);
    if (failure.other_end)
        failure.details.push_back(far_ends.describe(*failure.other_end));

    if (qp.number("fault_status") != 0)
        failure.site = evidence.notes.site_of(qp.device(), qp.index(), qp.number("fault_wr_id"));
    if (!failure.site.empty())
        failure.details.push_back("posted in " + describe_site(failure.site));
    if (failure.rule != 0)
        failure.details.push_back(fmt::format("this fault was injected, by rule {}", failure.rule));
    failure.details.push_back(when(qp));
    return failure;
}

/// A CQ that overruns while it takes a flush fails no QP, so nothing else tells of it.
void add_lone_overruns(std::vector<Diagnosis> &failures, const Evidence &evidence)
{
    std::set<std::pair<std::string, uint64_t>> told;
    for (const Diagnosis &failure : failures) {
        if (failure.context.text("fault_cause") == "CQ_OVERRUN")
            told.emplace(failure.device(), failure.context.number("fault_key"));
    }
    for (const Record &cq : evidence.snapshots) {
        if (!cq.is("FULL_CQC") || cq.text("reason") != "ERROR" ||
            told.contains({cq.device(), cq.index()}))
            continue;
        Diagnosis &failure = failures.emplace_back(phrases::about(cq, evidence));
        failure.cause = "cq_overrun";
        failure.summary = "a completion was lost";
        failure.details = {overrun(cq.index(), cq.number("depth")), when(cq)};
    }
}

} // namespace

std::string phrases::summarise_fault(const Record &qp)
{
    return summarise(qp, lower(qp.text("fault_cause")));
}

void join_ends(std::vector<Diagnosis> &failures)
{
    std::set<std::tuple<std::string, uint64_t, std::string>> told;
    for (Diagnosis &failure : std::exchange(failures, {})) {
        if (told.contains({failure.device(), failure.context.index(), failure.cause}))
            continue;
        if (failure.other_end)
            told.emplace(failure.other_end->device(), failure.other_end->index(), failure.cause);
        failures.push_back(std::move(failure));
    }
}

void drop_echoes(std::vector<Diagnosis> &failures)
{
    std::set<std::optional<size_t>> echoes;
    for (const Diagnosis &failure : failures)
        echoes.insert(failure.responder);
    std::erase_if(failures, [&](const Diagnosis &failure) {
        const Record &qp = failure.context;
        const bool own_fault = is_bad_receive(qp) && qp.number("peer_pid") != failure.pid();
        return echoes.contains(failure.id) && qp.text("fault_side") == "RESPONDER" && !own_fault;
    });
}

void group_alike(std::vector<Diagnosis> &failures)
{
    constexpr size_t listed = 8;
    const auto likeness = [](const Diagnosis &failure) {
        std::string key = failure.device() + failure.cause + describe_site(failure.site);
        for (const char *field : {"pid", "peer_pid", "fault_side", "fault_opcode", "fault_status",
                                  "fault_key", "fault_rule", "dgid"})
            key += ' ' + failure.context.text(field);
        return key;
    };

    std::map<std::string, std::vector<size_t>> groups;
    for (size_t i = 0; i < failures.size(); i++)
        groups[failures[i].qpn() ? likeness(failures[i]) : std::to_string(i)].push_back(i);

    std::set<size_t> kept;
    for (const auto &[key, members] : groups) {
        const size_t others = members.size() - 1;
        std::vector<std::string> numbers;
        for (size_t i = 0; i < std::min(others, listed); i++)
            numbers.push_back(std::to_string(failures[members[i]].context.index()));
        if (others != 0)
            failures[members.back()].details.push_back(
                fmt::format("{} failed in the same way: {}{}", plural(others, "other QP"),
                            join(numbers, ", "), others > listed ? " and more" : ""));
        kept.insert(members.back());
    }

    std::vector<Diagnosis> all = std::exchange(failures, {});
    for (const size_t index : kept)
        failures.push_back(std::move(all[index]));
}

std::vector<Diagnosis> explain_failures(const Evidence &evidence)
{
    const Faults faults(evidence);
    const FarEnds far_ends(evidence);
    std::map<const Record *, size_t> ids;
    for (const auto &[qpn, qp] : faults.all())
        ids.emplace(qp, ids.size() + 1);

    Endings endings;
    for (const Connection &end : evidence.connections.ends) {
        if (std::optional<Remark> ending = end.ending(); ending && end.qpn)
            endings[{end.device, *end.qpn}] = std::move(*ending);
    }

    std::vector<Diagnosis> failures;
    for (const auto &[qpn, qp] : faults.all()) {
        Diagnosis &failure =
            failures.emplace_back(explain(*qp, evidence, faults, endings, far_ends));
        failure.id = ids.at(qp);
        if (const Record *refusal = faults.refusal_of(*qp))
            failure.responder = ids.at(refusal);
    }
    add_lone_overruns(failures, evidence);

    std::stable_sort(failures.begin(), failures.end(), [](const Diagnosis &a, const Diagnosis &b) {
        return moment(a.context) < moment(b.context);
    });
    return failures;
}

} // namespace dca
