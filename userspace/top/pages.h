// SPDX-License-Identifier: GPL-2.0
// The lists that `top` shows. Each refers to the monitor's present sample.
#pragma once

#include "top/monitor.h"
#include "views/table.h"

namespace dca {

/// What a row stands for, so that the selection can follow it from sample to sample.
struct Target {
    std::string device;
    std::optional<Pid> pid;
    std::optional<uint32_t> qpn;

    bool operator==(const Target &) const = default;
};

struct Page {
    Table table;
    std::function<Target(size_t)> target;
};

struct GraphStyle {
    size_t cells = 10;
    bool unicode = false;
};

/// The key of the columns that hold a graph, which is neither sorted on nor written as JSON.
constexpr std::string_view graph_key = "history";

Page process_page(const Monitor &monitor, GraphStyle graphs);
Page pool_page(const Monitor &monitor, GraphStyle graphs);
Page qp_page(const Monitor &monitor);
/// Newest first.
Page error_page(const Monitor &monitor);

/// "12:00:01 dca0 QP 17: ..."
std::string describe_error(const LoggedError &error);
std::string time_of_day(std::chrono::system_clock::time_point time);

} // namespace dca
