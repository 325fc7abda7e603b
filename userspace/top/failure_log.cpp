// SPDX-License-Identifier: GPL-2.0
#include "top/failure_log.h"

#include "sources/dumps.h"
#include "util/text.h"

#include <fmt/core.h>

namespace dca {

void FailureLog::update(const Source &source, Monitor &monitor)
{
    failures_ = explain_failures(read_past(source, monitor.model().devices));

    std::vector<Diagnosis> fresh;
    for (const Diagnosis &failure : failures_) {
        if (!failure.requested() && failure.unix_ns() > logged_until_[failure.device()] &&
            (!pid_ || failure.pid() == *pid_))
            fresh.push_back(failure);
    }
    for (const Diagnosis &failure : failures_)
        logged_until_[failure.device()] = failure.unix_ns();

    drop_echoes(fresh);
    for (const Diagnosis &failure : fresh) {
        const std::chrono::nanoseconds time(failure.unix_ns());
        monitor.log({.time = std::chrono::system_clock::time_point(time),
                     .device = failure.device(),
                     .qpn = failure.qpn(),
                     .text = fmt::format("{}: {}: {}", failure.context.text("comm"),
                                         failure.summary, join(failure.details, "; "))});
    }
}

} // namespace dca
