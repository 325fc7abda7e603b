// SPDX-License-Identifier: GPL-2.0
#include "sources/procfs.h"

#include "util/error.h"
#include "util/file.h"
#include "util/owned.h"
#include "util/text.h"

#include <fmt/core.h>
#include <linux/capability.h>
#include <mntent.h>

#include <algorithm>
#include <array>

namespace dca {
namespace {

std::optional<std::string> read_process_file(Pid pid, std::string_view file)
{
    return read_attribute(fmt::format("/proc/{}/{}", pid, file));
}

/// The first word after `label`, which starts a line; empty if there is none.
std::string word_after(Pid pid, std::string_view file, std::string_view label)
{
    const std::string text = read_process_file(pid, file).value_or("");
    for (std::string_view line : split(text, '\n')) {
        if (line.starts_with(label)) {
            line.remove_prefix(label.size());
            return std::string(take_word(line));
        }
    }
    return {};
}

struct Mount {
    std::string type, point;
};

std::vector<Mount> read_mounts()
{
    const Owned<FILE, endmntent> file(setmntent("/proc/self/mounts", "re"));
    std::vector<Mount> mounts;
    mntent entry{};
    std::array<char, 8192> buffer{};
    while (file && getmntent_r(file.get(), &entry, buffer.data(), buffer.size()) != nullptr)
        mounts.push_back({entry.mnt_type, entry.mnt_dir});
    return mounts;
}

} // namespace

std::optional<std::string> process_command(Pid pid)
{
    return read_process_file(pid, "comm");
}

Figure process_status(Pid pid, std::string_view field)
{
    return to_number(word_after(pid, "status", std::string(field) + ':'));
}

Figure process_limit(Pid pid, std::string_view row)
{
    const std::string limit = word_after(pid, "limits", row);
    return limit == "unlimited" ? UINT64_MAX : to_number(limit);
}

std::vector<Pid> process_descendants(Pid pid)
{
    std::multimap<uint64_t, Pid> children;
    for (const std::string &name : list_directory("/proc")) {
        if (const Figure child = to_number(name))
            children.emplace(process_status(*child, "PPid").value_or(0), *child);
    }
    std::vector<Pid> found{pid};
    for (size_t i = 0; i < found.size(); i++) {
        while (auto child = children.extract(found[i]))
            found.push_back(child.mapped());
    }
    found.erase(found.begin());
    return found;
}

std::vector<std::string> process_wait_channels(Pid pid)
try {
    std::vector<std::string> channels;
    for (const std::string &thread : list_directory(fmt::format("/proc/{}/task", pid))) {
        const std::string directory = "task/" + thread;
        const std::string state = word_after(pid, directory + "/status", "State:");
        if (state == "R")
            channels.emplace_back();
        else if (state != "Z" && !state.empty())
            channels.push_back(read_process_file(pid, directory + "/wchan").value_or("0"));
    }
    return channels;
} catch (const SystemError &) {
    return {};
}

std::vector<Pid> process_threads_waiting_in(Pid pid, std::string_view part)
try {
    constexpr size_t most = 256;
    std::vector<Pid> threads;
    for (const std::string &thread : list_directory(fmt::format("/proc/{}/task", pid))) {
        const std::string channel =
            read_process_file(pid, "task/" + thread + "/wchan").value_or("");
        if (channel.find(part) != std::string::npos && threads.size() < most)
            threads.push_back(static_cast<Pid>(to_number(thread).value_or(0)));
    }
    return threads;
} catch (const SystemError &) {
    return {};
}

Figure process_descriptors(Pid pid)
{
    try {
        return list_directory(fmt::format("/proc/{}/fd", pid)).size();
    } catch (const SystemError &) {
        return std::nullopt;
    }
}

Figure process_mappings(Pid pid)
{
    const std::optional<std::string> maps = read_process_file(pid, "maps");
    if (!maps)
        return std::nullopt;
    return std::count(maps->begin(), maps->end(), '\n') + 1;
}

bool process_locks_freely(Pid pid)
{
    const uint64_t capabilities =
        to_number("0x" + word_after(pid, "status", "CapEff:")).value_or(0);
    return (capabilities >> CAP_IPC_LOCK & 1) != 0;
}

std::string find_mount(std::string_view type)
{
    const std::vector<Mount> mounts = read_mounts();
    const auto found = std::ranges::find(mounts, type, &Mount::type);
    return found != mounts.end() ? found->point : "";
}

std::vector<std::string> mount_points()
{
    std::vector<std::string> points;
    for (Mount &mount : read_mounts())
        points.push_back(std::move(mount.point));
    std::ranges::sort(points);
    return points;
}

bool module_loaded(std::string_view name)
{
    return path_exists(fmt::format("/sys/module/{}", name));
}

} // namespace dca
