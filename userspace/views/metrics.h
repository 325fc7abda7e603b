// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "model/model.h"

namespace dca {

/// The model in Prometheus's text format. No series is per QP, and on each device only the
/// `max_processes` that hold the most have their own; the others are summed as pid="other".
std::string format_metrics(const Model &model, size_t max_processes);

} // namespace dca
