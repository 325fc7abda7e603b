// SPDX-License-Identifier: GPL-2.0
// What the module's rdma_dca_test/ files say: the injection rules, and processes' histories.
#pragma once

#include "model/model.h"
#include "sources/line_reader.h"

#include <array>

namespace dca::inject {

namespace test_files {
constexpr const char *control = "rdma_dca_test/control";
constexpr const char *rules = "rdma_dca_test/rules";
constexpr const char *processes = "rdma_dca_test/processes";
constexpr const char *descendants = "rdma_dca_test/descendants";
} // namespace test_files

inline constexpr std::array object_kinds{"pd", "cq", "qp", "srq", "mr", "mw", "ah"};

/// The module counts chances out of this.
constexpr uint64_t certain = 1'000'000'000;

/// What a rule says. A selector that is empty takes all.
struct Terms {
    std::string fault;
    std::string device;
    std::string command;
    std::string object;
    Figure pid, qpn;
    Figure nth;
    Figure count; ///< 0 for no limit
    Figure chance, seed;
    Figure ms;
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

/// One process on one device. Peaks are bytes.
struct History {
    std::string device;
    Pid pid = 0;
    std::string command;
    uint64_t began_ns = 0;
    Figure ended_ns;
    uint64_t qp_errors = 0;
    uint64_t peak_held = 0;
    uint64_t peak_rings = 0;
    uint64_t peak_cqs = 0;
    uint64_t peak_pinned = 0;
    std::array<uint64_t, object_kinds.size()> leaked{};

    [[nodiscard]] uint64_t leaks() const;
};

struct Histories {
    /// In the order that they began. A process that opened a device several times is one.
    std::vector<History> processes;
    uint64_t lost = 0;
};

// These throw ParseError. Lines and terms that a later module may add are passed over.
Rules parse_rules(LineReader &lines);
Histories parse_histories(LineReader &lines);

/// The form that the control file takes.
std::string format_terms(const Terms &terms);

} // namespace dca::inject
