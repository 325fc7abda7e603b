// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "doctor/host.h"
#include "model/finding.h"

namespace dca {

/// Every check's verdict on `host`: the machine's first, then each device's.
Findings diagnose(const Host &host);

} // namespace dca
