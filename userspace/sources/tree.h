// SPDX-License-Identifier: GPL-2.0
// A tree of files, on disk or from a bundle. Paths are relative, with '/' between their parts.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dca {

/// What does not exist, or goes away while it is read, is empty. Other failures are thrown.
class Tree {
public:
    Tree() = default;
    virtual ~Tree() = default;
    Tree(const Tree &) = delete;
    Tree &operator=(const Tree &) = delete;

    /// The sorted names in a directory.
    [[nodiscard]] virtual std::vector<std::string> list(const std::string &path) const = 0;
    [[nodiscard]] virtual std::optional<std::string> read(const std::string &path) const = 0;
    /// How messages should name `path`.
    [[nodiscard]] virtual std::string locate(const std::string &path) const = 0;
};

class DirectoryTree final : public Tree {
public:
    explicit DirectoryTree(std::string root);

    /// Whether the root is in a mounted debugfs, rather than a copy.
    [[nodiscard]] bool live() const { return live_; }

    [[nodiscard]] std::vector<std::string> list(const std::string &path) const override;
    [[nodiscard]] std::optional<std::string> read(const std::string &path) const override;
    [[nodiscard]] std::string locate(const std::string &path) const override;

private:
    std::string root_;
    bool live_ = false;
};

using Files = std::map<std::string, std::string>;

/// The part of `files` whose paths start with `prefix`.
class MemoryTree final : public Tree {
public:
    /// `files` must outlive the tree.
    MemoryTree(const Files &files, std::string prefix, std::string name);

    [[nodiscard]] std::vector<std::string> list(const std::string &path) const override;
    [[nodiscard]] std::optional<std::string> read(const std::string &path) const override;
    [[nodiscard]] std::string locate(const std::string &path) const override;

private:
    const Files &files_;
    std::string prefix_;
    std::string name_;
};

} // namespace dca
