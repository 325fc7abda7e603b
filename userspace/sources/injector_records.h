// SPDX-License-Identifier: GPL-2.0
// What the module's rdma_dca_test/ files say: the injection rules, and processes' histories.
#pragma once

#include "model/history.h"
#include "model/rule.h"
#include "sources/line_reader.h"

namespace dca {

namespace test_files {
constexpr const char *control = "rdma_dca_test/control";
constexpr const char *rules = "rdma_dca_test/rules";
constexpr const char *processes = "rdma_dca_test/processes";
constexpr const char *descendants = "rdma_dca_test/descendants";
constexpr const char *notes = "rdma_dca_test/notes";
constexpr const char *connections = "rdma_dca_test/connections";
constexpr const char *session = "rdma_dca_test/session";
constexpr const char *capture = "rdma_dca_test/capture";
} // namespace test_files

// These throw ParseError. Lines and terms that a later module may add are passed over.
Rules parse_rules(LineReader &lines);
Histories parse_histories(LineReader &lines);

/// The form that the control file takes.
std::string format_terms(const Terms &terms);

} // namespace dca
