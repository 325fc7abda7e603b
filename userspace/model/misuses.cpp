// SPDX-License-Identifier: GPL-2.0
// What each misuse is, what hardware would make of it, and the usual mend.
#include "model/note.h"
#include "util/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {
namespace {

/// An empty detail stands for any. The texts take the arguments that explain_misuse() names.
struct Wording {
    std::string_view kind, detail, summary, hardware, mend;
};

constexpr std::string_view ask_for_more = "ask for more when creating it, or use less";

constexpr std::array wordings{
    Wording{"buffer-modified", "source",
            "the buffer of {request} ({limit} bytes at {value:#x}) changed before it completed",
            "hardware reads a buffer at any time until then, and may send either version",
            "leave it alone until its completion is polled, or send it with IBV_SEND_INLINE"},
    Wording{"buffer-modified", "",
            "the buffer of {request} ({limit} bytes at {value:#x}) was written before it completed",
            "hardware may write there at any time until then, so one of the two writes is lost",
            "prepare the buffer before posting, and leave it alone until its completion is polled"},
    Wording{"mr-in-use", "",
            "{other} was deregistered while {request} was outstanding ({value} in all)",
            "hardware fails such a request with LOC_PROT_ERR, unless it happens to be faster",
            "first poll its completion, or move the QP to the error state or destroy it"},
    Wording{"stale-mr", "local",
            "{request} uses {limit} bytes at {value:#x}, which have been unmapped or replaced "
            "since {other} was registered",
            "hardware goes on using the old pages, so the data goes astray with no error",
            "deregister memory before freeing it, and register it again afterwards"},
    Wording{"stale-mr", "",
            "the peer of {other} used {limit} bytes at {value:#x}, which have been unmapped or "
            "replaced since they were registered",
            "hardware goes on using the old pages, so the data goes astray with no error",
            "deregister memory before freeing it, and give the peer the new key"},
    Wording{"missing-fence", "reads", "{request} reads what the unfinished {earlier} writes",
            "hardware need not wait for that response, and may send the old bytes",
            "post it with IBV_SEND_FENCE, or first poll the earlier request's completion"},
    Wording{"missing-fence", "other_qp",
            "{request} reads what the unfinished {earlier} of {other} writes",
            "hardware keeps no order between QPs, and may send the old bytes",
            "first poll the earlier request's completion: a fence holds only within one QP"},
    Wording{"missing-fence", "inline",
            "{request} sends inline what the unfinished {earlier} writes",
            "inline data is copied during the post, so hardware may send the old bytes",
            "first poll the earlier request's completion: no fence delays that copy"},
    Wording{"missing-fence", "",
            "{request} changes the remote memory that the unfinished {earlier} reads",
            "the peer may carry it out first, and the READ then returns the new bytes",
            "post it with IBV_SEND_FENCE, or first poll the READ's completion"},
    Wording{"sq-overflow", "unsignalled",
            "{request} makes {value} outstanding in a send queue of {limit}",
            "hardware frees an unsignalled request's slot only when a later completion is polled, "
            "and fails this post with ENOMEM",
            "signal at least one in every {limit} requests, and poll its completion"},
    Wording{
        "sq-overflow", "batch",
        "the batch that ends with {request} makes {value} outstanding in a send queue of {limit}",
        "hardware refuses the whole batch", "post smaller batches, or raise max_send_wr"},
    Wording{"sq-overflow", "", "{request} makes {value} outstanding in a send queue of {limit}",
            "hardware frees a slot only when its completion, or a later one, is polled, and fails "
            "this post with ENOMEM",
            "poll the CQ before posting more, or raise max_send_wr"},
    Wording{"cq-overflow", "",
            "{request} makes {value} unpolled completions for {other}, which was created for "
            "{limit}",
            "on hardware the CQ can overrun, which fails every QP that uses it",
            "make the CQ as deep as all the queues that feed it, or poll before posting more"},
    Wording{"lost-wakeup", "armed_late",
            "a thread sleeps on its channel, with {value} unpolled that came before it was armed",
            "the specification raises an event only for a completion that comes after the arm, "
            "though some devices do more",
            "after ibv_req_notify_cq(), poll until the CQ is empty, and only then wait"},
    Wording{"lost-wakeup", "",
            "a thread sleeps on its channel, with {value} unpolled, and the CQ is not armed",
            "each arm gives one event, so on hardware the thread would sleep for ever",
            "after each event call ibv_req_notify_cq(), poll until the CQ is empty, and then wait"},
    Wording{"over-limit", "max_inline_data",
            "{request} has {value} bytes inline, and max_inline_data is {limit}",
            "hardware that grants no more than was asked for refuses the post", ask_for_more},
    Wording{"over-limit", "max_rd_atomic", "{request} was posted, and max_rd_atomic is 0",
            "hardware fails it, or never starts it", "set max_rd_atomic when moving the QP to RTS"},
    Wording{"over-limit", "max_dest_rd_atomic",
            "{request} makes {value} READs and atomics in flight, and the peer's "
            "max_dest_rd_atomic is {limit}",
            "the peer's hardware refuses the excess with REM_INV_REQ_ERR",
            "make max_rd_atomic no more than the peer's max_dest_rd_atomic"},
    Wording{"over-limit", "path_mtu", "its path MTU is {value}, and the port's is {limit}",
            "on a real link the longer packets are lost, and the QP fails with RETRY_EXC_ERR",
            "use active_mtu from ibv_query_port()"},
    Wording{"over-limit", "", "{request} needs a {detail} of {value}, and the queue's is {limit}",
            "hardware that grants no more than was asked for refuses the post", ask_for_more},
    Wording{"not-ready", "send", "{request} was posted before the QP was in RTS",
            "hardware refuses it, drops it, or sends it later, as each driver sees fit",
            "post only after the move to RTS, or after rdma_cm's ESTABLISHED event"},
    Wording{"not-ready", "", "{request} was posted while the QP was in RESET",
            "hardware refuses it, or loses it on the way to INIT", "move the QP to INIT first"},
    Wording{"ud-dropped", "qkey",
            "{datagram} was dropped: its Q_Key is {value:#x}, and the receiver's is {limit:#x}",
            "hardware drops it too, and the sender's completion shows success",
            "give remote_qkey the receiving QP's Q_Key"},
    Wording{"ud-dropped", "no_room",
            "{datagram} was dropped: its {value} bytes and the 40 of its GRH do not fit a receive "
            "of {limit}",
            "hardware drops it or fails the receive, and the sender's completion shows success",
            "make each UD receive 40 bytes longer than the longest message"},
    Wording{"ud-dropped", "", "{datagram} was dropped: no receive was posted",
            "hardware drops it too, and the sender's completion shows success",
            "post receives before the peer learns the QP's number, and keep enough posted"},
};

std::string name_datagram(const Note &note)
{
    if (note.other.number != 0)
        return fmt::format("{} to {}", note.subject.request(), note.other.name());
    return note.subject.wr_id ? "a datagram for " + note.subject.request() : "a datagram";
}

void add_sites(Remark &finding, const Note &note)
{
    const std::string_view lead = note.what == "lost-wakeup"    ? "waiting"
                                  : note.subject.object == "mr" ? "registered"
                                  : note.subject.wr_id          ? "posted"
                                                                : "set";
    add_site(finding, lead, note.subject.site);
    if (note.other.wr_id)
        add_site(finding, "the earlier request was posted", note.other.site);
    else
        add_site(finding, note.what == "mr-in-use" ? "deregistered" : "registered",
                 note.other.site);

    // The call to move is the deregistration.
    if (note.what == "mr-in-use" && !note.other.site.empty())
        finding.site = note.other.site;
}

} // namespace

Remark explain_misuse(const Note &note)
{
    Remark finding = remark_on(note);
    finding.kind = printable(note.what);
    const auto *wording = std::ranges::find_if(wordings, [&](const Wording &each) {
        return each.kind == note.what && (each.detail.empty() || each.detail == note.detail);
    });
    if (wording == wordings.end()) {
        finding.summary = "the module calls it " + printable(note.what + ", " + note.detail);
        return finding;
    }

    const auto fill = [&](std::string_view text) {
        return fmt::format(fmt::runtime(text), fmt::arg("request", note.subject.request()),
                           fmt::arg("earlier", note.other.request()),
                           fmt::arg("other", note.other.name()), fmt::arg("value", note.value),
                           fmt::arg("limit", note.limit), fmt::arg("datagram", name_datagram(note)),
                           fmt::arg("detail", printable(note.detail)));
    };
    finding.summary = fill(wording->summary);
    add_sites(finding, note);
    finding.details.push_back(fill(wording->hardware));
    finding.details.push_back("mend: " + fill(wording->mend));
    if (note.count > 1)
        finding.details.push_back(fmt::format("{} times; this was the first", note.count));
    return finding;
}

} // namespace dca
