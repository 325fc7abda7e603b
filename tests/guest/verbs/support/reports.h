// SPDX-License-Identifier: GPL-2.0
// What the module says of itself: debugfs, port counters and parameters. These readers share
// nothing with the tool's, so that a fault in one cannot hide a fault in the other.
#pragma once

#include <unistd.h>

#include <map>
#include <string>
#include <vector>

#include "support/system.h"

namespace dca::test {

// A table's row, by column heading.
using Row = std::map<std::string, std::string>;
using Figures = std::map<std::string, uint64_t>;

struct Usage {
    uint64_t total = 0;
    uint64_t current = 0;
    uint64_t max = 0;
    uint64_t fail = 0;
};

std::filesystem::path parameter_path(const std::string &name);
// Sets a module parameter while it lives.
Setting parameter(const std::string &name, uint64_t value);
// Values of dca_idle_ms.
inline constexpr uint64_t kDetachAtOnce = 0;
inline constexpr uint64_t kNeverDetach = 3'600'000;

class Reports {
public:
    explicit Reports(std::string device) : device_(std::move(device)) {}

    [[nodiscard]] std::filesystem::path path(const std::string &file) const;
    [[nodiscard]] std::vector<Row> table(const std::string &file) const;
    // Empty if the table has no such QP.
    [[nodiscard]] Row qp_row(const std::string &file, uint32_t qpn) const;

    // As dca/qp gives it: detached, attached-N or stable.
    [[nodiscard]] std::string qp_state(uint32_t qpn) const;
    // Waits for the QP to give all its pages back.
    [[nodiscard]] bool detaches(uint32_t qpn) const;
    // Waits for all the CQs of this process to.
    [[nodiscard]] bool cqs_detach() const;
    // The whole numbers of a process's mstats, in the file's units.
    [[nodiscard]] Figures mstats(pid_t pid = getpid()) const;

    [[nodiscard]] std::map<std::string, Usage> stats() const;
    // The Current column of stats.
    [[nodiscard]] Figures in_use() const;
    // Waits for that column to be as it was. Returns the column.
    [[nodiscard]] Figures settle_at(const Figures &expected) const;

    [[nodiscard]] uint64_t counter(const std::string &name) const;

private:
    std::string device_;
};

// A port counter, from the moment when this was made.
class Counter {
public:
    Counter(const std::string &device, std::string name)
        : reports_(device), name_(std::move(name)), start_(reports_.counter(name_))
    {
    }

    [[nodiscard]] uint64_t rise() const { return reports_.counter(name_) - start_; }
    [[nodiscard]] bool rises(uint64_t amount = 1) const
    {
        return eventually([&] { return rise() >= amount; });
    }

private:
    Reports reports_;
    std::string name_;
    uint64_t start_;
};

} // namespace dca::test
