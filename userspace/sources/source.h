// SPDX-License-Identifier: GPL-2.0
// Where a command's facts come from: this machine, a copy of debugfs, or a bundle.
#pragma once

#include "cli/globals.h"
#include "model/cluster.h"
#include "model/model.h"
#include "sources/parts.h"
#include "sources/tree.h"

#include <memory>

namespace dca {

namespace mends {
constexpr const char *load_module =
    "Load it with 'modprobe rdma_dca', or with 'insmod rdma_dca.ko' from a build.";
constexpr const char *add_device = "Add one with 'rdma link add dca0 type dca netdev <NETDEV>'.";
constexpr const char *mount_debugfs = "Mount it with 'mount -t debugfs none /sys/kernel/debug'.";
constexpr const char *be_root = "Run as root, for example with sudo.";
} // namespace mends

class Source {
public:
    /// The one that --from or --debugfs names.
    explicit Source(const Globals &globals);
    /// A bundle that is already unpacked.
    Source(Files bundle, const Globals &globals);

    /// Narrowed by --device and --pid. Throws Error if there is no device, or no such device.
    [[nodiscard]] Model read(const Parts &parts) const;
    /// The same, with an empty model where read() would throw for want of a device.
    [[nodiscard]] Model try_read(const Parts &parts) const;

    /// Throws the reason if `model`, from try_read(), has no device.
    void require_device(const Model &model) const;

    /// The QPs of a live device that has an index, with their types and verbs states.
    [[nodiscard]] std::vector<Qp> verbs_qps(const Device &device, std::vector<Gap> &gaps) const;

    /// Whether this is the running kernel, which can be asked and written to.
    [[nodiscard]] bool live() const { return live_; }
    /// Device::directory is a path in it.
    [[nodiscard]] const Tree &debugfs() const { return *debugfs_; }
    /// A file of the bundle; null if it has none, or this is no bundle.
    [[nodiscard]] const std::string *saved(const std::string &path) const;
    /// Without nodes if none is up, or if this is a copy of debugfs.
    [[nodiscard]] Cluster cluster() const;

    Source(const Source &) = delete;
    Source &operator=(const Source &) = delete;
    ~Source() = default;

private:
    void open_bundle();
    void open_directory();
    [[nodiscard]] Model list_devices(const Parts &parts) const;
    [[nodiscard]] Gap explain_no_debugfs() const;

    Globals globals_;
    Files bundle_;
    std::unique_ptr<Tree> debugfs_;
    bool live_ = false;
    bool mounted_ = true;
};

/// Warns of everything that `model` lacks.
void report_gaps(const Model &model);

/// Throws the reason why no device has `what`.
[[noreturn]] void fail_for_lack_of(std::string_view what, const Model &model);

} // namespace dca
