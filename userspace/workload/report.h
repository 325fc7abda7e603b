// SPDX-License-Identifier: GPL-2.0
// A run's progress and results, as text and as JSON.
#pragma once

#include "workload/remote.h"
#include "workload/run.h"

namespace dca::workload {

/// On standard error: one line that is redrawn on a terminal, and a line a second elsewhere.
class ProgressLine {
public:
    ProgressLine(const Spec &spec, bool quiet);
    ~ProgressLine() { clear(); }
    ProgressLine(const ProgressLine &) = delete;
    ProgressLine &operator=(const ProgressLine &) = delete;

    void show(const Progress &progress);
    void clear();

private:
    uint32_t qps_;
    bool quiet_;
    bool terminal_;
    bool drawn_ = false;
    Clock::time_point shown_ = Clock::now();
};

void print_text(const Spec &spec, const Report &report);
void print_json(const Spec &spec, const Report &report);
void print_served(const Served &served, bool json);

} // namespace dca::workload
