// SPDX-License-Identifier: GPL-2.0
#include "model/trace_event.h"

#include <fnmatch.h>

#include <algorithm>

namespace dca {

bool is_dca_event(std::string_view name)
{
    return name.starts_with("dca_") || name == "hns_sq_flush_cqe" || name == "hns_rq_flush_cqe";
}

bool event_matches(const std::string &pattern, std::string_view name)
{
    const std::string_view bare = name.substr(name.find('_') + 1);
    if (pattern.find_first_of("*?[") == std::string::npos)
        return pattern == name || pattern == bare ||
               (pattern == "flush" && bare.ends_with("flush_cqe"));
    return fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0 ||
           fnmatch(pattern.c_str(), std::string(bare).c_str(), 0) == 0;
}

bool TraceFilter::wants_event(std::string_view name) const
{
    return events.empty() ||
           std::any_of(events.begin(), events.end(),
                       [name](const std::string &pattern) { return event_matches(pattern, name); });
}

bool TraceFilter::wants(const TraceEvent &event) const
{
    if (!device.empty() && !event.device.empty() && event.device != device)
        return false;
    if (pid && event.process() != *pid)
        return false;
    if (!qpns.empty() && std::find(qpns.begin(), qpns.end(), event.qpn) == qpns.end())
        return false;
    return wants_event(event.name);
}

} // namespace dca
