// SPDX-License-Identifier: GPL-2.0
// Reading and writing rdma_dca_test/. Each throws an Error that says what is missing.
#pragma once

#include "sources/injector_records.h"
#include "sources/source.h"
#include "util/file.h"

namespace dca {

Rules read_rules(const Source &source);
Histories read_histories(const Source &source);

/// Returns the rule's number. Throws UsageError, with the module's reason, if it is refused.
uint64_t arm_rule(const Source &source, const Terms &terms);
/// One rule, or all.
void clear_rules(const Source &source, Figure id);

/// While the result is open, `terms` apply to the descendants of this process.
Fd open_session(const Source &source, const std::map<std::string, uint64_t> &terms);

/// For sources/capture.h, which knows what to do with it.
Fd open_capture(const Source &source);

/// While it lives, the module keeps the history of every descendant of this process.
class Descendants {
public:
    explicit Descendants(const Source &source);
    [[nodiscard]] Histories read() const;

private:
    std::string path_;
    Fd file_;
};

} // namespace dca
