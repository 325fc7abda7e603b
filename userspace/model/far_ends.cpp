// SPDX-License-Identifier: GPL-2.0
#include "model/far_ends.h"

#include "model/phrases.h"

#include <fmt/core.h>

namespace dca {
namespace {

bool has_fault(const dump::Record &qp)
{
    return qp.number("fault_cause") != 0;
}

bool says_more(const dump::Record &qp, const dump::Record &other)
{
    if (has_fault(qp) != has_fault(other))
        return has_fault(qp);
    // The first record of a fault has its time.
    return has_fault(qp) == (qp.number("time") < other.number("time"));
}

std::string fate_of(const dump::Record &qp)
{
    if (has_fault(qp))
        return fmt::format("at {}, {}", qp.text("time"), phrases::summarise_fault(qp));
    if (qp.text("reason") == "DESTROY")
        return fmt::format("it met no error, and was destroyed at {}", qp.text("time"));
    return fmt::format("it is in {}, and has met no error", qp.text("state"));
}

} // namespace

FarEnds::FarEnds(const Evidence &evidence) : evidence_(evidence)
{
    if (evidence.cluster.nodes.empty())
        return;
    for (const auto *records : {&evidence.snapshots, &evidence.contexts, &evidence.far_ends}) {
        for (const dump::Record &qp : *records) {
            if (!qp.is("FULL_QPC"))
                continue;
            const dump::Record *&best = by_device_and_qpn_[{qp.device(), qp.index()}];
            if (best == nullptr || says_more(qp, *best))
                best = &qp;
        }
    }
}

std::optional<dump::Record> FarEnds::of(const dump::Record &qp) const
{
    const std::optional<Path> path = evidence_.cluster.path(qp.device(), qp.text("dgid"));
    if (!path)
        return std::nullopt;

    const auto found = by_device_and_qpn_.find({path->far->device, qp.number("dest_qpn")});
    if (found == by_device_and_qpn_.end() || found->second->number("dest_qpn") != qp.index() ||
        found->second->text("dgid") != qp.text("sgid"))
        return std::nullopt;
    return *found->second;
}

std::string FarEnds::describe(const dump::Record &far) const
{
    return fmt::format("the other end is {}: {}", phrases::about(far, evidence_).subject(),
                       fate_of(far));
}

} // namespace dca
