// SPDX-License-Identifier: GPL-2.0
// How the tool fails: every error names its cause and, where there is one, its mend.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace dca {

/// `run` passes on its command's status, so other values occur too.
enum class ExitStatus : int { done = 0, failed = 1, usage = 2, findings = 3 };

/// Ends the tool with ExitStatus::failed.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string &cause, std::string mend = {});
    [[nodiscard]] const std::string &mend() const { return mend_; }

private:
    std::string mend_;
};

/// Ends the tool with ExitStatus::usage.
class UsageError : public Error {
public:
    using Error::Error;
};

/// A failed system call, worded as "`action`: <text of `code`>".
class SystemError : public Error {
public:
    SystemError(int code, std::string_view action, std::string mend = {});
    [[nodiscard]] int code() const { return code_; }
    /// The caller lacks a permission.
    [[nodiscard]] bool denied() const;
    /// The object does not exist, or went away while it was in use.
    [[nodiscard]] bool gone() const;

private:
    int code_;
};

} // namespace dca
