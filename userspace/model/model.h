// SPDX-License-Identifier: GPL-2.0
// What the tool knows of a machine's RDMA devices. Sources fill it in, and views show it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dca {

using Pid = uint32_t;
constexpr Pid kernel_pid = 0;
/// A program that netlink cannot name: its thread has ended, or is in another PID namespace.
constexpr Pid unknown_pid = UINT32_MAX;

/// Empty where no source tells: never a stand-in zero. Sizes are bytes.
using Figure = std::optional<uint64_t>;

/// Adds `part` to `sum`; an unknown part changes nothing.
void accumulate(Figure &sum, const Figure &part);

struct Counter {
    std::string name;
    uint64_t value = 0;
};

Figure find_counter(const std::vector<Counter> &counters, std::string_view name);

/// A row of dca/pool.
struct Pool {
    Pid pid = kernel_pid;
    uint64_t total = 0;
    uint64_t free = 0;
    Figure clean_blocks;
};

/// The percentage of a pool that is in use.
std::optional<double> loading(const Figure &total, const Figure &free);

/// One process's ring memory on one device, or a sum of such.
struct Memory {
    Figure total, free, active, locked;
    Figure dirty_blocks, clean_blocks;
    Figure unit, max, min;
    Figure packed, overflow, overflows, peak;
    Figure rings; ///< the whole size of its rings: what it would hold without DCA
    Figure resident, pinned;

    /// The pool, its overflow pages and its packed pages.
    [[nodiscard]] Figure held() const;
    /// Negative while a pool keeps more free memory than its few rings would take.
    [[nodiscard]] std::optional<int64_t> saved() const;
    [[nodiscard]] std::optional<double> saved_percent() const;
};

struct Qp {
    uint32_t qpn = 0;
    Pid pid = kernel_pid;

    // From debugfs
    std::string state;  ///< detached, attached or stable
    Figure attachments; ///< the N of attached-N
    Figure size, held, sq, sge, rq;
    std::vector<uint64_t> counters; ///< empty, or one for each of Device::qp_counter_names

    // From netlink
    std::string type;
    std::string verbs_state;
    Figure peer_qpn, path_mtu;
};

/// Null if `qps`, which are sorted, have no such QP.
const Qp *find_qp(const std::vector<Qp> &qps, uint32_t qpn);
Qp *find_qp(std::vector<Qp> &qps, uint32_t qpn);

struct Port {
    uint32_t number = 0;
    std::string state;
    std::string netdev; ///< empty if there is none in this network namespace
    std::vector<Counter> counters;
};

/// A row of `stats`.
struct Usage {
    std::string object;
    Figure total, current, max, fail;

    /// Of the first three figures; otherwise they count objects.
    [[nodiscard]] bool in_bytes() const { return object.ends_with("MEM"); }
};

/// The kernel modules whose debugfs files the tool reads.
namespace drivers {
constexpr std::string_view dca = "rdma_dca";
constexpr std::string_view hns = "hns_roce";
constexpr std::string_view cxgb4 = "iw_cxgb4";
constexpr std::string_view rxe = "rdma_rxe"; ///< has none
} // namespace drivers

struct Device {
    std::string name;
    std::string driver;

    // From netlink and sysfs
    std::optional<uint32_t> index;
    std::string network; ///< the file of the namespace whose netlink lists it; empty for ours
    std::string bus_address;
    std::vector<Port> ports;
    std::vector<Counter> resources;

    // From debugfs
    std::string directory; ///< below the mount; empty if it has none
    bool has_pools = false;
    std::vector<Pool> pools;
    std::map<Pid, Memory> memory;
    std::vector<std::string> qp_counter_names;
    std::vector<Usage> usage;
    std::vector<std::pair<std::string, std::string>> usage_details; ///< cxgb4's other lines

    std::vector<Qp> qps; ///< by QPN

    /// False for a copy of cxgb4's files, which say nothing of single QPs.
    [[nodiscard]] bool lists_qps() const { return has_pools || !ports.empty(); }
    [[nodiscard]] Memory total_memory() const;
    /// By DCA state, or by verbs state where the driver has no DCA.
    [[nodiscard]] std::map<std::string, uint64_t> qps_by_state() const;
    /// Summed over the ports.
    [[nodiscard]] Figure port_counter(std::string_view counter) const;
    [[nodiscard]] Figure qp_counter(const Qp &qp, std::string_view counter) const;
};

/// Something that could not be read, and what to do about it.
struct Gap {
    std::string cause;
    std::string mend;
};

/// Names the provider's fault in ibv_end_poll, if `device` has counted it.
std::optional<Gap> find_overpolls(const Device &device);

struct Model {
    std::vector<Device> devices;
    std::map<Pid, std::string> commands;
    /// Why there are no debugfs figures, if there are none.
    std::optional<Gap> debugfs_gap;
    /// Anything else that was left out.
    std::vector<Gap> gaps;

    /// Empty if unknown.
    [[nodiscard]] std::string_view command(Pid pid) const;
    /// "app (pid 183)"
    [[nodiscard]] std::string describe_process(Pid pid) const;
    /// Null if there is none.
    [[nodiscard]] const Device *find_device(std::string_view name) const;
    /// Drops what belongs to other processes.
    void keep_process(Pid pid);
};

} // namespace dca
