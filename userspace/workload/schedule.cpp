// SPDX-License-Identifier: GPL-2.0
#include "workload/schedule.h"

#include <cmath>
#include <utility>

namespace dca::workload {

Schedule::Schedule(Traffic traffic, uint32_t qps)
    : traffic_(std::move(traffic)), qps_(qps),
      busy_(static_cast<uint32_t>(std::ceil(qps * traffic_.busy_percent / 100)))
{
}

bool Schedule::finished(Duration now) const
{
    return busy_ == 0 || (traffic_.duration && now >= *traffic_.duration) ||
           (traffic_.messages && turns_ >= *traffic_.messages * busy_);
}

// A pause earns no messages under a rate limit.
Duration Schedule::time_at_work(Duration now) const
{
    if (traffic_.pattern != Pattern::bursts)
        return now;
    return now - now / traffic_.period / 2 * traffic_.period;
}

std::optional<uint32_t> Schedule::due(Duration now) const
{
    const auto period = static_cast<uint64_t>(now / traffic_.period);
    const bool pausing = traffic_.pattern == Pattern::bursts && period % 2 == 1;
    const bool early = traffic_.rate > 0 &&
                       static_cast<double>(turns_) > traffic_.rate * seconds(time_at_work(now));
    if (finished(now) || pausing || early)
        return std::nullopt;
    const uint64_t first = traffic_.pattern == Pattern::churn ? period % qps_ * busy_ : 0;
    return static_cast<uint32_t>((first + turns_ % busy_) % qps_);
}

} // namespace dca::workload
