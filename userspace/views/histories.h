// SPDX-License-Identifier: GPL-2.0
// Processes' histories as tables.
#pragma once

#include "model/history.h"
#include "views/table.h"

namespace dca {

Table history_table(std::vector<ProcessHistory> histories);
/// memory_table(), with each process's peaks and rows for those that have gone.
Table memory_history_table(const Model &model, const std::vector<ProcessHistory> &histories);

} // namespace dca
