// SPDX-License-Identifier: GPL-2.0
#include "util/file.h"

#include "util/error.h"
#include "util/limits.h"
#include "util/output.h"
#include "util/owned.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

namespace dca {
namespace {

[[noreturn]] void fail(std::string_view verb, std::string_view path)
{
    const int code = errno;
    throw SystemError(code, fmt::format("cannot {} {}", verb, path));
}

std::optional<struct stat> status_of(const std::string &path)
{
    struct stat status {};
    if (stat(path.c_str(), &status) != 0)
        return std::nullopt;
    return status;
}

} // namespace

Fd::~Fd()
{
    if (fd_ >= 0)
        close(fd_);
}

Fd open_file(const std::string &path, int flags)
{
    Fd fd(open(path.c_str(), flags | O_CLOEXEC));
    if (fd.get() < 0)
        fail("open", path);
    return fd;
}

Fd open_input(const std::string &path)
{
    return path == "-" ? Fd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : open_file(path, O_RDONLY);
}

size_t read_some(const Fd &fd, std::span<char> buffer, std::string_view path)
{
    const ssize_t size = TEMP_FAILURE_RETRY(read(fd.get(), buffer.data(), buffer.size()));
    if (size < 0)
        fail("read", path);
    return static_cast<size_t>(size);
}

void write_all(const Fd &fd, std::string_view bytes, std::string_view path)
{
    while (!bytes.empty()) {
        const ssize_t size = TEMP_FAILURE_RETRY(write(fd.get(), bytes.data(), bytes.size()));
        if (size < 0)
            fail("write", path);
        bytes.remove_prefix(static_cast<size_t>(size));
    }
}

void check_size(uint64_t size, const std::string &path)
{
    if (size > limits::file_size)
        throw Error(fmt::format("{} is larger than the limit of {} MB", path,
                                limits::file_size / megabyte));
}

std::string read_all(const Fd &fd, const std::string &path)
{
    std::string content;
    std::vector<char> chunk(64 * kilobyte);
    while (const size_t size = read_some(fd, chunk, path)) {
        check_size(content.size() + size, path);
        content.append(chunk.data(), size);
    }
    return content;
}

std::string read_file(const std::string &path)
{
    const Fd fd = open_file(path, O_RDONLY | O_NONBLOCK);
    struct stat status {};
    if (fstat(fd.get(), &status) != 0)
        fail("read", path);
    if (!S_ISREG(status.st_mode))
        throw Error(fmt::format("{} is not a regular file", path));
    check_size(static_cast<uint64_t>(status.st_size), path);
    return read_all(fd, path);
}

std::optional<std::string> read_attribute(const std::string &path)
{
    try {
        std::string text = read_file(path);
        if (text.ends_with('\n'))
            text.pop_back();
        return text;
    } catch (const Error &) {
        return std::nullopt;
    }
}

void write_attribute(const std::string &path, std::string_view text)
{
    write_all(open_file(path, O_WRONLY), text, path);
}

std::vector<std::string> list_directory(const std::string &path)
{
    const Owned<DIR, closedir> directory(opendir(path.c_str()));
    if (!directory)
        fail("open", path);

    std::vector<std::string> names;
    while (const dirent *entry = readdir(directory.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..")
            names.emplace_back(name);
    }
    std::sort(names.begin(), names.end());
    return names;
}

bool path_exists(const std::string &path)
{
    return status_of(path).has_value();
}

bool same_file(const std::string &a, const std::string &b)
{
    const auto first = status_of(a);
    const auto second = status_of(b);
    return first && second && first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

bool is_directory(const std::string &path)
{
    const auto status = status_of(path);
    return status && S_ISDIR(status->st_mode);
}

std::string resolve_path(const std::string &path)
{
    const Owned<char, free> resolved(realpath(path.c_str(), nullptr));
    return resolved ? resolved.get() : "";
}

std::string link_name(const std::string &path)
{
    const std::string target = resolve_path(path);
    return target.substr(target.rfind('/') + 1);
}

} // namespace dca
