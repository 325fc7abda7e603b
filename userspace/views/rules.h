// SPDX-License-Identifier: GPL-2.0
// Injection rules, as text and JSON.
#pragma once

#include "model/rule.h"
#include "util/json_writer.h"

namespace dca {

/// The rule's state, and under it at most `hits` of its latest firings.
std::string describe_rule(const Rule &rule, size_t hits);
/// The members of the rule's object.
void write_rule(JsonWriter &json, const Rule &rule);

} // namespace dca
