// SPDX-License-Identifier: GPL-2.0
#include "workload/limits.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "util/error.h"
#include "util/units.h"
#include "workload/system_memory.h"
#include "workload/verbs/device.h"

namespace dca::workload {
namespace {

constexpr int64_t memory_reserve = int64_t{48} << 20;

size_t count_mappings()
{
    std::ifstream maps("/proc/self/maps");
    return static_cast<size_t>(std::count(std::istreambuf_iterator<char>(maps), {}, '\n'));
}

size_t max_map_count()
{
    size_t limit = 0;
    return std::ifstream("/proc/sys/vm/max_map_count") >> limit ? limit : SIZE_MAX;
}

bool pages_on_demand(ibv_context *context)
{
    ibv_device_attr_ex device{};
    verbs::check(ibv_query_device_ex(context, nullptr, &device), "cannot query the device");
    return (device.odp_caps.general_caps & IBV_ODP_SUPPORT) != 0;
}

} // namespace

void check_device_limits(ibv_context *context, const Shape &shape, ibv_mtu mtu)
{
    const ibv_device_attr device = verbs::query_device(context);
    const auto at_most = [&](const char *option, uint32_t wanted, int64_t limit, const char *what) {
        if (wanted > limit)
            throw Error(fmt::format("{} {} is too much: {} allows {} {}", option, wanted,
                                    ibv_get_device_name(context->device), limit, what));
    };
    at_most("--qps", shape.qps, device.max_qp, "QPs");
    at_most("--depth", shape.depth, device.max_qp_wr, "requests in a queue");
    if (shape.on_demand && !pages_on_demand(context))
        throw Error(fmt::format("{} has no on-demand paging", ibv_get_device_name(context->device)),
                    "Leave out --on-demand.");
    if (shape.datagram) {
        at_most("--size", shape.max_size, verbs::mtu_bytes(mtu), "bytes in a UD message, its MTU");
    } else {
        at_most("--size", shape.max_size, verbs::query_port(context).max_msg_sz,
                "bytes in a message");
    }
}

uint8_t deepest_reads(ibv_context *context)
{
    constexpr int enough = 16;
    const ibv_device_attr device = verbs::query_device(context);
    return static_cast<uint8_t>(
        std::min({device.max_qp_rd_atom, device.max_qp_init_rd_atom, enough}));
}

// Depth costs memory on some devices, so it is not asked for without need.
uint8_t read_depth_for(const Traffic &traffic, ibv_context *context)
{
    const bool reads =
        traffic.uses(Op::read) || traffic.uses(Op::fetch_add) || traffic.uses(Op::compare_swap);
    return reads ? deepest_reads(context) : 1;
}

void check_free_memory(size_t wanted)
{
    const int64_t available = read_system_memory().available;
    if (available - memory_reserve < 0 ||
        static_cast<size_t>(available - memory_reserve) < wanted) {
        throw Error(
            fmt::format("this run needs more memory than the {} MB that the system has left",
                        available >> 20),
            "Lower --qps, --depth, --size or --window.");
    }
}

verbs::Region register_buffers(ibv_pd *pd, size_t bytes, unsigned access)
{
    try {
        return {pd, std::max<size_t>(bytes, 1), access};
    } catch (const std::system_error &error) {
        rlimit limit{};
        const bool refused = error.code().value() == ENOMEM || error.code().value() == EPERM;
        if (!refused || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
            throw;
        throw Error(
            fmt::format("cannot register another {} kB of buffers under a memlock limit of {} kB; "
                        "raise it with `ulimit -l`, or lower --size, --window or --receives",
                        bytes / kilobyte, limit.rlim_cur / kilobyte));
    }
}

void explain_qp_failure(const std::system_error &error, size_t created, const Shape &shape)
{
    // The rxe provider maps each ring by itself.
    const size_t maps_per_qp = shape.own_cq != 0 ? 3 : 2;
    const uint32_t wanted = shape.qps;
    const std::string failure = fmt::format("cannot create QP {} of {}", created + 1, wanted);
    const size_t mappings = count_mappings();
    const size_t limit = max_map_count();
    if (mappings + maps_per_qp < limit)
        throw std::system_error(error.code(), failure);
    constexpr size_t spare = 1000;
    throw Error(
        fmt::format("{}: the process has reached vm.max_map_count, which is {}", failure, limit),
        fmt::format(
            "Raise it with 'sysctl vm.max_map_count={}', or spread the QPs with --processes.",
            mappings + maps_per_qp * (wanted - created) + spare));
}

} // namespace dca::workload
