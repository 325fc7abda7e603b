// SPDX-License-Identifier: GPL-2.0
#include "top/wait_watch.h"

#include "sources/dumps.h"
#include "util/error.h"

namespace dca {

void WaitWatch::update(const Source &source, std::optional<Pid> pid, Monitor &monitor)
{
    constexpr int rest_per_work = 20;
    const Monitor::Clock::time_point start = Monitor::Clock::now();
    if (start < due_)
        return;

    std::vector<Diagnosis> waits;
    try {
        waits = find_waits(read_present(source, monitor.model().devices), std::chrono::seconds(1));
    } catch (const Error &error) {
        monitor.log(
            {.device = "top", .text = std::string("cannot see what is waiting: ") + error.what()});
        due_ = Monitor::Clock::time_point::max();
        return monitor.set_waits({});
    }
    // An idle program that signals every Nth send has unsignalled ones, and is not hung.
    std::erase_if(waits, [&](const Diagnosis &wait) {
        return wait.cause == "unsignalled" || (pid && wait.pid() != *pid);
    });
    monitor.set_waits(std::move(waits));
    due_ = start + (Monitor::Clock::now() - start) * rest_per_work;
}

} // namespace dca
