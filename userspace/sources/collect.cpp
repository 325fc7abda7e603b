// SPDX-License-Identifier: GPL-2.0
#include "sources/collect.h"

#include "sources/bundle.h"
#include "sources/cluster_record.h"
#include "sources/dumps.h"
#include "sources/injector_records.h"
#include "sources/netlink.h"
#include "sources/note_records.h"
#include "sources/notes.h"
#include "sources/procfs.h"
#include "sources/trace_instance.h"
#include "util/error.h"
#include "util/file.h"
#include "util/limits.h"
#include "util/text.h"

#include <sys/klog.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace dca {
namespace {

/// Files that can be read without a request. Others, such as cxgb4's, may disturb the hardware.
constexpr std::array device_files{"stats",  "qp_counters", "dca/pool",
                                  "dca/qp", "snapshots",   "snapshot_level"};
constexpr std::array process_files{"mstats", "qp"};

void copy_file(const Tree &debugfs, const std::string &path, Files &files, std::vector<Gap> &gaps)
{
    try {
        if (std::optional<std::string> content = debugfs.read(path))
            files[bundle_paths::debugfs + path] = std::move(*content);
    } catch (const Error &error) {
        gaps.push_back({error.what()});
    }
}

void collect_device(const Tree &debugfs, const Device &device, Files &files, std::vector<Gap> &gaps)
{
    for (const char *file : device_files)
        copy_file(debugfs, device.directory + '/' + file, files, gaps);
    for (const std::string &owner : debugfs.list(device.directory + "/dca")) {
        for (const char *file : process_files)
            copy_file(debugfs, device.directory + "/dca/" + owner + '/' + file, files, gaps);
    }
}

void collect_contexts(const Source &source, const Device &device, Files &files,
                      std::vector<Gap> &gaps)
{
    const std::string path = device.directory + "/dump";
    if (!source.live())
        return copy_file(source.debugfs(), path, files, gaps);
    try {
        files[bundle_paths::debugfs + path] = collect_dump(source, device);
    } catch (const Error &error) {
        gaps.push_back({error.what()});
    }
}

void collect_netlink(const Source &source, Model &model)
{
    for (Device &device : model.devices) {
        if (!device.index)
            continue;
        device.qps = source.verbs_qps(device, model.gaps);
        for (const Pid pid : Netlink(device.network).users(*device.index))
            model.commands[pid] = process_command(pid).value_or("");
    }
}

/// The programs will not be there when the bundle is read.
void collect_sites(const Source &source, Files &files)
{
    const auto notes = files.find(std::string(bundle_paths::debugfs) + test_files::notes);
    if (notes != files.end())
        notes->second += format_frames(read_notes(source, [](const Note &) { return true; }));
}

void collect_parameters(Files &files)
{
    const std::string directory = "/sys/module/rdma_dca/parameters/";
    for (const std::string &name : DirectoryTree(directory).list("")) {
        if (const std::optional<std::string> value = read_attribute(directory + name))
            files[bundle_paths::parameters + name] = *value + '\n';
    }
}

/// A topic must start a word: "broadcast" and "processor" each hide one.
bool is_about_rdma(std::string_view line)
{
    std::string words = ' ' + lower(line);
    std::replace_if(
        words.begin(), words.end(), [](char c) { return c < 'a' || c > 'z'; }, ' ');
    constexpr std::array topics{" rdma", " dca", " rxe", " infiniband", " roce", " ib ", " cxgb"};
    return std::any_of(topics.begin(), topics.end(),
                       [&](const char *topic) { return words.find(topic) != std::string::npos; });
}

/// Only the lines about RDMA: the rest of the log is none of a bug report's business.
void collect_kernel_log(Files &files, std::vector<Gap> &gaps)
{
    constexpr int read_all_action = 3;
    constexpr int buffer_size_action = 10;

    std::string log(static_cast<size_t>(std::max(klogctl(buffer_size_action, nullptr, 0), 0)),
                    '\0');
    const int size = klogctl(read_all_action, log.data(), static_cast<int>(log.size()));
    if (size < 0)
        return gaps.push_back({SystemError(errno, "cannot read the kernel log").what()});
    log.resize(static_cast<size_t>(size));

    std::string &kept = files[bundle_paths::kernel_log];
    for (const std::string_view line : split(log, '\n')) {
        if (is_about_rdma(line))
            kept.append(line).append(1, '\n');
    }
}

} // namespace

void collect(const Source &source, Files &files, std::vector<Gap> &gaps)
{
    // A machine with no device is worth a report too.
    Model model = source.live() ? source.try_read({.port_counters = true}) : source.read({});
    for (const Device &device : model.devices) {
        if (!device.directory.empty())
            collect_device(source.debugfs(), device, files, gaps);
        if (!device.directory.empty() && device.driver == drivers::dca)
            collect_contexts(source, device, files, gaps);
    }
    if (!model.debugfs_gap || model.devices.empty()) {
        for (const char *file :
             {test_files::rules, test_files::processes, test_files::notes, test_files::connections})
            copy_file(source.debugfs(), file, files, gaps);
    }
    if (source.live()) {
        collect_netlink(source, model);
        collect_sites(source, files);
        files[bundle_paths::cm_ids] = format_cm_ids(read_cm_ids(source, model.devices));
        if (const Cluster cluster = source.cluster(); !cluster.nodes.empty())
            files[bundle_paths::cluster] = format_cluster(cluster);
        collect_parameters(files);
        collect_kernel_log(files, gaps);
    }
    files[bundle_paths::devices] = save_devices(model);

    gaps.insert(gaps.end(), model.gaps.begin(), model.gaps.end());
    if (model.debugfs_gap)
        gaps.push_back(*model.debugfs_gap);
}

std::string collect_trace(const std::string &device, std::chrono::nanoseconds time)
{
    const StopSignals signals;
    TraceInstance instance({.device = device});
    const auto deadline = StopSignals::Clock::now() + time;

    std::string text;
    std::vector<char> chunk(limits::line_length);
    while (const size_t size = instance.read(chunk, signals, deadline)) {
        text.append(chunk.data(), size);
        if (text.size() > limits::file_size / 2) {
            text.erase(text.rfind('\n') + 1);
            return text + "CPU:all [LOST EVENTS]\n";
        }
    }
    return text;
}

} // namespace dca
