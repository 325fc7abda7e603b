// SPDX-License-Identifier: GPL-2.0
#include "sources/source.h"

#include "sources/bundle.h"
#include "sources/cluster_record.h"
#include "sources/debugfs.h"
#include "sources/formats.h"
#include "sources/netlink.h"
#include "sources/procfs.h"
#include "util/error.h"
#include "util/file.h"
#include "util/output.h"
#include "util/text.h"

#include <algorithm>
#include <cerrno>

namespace dca {
namespace {

constexpr const char *usual_mount = "/sys/kernel/debug";

/// debugfs has the last word on which QPs there are, where it lists them.
void merge_verbs_qps(Device &device, std::vector<Qp> verbs_qps)
{
    if (!device.has_pools) {
        device.qps = std::move(verbs_qps);
        return;
    }
    for (Qp &verbs : verbs_qps) {
        if (Qp *qp = find_qp(device.qps, verbs.qpn)) {
            qp->type = std::move(verbs.type);
            qp->verbs_state = std::move(verbs.verbs_state);
            qp->peer_qpn = verbs.peer_qpn;
            qp->path_mtu = verbs.path_mtu;
        }
    }
}

void name_processes(Model &model)
{
    const auto name = [&](Pid pid) {
        if (pid != kernel_pid && !model.commands.contains(pid))
            model.commands[pid] = process_command(pid).value_or("");
    };
    for (const Device &device : model.devices) {
        for (const auto &entry : device.memory)
            name(entry.first);
        for (const Qp &qp : device.qps)
            name(qp.pid);
    }
}

std::string device_names(const Model &model)
{
    std::vector<std::string> names;
    for (const Device &device : model.devices)
        names.push_back(device.name);
    return join(names, ", ");
}

bool is_named(const Device &device, const std::string &name)
{
    return name.empty() || device.name == name || device.bus_address == name;
}

/// Adds the devices that only their nodes' namespaces show.
void add_nodes(Model &model, const Cluster &cluster, const Parts &parts)
{
    for (const Node &node : cluster.nodes) {
        if (model.find_device(node.device) != nullptr)
            continue;
        try {
            for (Device &device :
                 Netlink(cluster_paths::network(node.number)).devices(parts.port_counters)) {
                for (Port &port : device.ports)
                    port.netdev.clear(); // The name means nothing here.
                if (model.find_device(device.name) == nullptr)
                    model.devices.push_back(std::move(device));
            }
        } catch (const SystemError &error) {
            if (error.denied())
                return model.gaps.push_back(
                    {"no permission to look into the cluster's nodes", mends::be_root});
            // Otherwise the cluster is going down.
        }
    }
}

} // namespace

Source::Source(const Globals &globals) : globals_(globals)
{
    if (globals.from.empty()) {
        open_directory();
    } else {
        bundle_ = read_bundle(globals.from);
        open_bundle();
    }
}

Source::Source(Files bundle, const Globals &globals) : globals_(globals), bundle_(std::move(bundle))
{
    open_bundle();
}

void Source::open_bundle()
{
    debugfs_ = std::make_unique<MemoryTree>(bundle_, bundle_paths::debugfs, globals_.from);
}

void Source::open_directory()
{
    if (!globals_.debugfs.empty()) {
        auto tree = std::make_unique<DirectoryTree>(globals_.debugfs);
        live_ = tree->live();
        if (!live_)
            list_directory(globals_.debugfs); // Throws if it is not there.
        debugfs_ = std::move(tree);
        return;
    }

    auto tree = std::make_unique<DirectoryTree>(usual_mount);
    if (const std::string mount = find_mount("debugfs"); !tree->live() && !mount.empty())
        tree = std::make_unique<DirectoryTree>(mount);
    live_ = true;
    mounted_ = tree->live();
    debugfs_ = std::move(tree);
}

const std::string *Source::saved(const std::string &path) const
{
    const auto file = bundle_.find(path);
    return file != bundle_.end() ? &file->second : nullptr;
}

Cluster Source::cluster() const
{
    if (const std::string *record = saved(bundle_paths::cluster))
        return parse_cluster(bundle_paths::cluster, *record);
    return live_ ? read_cluster() : Cluster();
}

Gap Source::explain_no_debugfs() const
{
    if (!live_)
        return {fmt::format("{} has no device under rdma_dca/, hns_roce/ or iw_cxgb4/",
                            debugfs_->locate("")),
                globals_.from.empty() ? "--debugfs takes the directory that holds one of those."
                                      : ""};
    if (!std::any_of(debugfs_drivers.begin(), debugfs_drivers.end(), module_loaded) &&
        !module_loaded("hns_roce_hw_v2"))
        return {"the rdma_dca module is not loaded", mends::load_module};
    if (!mounted_)
        return {"debugfs is not mounted", mends::mount_debugfs};
    return {"there is no dca device", mends::add_device};
}

Model Source::list_devices(const Parts &parts) const
{
    Model model;
    if (const std::string *devices = saved(bundle_paths::devices))
        model = load_devices(*devices, globals_.from);

    try {
        if (live_) {
            model.devices = Netlink().devices(parts.port_counters);
            add_nodes(model, cluster(), parts);
        }
    } catch (const SystemError &error) {
        // Without ib_core there is no such protocol, and no device either.
        if (error.code() != EPROTONOSUPPORT && error.code() != EAFNOSUPPORT)
            model.gaps.push_back({error.what()});
    }

    try {
        find_debugfs_devices(*debugfs_, model.devices);
    } catch (const SystemError &error) {
        if (!live_ || !error.denied())
            throw;
        if (module_loaded(drivers::dca) || !model.devices.empty())
            model.debugfs_gap = {
                "no permission to read debugfs, which has the pools and ring memory",
                mends::be_root};
    }

    const auto in_debugfs = [](const Device &device) { return !device.directory.empty(); };
    if (!model.debugfs_gap && std::none_of(model.devices.begin(), model.devices.end(), in_debugfs))
        model.debugfs_gap = explain_no_debugfs();
    return model;
}

std::vector<Qp> Source::verbs_qps(const Device &device, std::vector<Gap> &gaps) const
{
    // Netlink takes quadratic time to list them, so it is left for those who have no such file.
    const std::string path = device.directory + "/qp_states";
    const auto text = device.directory.empty() ? std::nullopt : debugfs_->read(path);
    if (!text)
        return Netlink(device.network).qps(device.index.value());

    LineReader lines(debugfs_->locate(path), *text);
    return parse_qp_states(lines, gaps);
}

Model Source::try_read(const Parts &parts) const
{
    Model model = list_devices(parts);
    std::erase_if(model.devices,
                  [&](const Device &device) { return !is_named(device, globals_.device); });

    for (Device &device : model.devices) {
        std::vector<Qp> saved_qps = std::exchange(device.qps, {});
        if (!device.directory.empty())
            read_debugfs_device(*debugfs_, parts, device, model);
        if (!parts.qp_verbs && (!parts.qps || device.has_pools))
            continue;
        merge_verbs_qps(device, live_ && device.index ? verbs_qps(device, model.gaps)
                                                      : std::move(saved_qps));
    }

    if (globals_.pid)
        model.keep_process(*globals_.pid);
    if (live_)
        name_processes(model);
    return model;
}

void Source::require_device(const Model &model) const
{
    if (!model.devices.empty())
        return;
    const Model all = list_devices({});
    if (all.devices.empty())
        fail_for_lack_of("devices", all);
    throw Error(fmt::format("there is no device named {}", globals_.device),
                fmt::format("The devices are: {}.", device_names(all)));
}

Model Source::read(const Parts &parts) const
{
    Model model = try_read(parts);
    require_device(model);
    return model;
}

void report_gaps(const Model &model)
{
    for (const Gap &gap : model.gaps)
        warn(gap.cause, gap.mend);
    if (model.debugfs_gap)
        warn(model.debugfs_gap->cause, model.debugfs_gap->mend);
}

void fail_for_lack_of(std::string_view what, const Model &model)
{
    for (const Gap &gap : model.gaps)
        warn(gap.cause, gap.mend);
    if (model.debugfs_gap)
        throw Error(model.debugfs_gap->cause, model.debugfs_gap->mend);
    throw Error(fmt::format("there are no {} for {}", what, device_names(model)),
                "'rdma-dca-stat' with no command shows each device and its driver.");
}

} // namespace dca
