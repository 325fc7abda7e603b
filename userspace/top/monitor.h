// SPDX-License-Identifier: GPL-2.0
// Turns a series of models into rates, histories, peaks and a log of errors.
#pragma once

#include "model/diagnosis.h"

#include <chrono>
#include <deque>

namespace dca {

/// Per second; empty until there are two samples.
using Rate = std::optional<double>;

class History {
public:
    void add(const std::optional<double> &value);

    [[nodiscard]] const std::optional<double> &latest() const { return latest_; }
    /// Since the first value, even if that has left the history.
    [[nodiscard]] double peak() const { return peak_; }
    /// The last `cells` values as bars that are scaled to the largest of them.
    [[nodiscard]] std::string graph(size_t cells, bool unicode) const;

private:
    std::deque<double> values_;
    std::optional<double> latest_;
    double peak_ = 0;
};

struct Traffic {
    Rate tx_bytes, rx_bytes, requests;
};

struct ProcessActivity {
    uint64_t qps = 0;
    Traffic traffic;
    History held, throughput;
};

struct LoggedError {
    std::chrono::system_clock::time_point time = std::chrono::system_clock::now();
    std::string device;
    std::optional<uint32_t> qpn;
    std::string text;
};

class Monitor {
public:
    using Clock = std::chrono::steady_clock;
    using ProcessKey = std::pair<std::string, Pid>; ///< a device's name, and a process on it

    /// Summed over the devices.
    struct Totals {
        History held, saved, tx_bytes, rx_bytes, attaches, detaches;
    };

    void add(Model model, Clock::time_point time);
    /// A QP has one line: its latest.
    void log(LoggedError error);
    void set_waits(std::vector<Diagnosis> waits) { waits_ = std::move(waits); }

    [[nodiscard]] const Model &model() const { return model_; }
    [[nodiscard]] const Totals &totals() const { return totals_; }
    [[nodiscard]] const std::map<ProcessKey, ProcessActivity> &processes() const
    {
        return processes_;
    }
    /// `qp` is one of the `device`'s in model().
    [[nodiscard]] const Traffic &traffic(const Device &device, const Qp &qp) const;
    /// Oldest first.
    [[nodiscard]] const std::deque<LoggedError> &errors() const { return errors_; }
    /// What `stuck` would say.
    [[nodiscard]] const std::vector<Diagnosis> &waits() const { return waits_; }

private:
    void compare_qps(const Device &device, const Device *before, double seconds);
    void log_port_errors(const Device &device, const Device &before);
    void update_totals(const Model &before, double seconds);
    void update_processes();

    Model model_;
    Clock::time_point time_;
    Totals totals_;
    std::map<ProcessKey, ProcessActivity> processes_;
    std::map<std::string, std::vector<Traffic>> traffic_; ///< by device, in the order of its QPs
    std::deque<LoggedError> errors_;
    std::vector<Diagnosis> waits_;
};

} // namespace dca
