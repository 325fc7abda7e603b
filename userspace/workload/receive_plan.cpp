// SPDX-License-Identifier: GPL-2.0
#include "workload/receive_plan.h"

#include <algorithm>

#include "workload/payload.h"
#include "workload/verbs/qp.h"

namespace dca::workload {
namespace {

constexpr size_t shared_bytes = size_t{4} << 20;
// A random receive starts anywhere in this many first bytes of its buffer.
constexpr size_t jitter = 64;

} // namespace

ReceivePlan::ReceivePlan(const Shape &shape)
    : shape_(shape), stride_(buffer_stride(jitter + header_bytes() + shape.max_size))
{
    if (shared() && shape.receives > 0)
        groups_ = std::clamp<size_t>(shared_bytes / (stride_ * shape.receives), 1, shape.qps);
    else if (!shape.srq)
        groups_ = shape.qps;
}

uint32_t ReceivePlan::header_bytes() const
{
    return shape_.datagram ? verbs::kGrhBytes : 0;
}

ReceivePlan::Receive ReceivePlan::at(uint32_t qp, uint32_t number) const
{
    const uint32_t position = number % shape_.receives;
    size_t buffer = qp % groups_ * shape_.receives + position;
    if (!shape_.random_receives)
        return {.wr_id = message_key(qp, position), .buffer = buffer, .offset = buffer * stride_};
    const uint64_t wr_id = hash(~shape_.seed, message_key(qp, number));
    const uint64_t place = hash(shape_.seed, wr_id);
    if (shared())
        buffer = place / jitter % buffers();
    return {.wr_id = wr_id, .buffer = buffer, .offset = buffer * stride_ + place % jitter};
}

} // namespace dca::workload
