// SPDX-License-Identifier: GPL-2.0
// Where each receive points, and its wr_id.
//
// A buffer for every posted receive would dwarf the QPs that are being measured, so RC QPs share
// a few megabytes. The sender follows the same plan, and holds a message back while the buffer that
// it would land in is in use.
#pragma once

#include <cstddef>
#include <cstdint>

#include "workload/spec.h"

namespace dca::workload {

class ReceivePlan {
public:
    struct Receive {
        uint64_t wr_id;
        size_t buffer;
        size_t offset; ///< in the area
    };

    explicit ReceivePlan(const Shape &shape);

    /// The Nth receive that is posted on a QP. An SRQ follows the plan of QP 0.
    [[nodiscard]] Receive at(uint32_t qp, uint32_t number) const;

    /// Whether senders have to take turns. They cannot know which buffer of an SRQ, or of a QP that
    /// loses messages, comes next, so those have buffers of their own.
    [[nodiscard]] bool shared() const { return !shape_.srq && !shape_.datagram; }
    [[nodiscard]] size_t buffers() const { return groups_ * shape_.receives; }
    [[nodiscard]] size_t area_bytes() const { return buffers() * stride_; }
    /// What a receive takes before the message: a UD message's network header.
    [[nodiscard]] uint32_t header_bytes() const;

private:
    Shape shape_;
    size_t stride_;
    size_t groups_ = 1; ///< of one buffer for each receive of a QP
};

} // namespace dca::workload
