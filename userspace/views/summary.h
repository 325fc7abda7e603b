// SPDX-License-Identifier: GPL-2.0
// The one screen that the tool shows when it is given no command.
#pragma once

#include "model/model.h"
#include "util/json_writer.h"

namespace dca {

void print_summary(const Model &model);
/// Writes the member "devices".
void write_summary(JsonWriter &json, const Model &model);

/// "8192 QPs: 82 attached, 8110 detached, 0 stable"
std::string describe_qps(const std::map<std::string, uint64_t> &by_state);

} // namespace dca
