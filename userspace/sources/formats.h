// SPDX-License-Identifier: GPL-2.0
// The debugfs files of rdma_dca, hns and cxgb4. Each parser throws ParseError.
#pragma once

#include "model/model.h"
#include "sources/line_reader.h"

namespace dca {

/// dca/pool
std::vector<Pool> parse_pools(LineReader &lines, std::vector<Gap> &gaps);

/// dca/qp, sorted by QPN
std::vector<Qp> parse_qps(LineReader &lines, std::vector<Gap> &gaps);

/// dca/<pid>/qp: adds the pages held to those of the sorted `qps` that it lists.
void parse_attached_qps(LineReader &lines, std::vector<Qp> &qps, std::vector<Gap> &gaps);

/// qp_states: what netlink would tell, sorted by QPN
std::vector<Qp> parse_qp_states(LineReader &lines, std::vector<Gap> &gaps);

/// qp_counters: adds to the device's sorted QPs.
void parse_qp_counters(LineReader &lines, Device &device, std::vector<Gap> &gaps);

struct Mstats {
    Memory memory;
    std::optional<std::string> command;
};

/// dca/<pid>/mstats
Mstats parse_mstats(LineReader &lines);

/// stats
void parse_usage(LineReader &lines, Device &device);

} // namespace dca
