// SPDX-License-Identifier: GPL-2.0
// What a load run is asked to do.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dca::workload {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

enum class Op : uint8_t { send, write, read, fetch_add, compare_swap };
inline constexpr unsigned op_count = 5;

enum class Pattern : uint8_t {
    steady, ///< the same QPs are busy throughout
    bursts, ///< they are busy for one period and silent for the next
    churn,  ///< every period, the next QPs take over
};

/// The QPs and their buffers: what both ends of the connections have to agree on.
struct Shape {
    uint32_t qps = 64;
    uint32_t depth = 128;
    uint32_t receives = 0; ///< kept posted on each QP, or on the SRQ
    uint32_t min_size = 1024;
    uint32_t max_size = 1024;
    uint32_t window = 64; ///< requests in flight, over all QPs
    uint8_t ack_timeout = 16;
    bool datagram = false;
    bool srq = false;
    bool random_receives = false;
    uint64_t seed = 1;

    // Each host's own affair.
    uint32_t own_cq = 0; ///< entries of a CQ that takes one QP's receives; 0: they share one
    bool on_demand = false;
};

struct Traffic {
    std::vector<Op> ops{Op::write};
    double busy_percent = 100;
    Pattern pattern = Pattern::steady;
    Duration period = std::chrono::seconds(2);
    /// The traffic ends at whichever of these two comes first.
    std::optional<Duration> duration;
    std::optional<uint64_t> messages; ///< for each busy QP
    double rate = 0;                  ///< messages a second; 0: no limit
    uint32_t flush = 0;               ///< QPs to force into the error state at the end

    [[nodiscard]] bool uses(Op op) const;
};

struct Spec {
    Shape shape;
    Traffic traffic;
    std::string device; ///< empty: the only one, or the one that leads to the server
    std::optional<uint8_t> gid_index;
    std::string server; ///< empty: the QPs are connected to each other
    uint16_t port = 18600;
    uint32_t processes = 1;
    bool measure_memory = true;
    Duration settle = std::chrono::milliseconds(1500);
    Duration timeout = std::chrono::seconds(30);
};

inline constexpr uint32_t max_processes = 256;

/// Each throws UsageError, naming the option at fault.
void validate(const Shape &shape);
void validate(const Spec &spec);

/// The part of a run that falls to one of its processes.
Spec share_of(const Spec &spec, uint32_t process);

std::string_view name(Op op);
std::string_view name(Pattern pattern);

inline double seconds(Duration time)
{
    return std::chrono::duration<double>(time).count();
}

} // namespace dca::workload
