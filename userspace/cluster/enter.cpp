// SPDX-License-Identifier: GPL-2.0
// In `rdma system`'s shared mode the kernel shows every device in every namespace. But libibverbs
// lists only those that have a file in /dev/infiniband, so a node gets a directory of its own.
#include "cluster/enter.h"

#include "sources/cluster_record.h"
#include "sources/netlink.h"
#include "sources/procfs.h"
#include "util/error.h"
#include "util/file.h"
#include "util/namespaces.h"
#include "util/output.h"
#include "util/text.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

namespace dca::cluster {
namespace {

void check_call(int result, const char *verb, const std::string &object)
{
    if (const int code = errno; result != 0)
        throw SystemError(code, fmt::format("cannot {} {}", verb, object));
}

void mount_empty(const std::string &directory)
{
    check_call(mount("tmpfs", directory.c_str(), "tmpfs", MS_NOSUID | MS_NOEXEC, "mode=755"),
               "mount", directory);
}

void bind_mount(const std::string &from, const std::string &to)
{
    check_call(mount(from.c_str(), to.c_str(), nullptr, MS_BIND | MS_REC, nullptr), "mount", to);
}

/// sysfs shows the network namespace that mounted it. debugfs, cgroups and the like are carried
/// over to the new one.
void mount_own_sysfs()
{
    const std::vector<std::string> points = mount_points();
    const Fd old = open_file("/sys", O_PATH);
    const int result = mount("sysfs", "/sys", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr);
    if (result != 0 && errno == EBUSY) // We were on this node already.
        return;
    check_call(result, "mount", "/sys");

    std::vector<std::string> done{"/sys/class/"}; // What is there is another node's.
    for (const std::string &point : points) {
        const auto covers = [&](const std::string &top) { return (point + '/').starts_with(top); };
        if (!point.starts_with("/sys/") || std::ranges::any_of(done, covers) || !path_exists(point))
            continue;
        bind_mount(fmt::format("/proc/self/fd/{}/{}", old.get(), point.substr(std::size("/sys"))),
                   point);
        done.push_back(point + '/');
    }
}

/// For the programs that look for devices in sysfs themselves.
void show_only(const std::string &device)
{
    const std::string directory = "/sys/class/infiniband", link = directory + '/' + device;
    const std::string target = resolve_path(link);
    mount_empty(directory);
    if (!target.empty())
        check_call(symlink(target.c_str(), link.c_str()), "create", link);
}

void make_device_files(const Node &node)
{
    constexpr mode_t directory_mode = 0755, for_anybody = 0666;
    const std::string directory = "/dev/infiniband";

    Netlink netlink;
    std::vector<std::optional<Netlink::CharDevice>> files{netlink.char_device("rdma_cm", {})};
    if (const std::optional<uint32_t> index = netlink.index_of(node.device))
        files.push_back(netlink.char_device("uverbs", index));
    else
        warn(fmt::format("{} has lost its device {}", node.host, node.device),
             "'rdma-dca-stat cluster down' and 'up' make a new one.");

    if (!path_exists(directory))
        check_call(mkdir(directory.c_str(), directory_mode), "create", directory);
    mount_empty(directory);
    for (const auto &file : files) {
        if (!file)
            continue;
        const std::string path = directory + '/' + file->name;
        check_call(mknod(path.c_str(), S_IFCHR, file->number), "create", path);
        check_call(chmod(path.c_str(), for_anybody), "create", path);
    }
}

void set_variables(const Cluster &cluster, const Node &node)
{
    const auto set = [](const char *name, const std::string &value) {
        check_call(setenv(name, value.c_str(), 1), "set", name);
    };
    std::vector<std::string> addresses(cluster.nodes.size());
    std::ranges::transform(cluster.nodes, addresses.begin(), &Node::address);

    set("DCA_DEVICE", node.device);
    set("DCA_ADDRESS", node.address);
    set("DCA_GID_INDEX", std::to_string(node.gid_index));
    set("DCA_NODES", join(addresses, " "));
    if (std::getenv("HOSTNAME") != nullptr)
        set("HOSTNAME", node.host);
}

} // namespace

void enter(const Cluster &cluster, const Node &node)
{
    join_namespace(cluster_paths::network(node.number));
    join_namespace(cluster_paths::host_name(node.number));

    // The machine's later mounts still reach us, and ours do not reach it.
    check_call(unshare(CLONE_NEWNS), "make", "a mount namespace");
    check_call(mount(nullptr, "/", nullptr, MS_SLAVE | MS_REC, nullptr), "keep mounts from",
               "spreading");
    mount_own_sysfs();
    show_only(node.device);
    make_device_files(node);
    if (path_exists("/etc/hosts"))
        bind_mount(cluster_paths::hosts, "/etc/hosts");
    set_variables(cluster, node);
}

} // namespace dca::cluster
