// SPDX-License-Identifier: GPL-2.0
// The rules that inject faults, and where each has fired.
#pragma once

#include "model/model.h"

namespace dca {

/// The module counts chances out of this.
constexpr uint64_t certain = 1'000'000'000;

/// What a rule says. A selector that is empty takes all.
struct Terms {
    std::string fault;
    std::string device;
    std::string command;
    std::string object;
    std::string opcode; ///< as RDMA_WRITE
    Figure wr_id;
    Figure pid, qpn;
    Figure nth;
    Figure count; ///< 0 for no limit
    Figure chance, seed;
    Figure ms;

    [[nodiscard]] std::optional<double> probability() const;
};

/// One firing of a rule.
struct Hit {
    uint64_t match = 0;
    uint64_t time_ns = 0; ///< since 1970
    std::string device;
    std::string command;
    std::string object;
    Figure pid, qpn;
    uint64_t psn = 0;
};

struct Rule {
    uint64_t id = 0;
    Terms terms;
    uint64_t matches = 0;
    uint64_t fired = 0;
    std::vector<Hit> hits; ///< the latest, oldest first

    [[nodiscard]] bool spent() const { return fired > 0 && terms.count == fired; }
};

struct Rules {
    bool hooks_enabled = false; ///< whether the data path is looking for rules at all
    std::vector<Rule> rules;
};

/// As it would be typed: "drop --comm app --nth 3".
std::string describe_terms(const Terms &terms);

/// The rules that could have fired between two readings, with only what they did meanwhile.
std::vector<Rule> rules_between(const std::vector<Rule> &before, std::vector<Rule> after);

} // namespace dca
