// SPDX-License-Identifier: GPL-2.0
#include "model/note.h"

#include "util/text.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

namespace dca {

std::string Subject::name() const
{
    const std::string kind = upper(printable(object));
    return kind == "MR" || kind == "MW" ? fmt::format("{} {:#x}", kind, number)
                                        : fmt::format("{} {}", kind, number);
}

std::string Subject::request() const
{
    std::string words = printable(operation);
    std::ranges::replace(words, '_', ' ');
    return wr_id ? fmt::format("{} wr_id {}", words, *wr_id) : words;
}

Site Notes::site_of(std::string_view device, uint64_t qpn, uint64_t wr_id) const
{
    const auto found =
        std::find_if(failed_requests.rbegin(), failed_requests.rend(), [&](const Note &note) {
            return note.subject.number == qpn && note.subject.wr_id == wr_id &&
                   note.device == device;
        });
    return found != failed_requests.rend() ? found->subject.site : Site();
}

Remark remark_on(const Note &note)
{
    const Subject &subject = note.subject;
    const Subject &qp = subject.object != "qp" && note.other.object == "qp" ? note.other : subject;
    return {.device = note.device,
            .pid = note.pid,
            .command = note.command,
            .object = subject.number != 0 ? subject.name() : "",
            .qpn = qp.object == "qp" && qp.number != 0 ? Figure(qp.number) : std::nullopt,
            .wr_id = subject.wr_id,
            .unix_ns = note.unix_ns,
            .count = note.count,
            .site = subject.site};
}

void add_site(Remark &remark, std::string_view lead, const Site &site)
{
    if (!site.empty())
        remark.details.push_back(fmt::format("{} in {}", lead, describe_site(site)));
}

Remark explain_leak(const Note &note)
{
    Remark leak = remark_on(note);
    leak.kind = note.subject.object;
    leak.summary = note.subject.name();
    if (!leak.site.empty())
        leak.summary += ", created in " + describe_site(leak.site);
    return leak;
}

bool Suppression::covers(const Remark &finding) const
{
    const auto matches = [](const std::string &pattern, const std::string &text) {
        return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
    };
    const auto is_named = [&](const CallFrame &frame) {
        return matches(function, frame.function) ||
               matches(function, frame.object.substr(frame.object.rfind('/') + 1));
    };
    return matches(kind, finding.kind) &&
           (matches(function, finding.command) || std::ranges::any_of(finding.site, is_named));
}

} // namespace dca
