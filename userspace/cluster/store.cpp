// SPDX-License-Identifier: GPL-2.0
#include "cluster/store.h"

#include "sources/cluster_record.h"
#include "sources/source.h"
#include "util/error.h"
#include "util/namespaces.h"
#include "util/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>

namespace dca::cluster {
namespace {

constexpr mode_t directory_mode = 0755, lock_mode = 0600;

[[noreturn]] void fail_to(std::string_view verb, std::string_view path)
{
    const int code = errno;
    throw SystemError(code, fmt::format("cannot {} {}", verb, path));
}

void require_root()
{
    if (geteuid() != 0)
        throw Error("only root can make, enter or change a cluster", mends::be_root);
}

/// Nothing if there is no directory, as when its last holder has just removed it.
std::optional<Fd> take_lock()
{
    Fd lock(::open(cluster_paths::lock, O_RDWR | O_CREAT | O_CLOEXEC, lock_mode));
    if (lock.get() < 0 && errno == ENOENT)
        return std::nullopt;

    struct stat status {};
    if (lock.get() < 0 || TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)) != 0 ||
        fstat(lock.get(), &status) != 0)
        fail_to("lock", cluster_paths::lock);
    return status.st_nlink != 0 ? std::optional(std::move(lock)) : std::nullopt;
}

/// Keeps the latest of what has ended, so that a long test does not slow every command.
template <typename Event>
void forget_oldest(std::vector<Event> &events)
{
    constexpr size_t kept = 4096;
    size_t excess = events.size() - std::min(events.size(), kept);
    std::erase_if(events, [&](const Event &event) {
        const bool forget = excess != 0 && !event.period.lasts();
        excess -= forget ? 1 : 0;
        return forget;
    });
}

} // namespace

Store::Store(Fd lock) : cluster(read_cluster()), lock_(std::move(lock)) {}

Store Store::create()
{
    require_root();
    for (;;) {
        if (mkdir(cluster_paths::directory, directory_mode) == 0)
            chmod(cluster_paths::directory, directory_mode);
        else if (errno != EEXIST)
            fail_to("create", cluster_paths::directory);
        if (std::optional<Fd> lock = take_lock())
            return Store(std::move(*lock));
    }
}

Store Store::open()
{
    if (path_exists(cluster_paths::directory)) {
        require_root();
        std::optional<Fd> lock = take_lock();
        if (lock && path_exists(cluster_paths::record))
            return Store(std::move(*lock));
    }
    throw Error("no cluster is up", "Start one with 'rdma-dca-stat cluster up N'.");
}

void Store::save()
{
    forget_oldest(cluster.cuts);
    forget_oldest(cluster.shapings);
    publish(cluster_paths::record, format_cluster(cluster));
}

void Store::remove_record()
{
    if (unlink(cluster_paths::record) != 0 && errno != ENOENT)
        fail_to("remove", cluster_paths::record);
    cluster = {};
}

// Unlinking a file also undoes the copies of its mount that other mount namespaces have.
void Store::clear()
{
    for (const std::string &name : list_directory(cluster_paths::directory)) {
        const std::string path = fmt::format("{}/{}", cluster_paths::directory, name);
        if (path == cluster_paths::lock)
            continue;
        while (umount2(path.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW) == 0) {
        }
        if (unlink(path.c_str()) != 0)
            fail_to("remove", path);
    }
}

void Store::destroy() &&
{
    clear();
    // If the directory is not empty, the next command has made its lock there.
    if (unlink(cluster_paths::lock) != 0 ||
        (rmdir(cluster_paths::directory) != 0 && errno != ENOTEMPTY))
        fail_to("remove", cluster_paths::directory);
}

void make_namespace(int type, const std::string &path, const std::function<void()> &prepare)
{
    if (mknod(path.c_str(), S_IFREG, 0) != 0)
        fail_to("create", path);

    on_own_thread([&] {
        const char *ours =
            type == CLONE_NEWNET ? "/proc/thread-self/ns/net" : "/proc/thread-self/ns/uts";
        if (unshare(type) != 0 || mount(ours, path.c_str(), nullptr, MS_BIND, nullptr) != 0) {
            const int code = errno;
            throw SystemError(code, "cannot make the namespace " + path,
                              "It takes CAP_SYS_ADMIN, CONFIG_NET_NS and CONFIG_UTS_NS.");
        }
        prepare();
    });
}

bool holds_namespace(const std::string &path)
{
    struct statfs status {};
    return statfs(path.c_str(), &status) == 0 && status.f_type == NSFS_MAGIC;
}

void publish(const std::string &path, std::string_view text)
{
    const mode_t mask = umask(S_IWGRP | S_IWOTH);
    AtomicFile file(path, Readers::anyone);
    umask(mask);
    file.write(text);
    file.commit();
}

} // namespace dca::cluster
