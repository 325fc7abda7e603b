// SPDX-License-Identifier: GPL-2.0
#include "workload/spec.h"

#include "util/error.h"

#include <algorithm>
#include <array>

namespace dca::workload {
namespace {

constexpr uint32_t max_qps = 1U << 24;
constexpr uint32_t max_depth = 1U << 20;
constexpr uint32_t size_limit = 1U << 30;
constexpr uint32_t max_window = 4096;
constexpr uint8_t max_ack_timeout = 31;

void require(bool holds, const char *otherwise)
{
    if (!holds)
        throw UsageError(otherwise);
}

void validate(const Traffic &traffic, const Shape &shape)
{
    require(!traffic.ops.empty(), "--op needs an operation");
    require(traffic.busy_percent >= 0 && traffic.busy_percent <= 100, "--busy must be 0 to 100");
    require(traffic.period > Duration::zero(), "--period must be more than 0");
    require(traffic.rate >= 0, "--rate cannot be negative");
    require(traffic.messages.value_or(0) <= UINT32_MAX, "--messages must be at most 4294967295");
    require(traffic.flush <= shape.qps, "--flush cannot be more than --qps");
    require(!traffic.uses(Op::send) || shape.receives > 0, "--op send needs --receives above 0");
    const bool only_sends = std::ranges::all_of(traffic.ops, [](Op op) { return op == Op::send; });
    require(!shape.datagram || only_sends, "UD carries only --op send");
}

uint32_t part(uint32_t total, uint32_t parts, uint32_t index)
{
    return total / parts + (index < total % parts ? 1 : 0);
}

} // namespace

bool Traffic::uses(Op op) const
{
    return std::ranges::find(ops, op) != ops.end();
}

void validate(const Shape &shape)
{
    require(shape.qps >= 1 && shape.qps <= max_qps, "--qps must be 1 to 16777216");
    require(shape.depth >= 1 && shape.depth <= max_depth, "--depth must be 1 to 1048576");
    require(shape.receives <= shape.depth, "--receives cannot be more than --depth");
    require(shape.max_size <= size_limit, "--size must be at most 1 GB");
    require(shape.min_size <= shape.max_size, "--min-size cannot be more than --size");
    require(shape.window >= 1 && shape.window <= max_window, "--window must be 1 to 4096");
    require(shape.ack_timeout <= max_ack_timeout, "--ack-timeout must be 0 to 31");
    require(!shape.srq || !shape.random_receives, "--random-receives does not go with --srq");
    require(shape.own_cq == 0 || shape.own_cq >= shape.receives,
            "--own-cq cannot be less than --receives");
    require(shape.own_cq < max_depth, "--own-cq must be less than 1048576");
}

void validate(const Spec &spec)
{
    validate(spec.shape);
    validate(spec.traffic, spec.shape);
    require(spec.processes >= 1 && spec.processes <= max_processes, "--processes must be 1 to 256");
    require(spec.processes <= spec.shape.qps, "--processes cannot be more than --qps");
    require(spec.server.empty() || !spec.gid_index, "--gid-index does not go with --connect");
    require(spec.timeout > Duration::zero(), "--timeout must be more than 0");
}

Spec share_of(const Spec &spec, uint32_t process)
{
    Spec share = spec;
    share.shape.qps = part(spec.shape.qps, spec.processes, process);
    share.shape.seed += process;
    share.traffic.flush = part(spec.traffic.flush, spec.processes, process);
    share.traffic.rate /= spec.processes;
    return share;
}

std::string_view name(Op op)
{
    constexpr std::array<std::string_view, op_count> names{"send", "write", "read", "fetch-add",
                                                           "compare-swap"};
    return names.at(static_cast<size_t>(op));
}

std::string_view name(Pattern pattern)
{
    constexpr std::array<std::string_view, 3> names{"steady", "bursts", "churn"};
    return names.at(static_cast<size_t>(pattern));
}

} // namespace dca::workload
