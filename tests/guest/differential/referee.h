// SPDX-License-Identifier: GPL-2.0
// Running programs on two devices, step by step, and comparing.
#pragma once

#include "barrier.h"
#include "comparison.h"

namespace differential {

struct RuleUse {
    const Rule *rule = nullptr;
    uint64_t count = 0;
};

/// How much was compared.
struct Totals {
    uint64_t steps = 0;
    uint64_t successes = 0; ///< completions
    uint64_t errors = 0;    ///< the same
    uint64_t events = 0;    ///< of both kinds
};

std::vector<RuleUse> all_rules();

class Referee {
public:
    Referee(const std::string &rxe, const std::string &ours, bool verbose);

    /// Returns false, having printed the program, if it shows a difference that is not listed.
    bool run(uint64_t seed);

    [[nodiscard]] const Totals &totals() const { return totals_; }
    [[nodiscard]] const std::vector<RuleUse> &rules() const { return rules_; }

private:
    enum class Verdict { kSame, kParted, kDifferent };

    Verdict judge(Comparison &comparison, std::string &listed);
    void count(const Outcome &outcome);
    void print_outcomes(const Outcome &rxe, const Comparison &comparison,
                        const std::string &listed) const;
    void print_difference(const Comparison &comparison) const;
    bool compare(const Program &program, uint64_t seed, size_t &done);

    Device rxe_;
    Device ours_;
    Barrier barrier_;
    bool verbose_;
    std::vector<RuleUse> rules_ = all_rules();
    std::vector<uint8_t> memory_before_;
    Totals totals_;
};

} // namespace differential
