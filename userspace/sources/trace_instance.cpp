// SPDX-License-Identifier: GPL-2.0
#include "sources/trace_instance.h"

#include "sources/procfs.h"
#include "sources/source.h"
#include "util/error.h"
#include "util/owned.h"
#include "util/text.h"
#include "util/units.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

// libtracefs 1.6's header calls this with an int for an enum, which C++ takes only by an overload.
int tracefs_hist_command(tracefs_instance *instance, struct tracefs_hist *hist, int command);
extern "C" {
#include <tracefs.h>
}

#include <algorithm>
#include <cerrno>

namespace dca {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view instance_prefix = "rdma-dca-stat.";
/// Sleeping, not polling, spares the traced program a wake-up for each event.
constexpr auto idle_period = 50ms;

using List = Owned<char *, tracefs_list_free>;

std::vector<std::string> strings_of(const List &list)
{
    return {list.get(), list.get() + (list ? tracefs_list_size(list.get()) : 0)};
}

void remove_instance(tracefs_instance *instance)
{
    tracefs_instance_destroy(instance);
    tracefs_instance_free(instance);
}

/// SIGKILL leaves an instance behind. The kernel refuses to remove one that is still being read.
void remove_orphans()
{
    for (const std::string &name : strings_of(List(tracefs_instances(nullptr)))) {
        const Figure pid = name.starts_with(instance_prefix)
                               ? to_number(name.substr(instance_prefix.size()))
                               : Figure();
        if (!pid ||
            (*pid != static_cast<uint64_t>(getpid()) && path_exists(fmt::format("/proc/{}", *pid))))
            continue;
        if (tracefs_instance *orphan = tracefs_instance_alloc(nullptr, name.c_str()))
            remove_instance(orphan);
    }
}

tracefs_instance *create_instance()
{
    if (!module_loaded(drivers::dca) && !module_loaded("hns_roce_hw_v2"))
        throw Error("the rdma_dca module is not loaded", mends::load_module);
    if (find_mount("tracefs").empty() && find_mount("debugfs").empty())
        throw Error("tracefs is not mounted",
                    "Mount it with 'mount -t tracefs none /sys/kernel/tracing'.");

    tracefs_set_loglevel(TEP_LOG_NONE);
    remove_orphans();
    tracefs_instance *instance =
        tracefs_instance_create(fmt::format("{}{}", instance_prefix, getpid()).c_str());
    const int code = errno;
    if (instance == nullptr && geteuid() != 0)
        throw Error("no permission to use tracefs", mends::be_root);
    if (instance == nullptr)
        throw SystemError(code, "cannot create a tracefs instance");
    return instance;
}

/// `filter` for the kernel; nothing if an event with these fields can never pass it.
std::optional<std::string> kernel_filter(const TraceFilter &filter, std::string_view format)
{
    const auto has = [format](std::string_view field) {
        return format.find(fmt::format(" {};", field)) != std::string_view::npos ||
               format.find(fmt::format(" {}[", field)) != std::string_view::npos;
    };

    std::vector<std::string> clauses;
    if (!filter.device.empty() && has("dev"))
        clauses.push_back(fmt::format("dev == \"{}\"", filter.device));
    if (filter.pid && has("owner"))
        clauses.push_back(fmt::format("owner == {}", *filter.pid));
    if (!filter.qpns.empty()) {
        if (!has("qpn") && !has("object"))
            return std::nullopt;
        std::vector<std::string> choices;
        for (const uint32_t qpn : filter.qpns)
            choices.push_back(fmt::format("{} == {}", has("qpn") ? "qpn" : "object", qpn));
        clauses.push_back('(' + join(choices, " || ") + ')');
    }
    return join(clauses, " && ");
}

} // namespace

TraceInstance::TraceInstance(const TraceFilter &filter, uint64_t buffer_size)
    : instance_(create_instance(), remove_instance)
{
    // An instance starts with the options of the top level, which may be anybody's. trace_pipe
    // takes its format from them when it is opened.
    for (const auto &[option, value] : {std::pair{"raw", "0"},
                                        {"hex", "0"},
                                        {"bin", "0"},
                                        {"latency-format", "0"},
                                        {"fields", "0"},
                                        {"context-info", "1"},
                                        {"record-tgid", "1"}}) {
        if (const std::string file = path(fmt::format("options/{}", option)); path_exists(file))
            write_attribute(file, value);
    }
    pipe_ = open_file(path("trace_pipe"), O_RDONLY | O_NONBLOCK);
    write_attribute(path("trace_clock"), "mono"); // The default is not comparable between CPUs.
    write_attribute(path("buffer_size_kb"),
                    std::to_string(std::max<uint64_t>(buffer_size / kilobyte, 4)));

    enable("rdma_dca", filter);
    enable("hns_roce", filter);
    if (event_count_ == 0)
        throw Error("no tracepoint of this kernel passes the filters",
                    "The events are in /sys/kernel/tracing/events/rdma_dca.");
}

std::string TraceInstance::path(std::string_view file) const
{
    const Owned<char, tracefs_put_tracing_file> directory(
        tracefs_instance_get_dir(instance_.get()));
    if (!directory)
        throw Error("the tracefs instance has gone");
    return fmt::format("{}/{}", directory.get(), file);
}

void TraceInstance::enable(const char *system, const TraceFilter &filter)
{
    for (const std::string &event : strings_of(List(tracefs_system_events(nullptr, system)))) {
        if (!is_dca_event(event) || !filter.wants_event(event))
            continue;
        const std::string directory = path(fmt::format("events/{}/{}/", system, event));
        const std::optional<std::string> condition =
            kernel_filter(filter, read_file(directory + "format"));
        if (!condition)
            continue;
        if (!condition->empty())
            write_attribute(directory + "filter", *condition);
        write_attribute(directory + "enable", "1");
        event_count_++;
    }
}

size_t TraceInstance::read(std::span<char> buffer, const StopSignals &signals,
                           std::optional<StopSignals::Clock::time_point> deadline)
{
    for (auto pause = 0ms;; pause = idle_period) {
        const auto now = StopSignals::Clock::now();
        if (recording_ && (signals.wait(-1, now + pause) == StopSignals::Wake::stop ||
                           (deadline && now >= *deadline))) {
            tracefs_trace_off(instance_.get());
            recording_ = false;
        }

        const ssize_t size = ::read(pipe_.get(), buffer.data(), buffer.size());
        if (size > 0)
            return static_cast<size_t>(size);
        if (size < 0 && errno != EAGAIN && errno != EINTR)
            throw SystemError(errno, "cannot read trace_pipe");
        if (!recording_)
            return 0;
    }
}

} // namespace dca
