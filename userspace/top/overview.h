// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "top/frame.h"
#include "top/monitor.h"

namespace dca {

/// The lines at the top of every page: devices, QPs by state, and a graph of each total.
Frame draw_overview(const Monitor &monitor, std::string_view clock, size_t width, bool unicode);

} // namespace dca
