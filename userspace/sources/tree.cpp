// SPDX-License-Identifier: GPL-2.0
#include "sources/tree.h"

#include "util/error.h"
#include "util/file.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <cerrno>
#include <set>

namespace dca {

DirectoryTree::DirectoryTree(std::string root) : root_(std::move(root))
{
    struct statfs status {};
    live_ = statfs(root_.c_str(), &status) == 0 && status.f_type == DEBUGFS_MAGIC;
    if (!root_.ends_with('/'))
        root_ += '/';
}

std::vector<std::string> DirectoryTree::list(const std::string &path) const
{
    try {
        return list_directory(locate(path));
    } catch (const SystemError &error) {
        if (!error.gone())
            throw;
        return {};
    }
}

std::optional<std::string> DirectoryTree::read(const std::string &path) const
{
    try {
        std::string content = read_file(locate(path));
        // A live file is empty, or fails with EIO, once its owner is on the way out.
        if (live_ && content.empty())
            return std::nullopt;
        return content;
    } catch (const SystemError &error) {
        if (!error.gone() && !(live_ && error.code() == EIO))
            throw;
        return std::nullopt;
    }
}

std::string DirectoryTree::locate(const std::string &path) const
{
    return root_ + path;
}

MemoryTree::MemoryTree(const Files &files, std::string prefix, std::string name)
    : files_(files), prefix_(std::move(prefix)), name_(std::move(name))
{
}

std::vector<std::string> MemoryTree::list(const std::string &path) const
{
    const std::string start = prefix_ + path + (path.empty() ? "" : "/");
    std::set<std::string> names;
    for (auto file = files_.lower_bound(start);
         file != files_.end() && file->first.starts_with(start); ++file)
        names.insert(
            file->first.substr(start.size(), file->first.find('/', start.size()) - start.size()));
    return {names.begin(), names.end()};
}

std::optional<std::string> MemoryTree::read(const std::string &path) const
{
    const auto file = files_.find(prefix_ + path);
    if (file == files_.end())
        return std::nullopt;
    return file->second;
}

std::string MemoryTree::locate(const std::string &path) const
{
    return name_ + ':' + prefix_ + path;
}

} // namespace dca
