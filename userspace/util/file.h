// SPDX-License-Identifier: GPL-2.0
// Descriptors and whole files. Failures are thrown as SystemError, with the path.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dca {

class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : fd_(fd) {}
    Fd(Fd &&other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Fd &operator=(Fd &&other) noexcept
    {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Fd();

    [[nodiscard]] int get() const { return fd_; }

private:
    int fd_ = -1;
};

Fd open_file(const std::string &path, int flags);
/// For reading; "-" is standard input.
Fd open_input(const std::string &path);
/// 0 at the end of the file.
size_t read_some(const Fd &fd, std::span<char> buffer, std::string_view path);
void write_all(const Fd &fd, std::string_view bytes, std::string_view path);

/// Throws Error if that is more than limits::file_size.
void check_size(uint64_t size, const std::string &path);
/// The rest of a file, within that limit.
std::string read_all(const Fd &fd, const std::string &path);
/// Refuses devices and FIFOs, which could block for ever.
std::string read_file(const std::string &path);
/// A file of /proc or /sys without its final newline; nothing if it cannot be read.
std::optional<std::string> read_attribute(const std::string &path);
/// Writes to a file that exists, such as one in debugfs.
void write_attribute(const std::string &path, std::string_view text);

/// Sorted, without "." and "..".
std::vector<std::string> list_directory(const std::string &path);
bool path_exists(const std::string &path);
bool same_file(const std::string &a, const std::string &b);
bool is_directory(const std::string &path);
/// Without links or dots; empty if `path` leads nowhere.
std::string resolve_path(const std::string &path);
/// The last part of where `path` leads; empty if it leads nowhere.
std::string link_name(const std::string &path);

} // namespace dca
