// SPDX-License-Identifier: GPL-2.0
#include "workload/run.h"

#include "util/error.h"
#include "workload/schedule.h"
#include "workload/system_memory.h"

#include <algorithm>

namespace dca::workload {
namespace {

using namespace std::chrono_literals;

constexpr Duration tick = 20ms;
constexpr Duration sample_interval = 200ms;
/// Memory has settled when it has not fallen by `noise` in this many samples. They are counted, and
/// not timed, because the whole of a guest can be paused between two of them.
constexpr unsigned quiet_samples = 3;
constexpr int64_t noise = int64_t{128} << 10;

} // namespace

Run::Run(const Spec &spec, Hooks hooks) : spec_(spec), hooks_(std::move(hooks)), crew_(spec) {}

uint64_t Run::progress() const
{
    uint64_t sum = 0;
    for (const Worker &worker : crew_.workers())
        sum += worker.progress;
    return sum;
}

// Returns the time that the slowest worker took.
Duration Run::complete(Phase phase, const std::function<void(Duration)> &meanwhile)
{
    crew_.begin(phase);
    const auto start = Clock::now();
    for (Duration next = sample_interval; !crew_.done(); std::this_thread::sleep_for(tick)) {
        const Duration elapsed = Clock::now() - start;
        if (meanwhile && elapsed >= next) {
            meanwhile(elapsed);
            next = elapsed + sample_interval;
        }
    }
    return std::ranges::max_element(crew_.workers(), {}, &Worker::took)->took;
}

Duration Run::set_up(Phase phase, Progress::Step step)
{
    return complete(phase, [&](Duration elapsed) {
        if (hooks_.interrupted())
            throw Error("interrupted");
        hooks_.show({step, progress(), elapsed});
    });
}

Duration Run::run_traffic(std::vector<int64_t> &memory_samples)
{
    return complete(Phase::traffic, [&](Duration elapsed) {
        if (hooks_.interrupted())
            crew_.end_traffic();
        if (spec_.measure_memory)
            memory_samples.push_back(read_system_memory().used);
        hooks_.show({Progress::Step::sending, progress(), elapsed});
    });
}

// Rings age, and the kernel frees much only after a grace period, so the figure falls for a while.
int64_t Run::settled_memory(Duration at_least)
{
    const auto start = Clock::now();
    int64_t level = read_system_memory().used;
    for (unsigned without_fall = 0;;) {
        std::this_thread::sleep_for(sample_interval);
        crew_.done();
        const Duration elapsed = Clock::now() - start;
        const int64_t used = read_system_memory().used;
        without_fall++;
        if (used < level - noise) {
            level = used;
            without_fall = 0;
        }
        const bool quiet = without_fall >= quiet_samples || elapsed >= spec_.timeout;
        if (quiet && elapsed >= at_least)
            return used;
        hooks_.show({Progress::Step::settling, 0, elapsed});
    }
}

Report Run::perform()
{
    Report report;
    complete(Phase::open);
    report.device = crew_.workers().front().device.data();
    const int64_t baseline = spec_.measure_memory ? settled_memory({}) : 0;

    report.create_time = set_up(Phase::create, Progress::Step::creating);
    report.connect_time = set_up(Phase::connect, Progress::Step::connecting);
    if (spec_.measure_memory)
        report.memory = {.idle = settled_memory(spec_.settle) - baseline};

    std::vector<int64_t> samples;
    report.traffic_time = run_traffic(samples);
    for (uint32_t index = 0; const Worker &worker : crew_.workers()) {
        const Spec share = share_of(spec_, index++);
        report.busy_qps += Schedule(share.traffic, share.shape.qps).busy_qps();
        report.totals.messages += worker.totals.messages;
        report.totals.bytes += worker.totals.bytes;
        report.totals.lost += worker.totals.lost;
        report.totals.latency.merge(worker.totals.latency);
    }
    if (report.memory && report.totals.messages > 0) {
        samples.push_back(read_system_memory().used);
        std::ranges::sort(samples);
        report.memory->busy = samples[samples.size() / 2] - baseline;
        report.memory->peak = samples.back() - baseline;
        report.memory->after = settled_memory(spec_.settle) - baseline;
    }

    complete(Phase::flush);
    for (const Worker &worker : crew_.workers())
        report.flushed += worker.flushed;
    return report;
}

void Run::hold(Duration time)
{
    const auto start = Clock::now();
    while (crew_.done() && !hooks_.interrupted() && Clock::now() - start < time)
        std::this_thread::sleep_for(tick);
}

void Run::finish()
{
    complete(Phase::finish);
}

} // namespace dca::workload
