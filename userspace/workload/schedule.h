// SPDX-License-Identifier: GPL-2.0
// Whose turn it is to send, and when. The busy QPs take turns in order.
#pragma once

#include <cstdint>
#include <optional>

#include "workload/spec.h"

namespace dca::workload {

/// Times count from the start of the traffic.
class Schedule {
public:
    Schedule(Traffic traffic, uint32_t qps);

    [[nodiscard]] uint32_t busy_qps() const { return busy_; }
    [[nodiscard]] bool finished(Duration now) const;
    /// The QP that is to send now, if one is. It keeps its turn until advance().
    [[nodiscard]] std::optional<uint32_t> due(Duration now) const;
    void advance() { ++turns_; }

private:
    [[nodiscard]] Duration time_at_work(Duration now) const;

    Traffic traffic_;
    uint32_t qps_;
    uint32_t busy_;
    uint64_t turns_ = 0;
};

} // namespace dca::workload
