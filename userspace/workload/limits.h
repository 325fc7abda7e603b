// SPDX-License-Identifier: GPL-2.0
// The limits that a large run meets. The verbs report most of them as a bare ENOMEM; these name the
// limit and say how to raise it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <system_error>

#include "workload/spec.h"
#include "workload/verbs/region.h"

namespace dca::workload {

void check_device_limits(ibv_context *context, const Shape &shape, ibv_mtu mtu);

/// How many reads and atomics a QP keeps in flight, at most and for this traffic.
uint8_t deepest_reads(ibv_context *context);
uint8_t read_depth_for(const Traffic &traffic, ibv_context *context);

/// Throws while there is still memory to say so, unless `wanted` more bytes fit.
void check_free_memory(size_t wanted);

/// A failure names the memlock limit, if that is its cause.
verbs::Region register_buffers(ibv_pd *pd, size_t bytes, unsigned access);

[[noreturn]] void explain_qp_failure(const std::system_error &error, size_t created,
                                     const Shape &shape);

} // namespace dca::workload
