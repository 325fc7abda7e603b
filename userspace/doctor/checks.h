// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "doctor/host.h"
#include "model/finding.h"

namespace dca {

/// Every check's verdict on `host`: the machine's first, then each device's.
/// With `qps`, also whether one process could have that many.
Findings diagnose(const Host &host, uint64_t qps = 0);

} // namespace dca
