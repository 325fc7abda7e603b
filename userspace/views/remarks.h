// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "model/connection.h"
#include "views/table.h"

namespace dca {

/// The members `function`, `file` and `line` of the program's own call, and `stack`.
void write_site(JsonWriter &json, const Site &site);
/// The member `key`, an array.
void write_remarks(JsonWriter &json, std::string_view key, const std::vector<Remark> &remarks);

Table cm_id_table(std::vector<CmId> ids);

} // namespace dca
