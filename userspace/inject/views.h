// SPDX-License-Identifier: GPL-2.0
// Rules and histories, as text and JSON.
#pragma once

#include "inject/records.h"
#include "views/table.h"

namespace dca::inject {

/// As it would be typed: "drop --comm app --nth 3".
std::string describe_terms(const Terms &terms);
/// "app (pid 183)"
std::string describe_process(std::string_view command, uint64_t pid);
/// "2 QPs, 1 MR"
std::string describe_leaks(const History &history);

/// The rule's state, and under it at most `hits` of its latest firings.
std::string describe_rule(const Rule &rule, size_t hits);
/// The members of the rule's object.
void write_rule(JsonWriter &json, const Rule &rule);

Table history_table(std::vector<History> histories);
/// memory_table(), with each process's peaks and rows for those that have gone.
Table memory_history_table(const Model &model, const std::vector<History> &histories);

} // namespace dca::inject
