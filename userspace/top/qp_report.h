// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "model/diagnosis.h"
#include "sources/source.h"
#include "top/frame.h"
#include "top/monitor.h"
#include "top/pages.h"

namespace dca {

/// All that is known of one QP, in lines of at most `width`.
Frame report_qp(const Source &source, const Monitor &monitor,
                const std::vector<Diagnosis> &failures, const Target &target, size_t width);

} // namespace dca
