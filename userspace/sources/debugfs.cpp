// SPDX-License-Identifier: GPL-2.0
#include "sources/debugfs.h"

#include "sources/formats.h"
#include "util/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {
namespace {

std::optional<Pid> owner_of(std::string_view directory)
{
    if (directory == "kernel")
        return kernel_pid;
    const std::optional<uint64_t> number = to_number(directory);
    if (!number || *number > INT32_MAX)
        return std::nullopt;
    return static_cast<Pid>(*number);
}

/// hns keeps a directory's first name, hns_N, when udev renames the device. N rises in the order
/// in which netlink lists the devices. Returns one for each of `names`, or none if that is unclear.
std::vector<Device *> pair_renamed_hns(std::vector<std::string> &names,
                                       std::vector<Device> &devices)
{
    std::vector<Device *> renamed;
    for (Device &device : devices) {
        if (device.directory.empty() && device.driver.starts_with("hns"))
            renamed.push_back(&device);
    }
    if (renamed.size() != names.size())
        return {};
    std::ranges::stable_sort(names, {}, [](const std::string &name) { return name.size(); });
    return renamed;
}

class DeviceReader {
public:
    DeviceReader(const Tree &debugfs, Device &device, Model &model)
        : debugfs_(debugfs), device_(device), model_(model)
    {
    }

    void read(const Parts &parts)
    {
        const std::vector<std::string> entries = debugfs_.list(device_.directory + "/dca");
        device_.has_pools = !entries.empty();
        for (const std::string &entry : entries) {
            if (const std::optional<Pid> pid = owner_of(entry))
                owners_.emplace(*pid, "dca/" + entry);
        }

        if (device_.has_pools && (parts.pools || parts.qps))
            read_dca(parts);
        if (parts.qp_counters)
            parse("qp_counters",
                  [&](LineReader &lines) { parse_qp_counters(lines, device_, model_.gaps); });
        if (parts.usage && device_.driver != drivers::hns)
            parse("stats", [&](LineReader &lines) { parse_usage(lines, device_); });
    }

private:
    /// False if there is no such file.
    bool parse(const std::string &file, const std::function<void(LineReader &)> &parser)
    {
        const std::string path = device_.directory + '/' + file;
        const std::optional<std::string> text = debugfs_.read(path);
        if (!text)
            return false;
        if (text->empty())
            throw ParseError(debugfs_.locate(path) + " is empty",
                             "tar and rsync copy debugfs files as empty; use 'cp -r' or "
                             "'rdma-dca-stat bundle'.");
        LineReader lines(debugfs_.locate(path), *text);
        parser(lines);
        return true;
    }

    /// For a file that every DCA driver has, so that a partial copy does not pass for an idle
    /// device.
    void expect(const std::string &file, const std::function<void(LineReader &)> &parser)
    {
        if (!parse(file, parser))
            model_.gaps.push_back(
                {debugfs_.locate(device_.directory + '/' + file) + " is missing"});
    }

    void read_dca(const Parts &parts)
    {
        if (parts.pools)
            expect("dca/pool",
                   [&](LineReader &lines) { device_.pools = parse_pools(lines, model_.gaps); });
        read_mstats();
        add_pool_totals();

        const bool rings_unknown =
            std::any_of(device_.memory.begin(), device_.memory.end(),
                        [](const auto &entry) { return !entry.second.rings; });
        const auto take_qps = [&](LineReader &lines) {
            device_.qps = parse_qps(lines, model_.gaps);
            add_ring_sizes();
        };
        if (parts.qps)
            expect("dca/qp", take_qps);
        else if (rings_unknown)
            parse("dca/qp", take_qps);

        for (const auto &[pid, directory] : owners_) {
            if (parts.qp_pages)
                parse(directory + "/qp", [&](LineReader &lines) {
                    parse_attached_qps(lines, device_.qps, model_.gaps);
                });
        }
    }

    void read_mstats()
    {
        for (const auto &owner : owners_) {
            parse(owner.second + "/mstats", [&](LineReader &lines) {
                Mstats mstats = parse_mstats(lines);
                device_.memory[owner.first] = mstats.memory;
                if (mstats.command && owner.first != kernel_pid)
                    model_.commands[owner.first] = std::move(*mstats.command);
            });
        }
    }

    /// dca/pool stands in where mstats is missing, or covers only one of an hns process's contexts.
    void add_pool_totals()
    {
        std::map<Pid, std::pair<size_t, Memory>> sums;
        for (const Pool &pool : device_.pools) {
            auto &[rows, sum] = sums[pool.pid];
            rows++;
            accumulate(sum.total, pool.total);
            accumulate(sum.free, pool.free);
            accumulate(sum.clean_blocks, pool.clean_blocks);
        }
        for (const auto &[pid, entry] : sums) {
            if (!device_.memory.contains(pid) ||
                (entry.first > 1 && device_.driver == drivers::hns))
                device_.memory[pid] = entry.second;
        }
    }

    /// hns has no Rings line.
    void add_ring_sizes()
    {
        std::map<Pid, uint64_t> sizes;
        for (const Qp &qp : device_.qps)
            sizes[qp.pid] += qp.size.value_or(0);
        for (auto &[pid, memory] : device_.memory) {
            if (!memory.rings)
                memory.rings = sizes[pid];
        }
    }

    const Tree &debugfs_;
    Device &device_;
    Model &model_;
    std::map<Pid, std::string> owners_; ///< and their directories
};

} // namespace

void find_debugfs_devices(const Tree &debugfs, std::vector<Device> &devices)
{
    for (const std::string_view driver : debugfs_drivers) {
        const auto place = [&](Device &device, const std::string &name) {
            device.driver = driver;
            device.directory = fmt::format("{}/{}", driver, name);
        };

        std::vector<std::string> unmatched;
        for (const std::string &name : debugfs.list(std::string(driver))) {
            if (debugfs.list(fmt::format("{}/{}", driver, name)).empty())
                continue;
            const auto device =
                std::find_if(devices.begin(), devices.end(), [&](const Device &known) {
                    return known.directory.empty() &&
                           (known.name == name || known.bus_address == name);
                });
            if (device != devices.end())
                place(*device, name);
            else
                unmatched.push_back(name);
        }

        const std::vector<Device *> renamed =
            driver == drivers::hns ? pair_renamed_hns(unmatched, devices) : std::vector<Device *>();
        for (size_t i = 0; i < unmatched.size(); i++)
            place(renamed.empty() ? devices.emplace_back(Device{.name = unmatched[i]})
                                  : *renamed[i],
                  unmatched[i]);
    }
}

void read_debugfs_device(const Tree &debugfs, const Parts &parts, Device &device, Model &model)
{
    DeviceReader(debugfs, device, model).read(parts);
}

} // namespace dca
