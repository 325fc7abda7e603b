// SPDX-License-Identifier: GPL-2.0
// Waiting, files, commands and child processes. Whatever fails here throws, and so fails the test.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace dca::test {

using std::chrono::milliseconds;

// How long something that must happen may take. Only a failing test waits for all of it.
// DCA_TEST_PATIENCE sets it, in seconds.
extern const milliseconds kPatience;
// How long something that must not happen is watched for.
inline constexpr milliseconds kMoment{60};

inline constexpr size_t kPage = 4096;

bool eventually(const std::function<bool()> &condition, milliseconds limit = kPatience);
void sleep_for(milliseconds time);

// Throws if the variable is unset and there is no fallback.
std::string environment(const char *name, const char *fallback = nullptr);

std::string read_file(const std::filesystem::path &path);
void write_file(const std::filesystem::path &path, const std::string &text);

// Runs a program to its end and returns its standard output. Throws unless it succeeds.
std::string run(const std::vector<std::string> &command);

// The error number of the std::system_error that `action` throws, or 0.
int error_of(const std::function<void()> &action);

inline bool contains(const std::string &text, const std::string &part)
{
    return text.find(part) != std::string::npos;
}

class Descriptor {
public:
    Descriptor(int fd, const char *action);
    Descriptor(const Descriptor &) = delete;
    Descriptor &operator=(const Descriptor &) = delete;
    ~Descriptor();

    [[nodiscard]] int get() const { return fd_; }

private:
    int fd_;
};

bool readable(int fd, milliseconds limit);

// Gives a sysfs, debugfs or procfs file a value, and puts the old one back.
class Setting {
public:
    Setting(std::filesystem::path path, const std::string &value);
    Setting(const Setting &) = delete;
    Setting &operator=(const Setting &) = delete;
    ~Setting();

private:
    std::filesystem::path path_;
    std::string old_;
};

// Runs `body` in a forked process, which fails if an assertion does. Killed when it goes.
class Child {
public:
    explicit Child(const std::function<void()> &body);
    Child(const Child &) = delete;
    Child &operator=(const Child &) = delete;
    ~Child() { kill(); }

    // Called by the body: waits for resume().
    static void pause();

    [[nodiscard]] pid_t pid() const { return pid_; }
    void await_pause();
    void resume() const;
    void kill();
    // The exit status, or 128 plus the signal.
    int wait();

private:
    pid_t pid_;
    bool reaped_ = false;
};

// Repeats `step` in a thread until it goes. An exception from a step fails the test.
class Background {
public:
    explicit Background(std::function<void()> step);
    Background(const Background &) = delete;
    Background &operator=(const Background &) = delete;
    ~Background();

    // Waits until the step has run this many more times.
    [[nodiscard]] bool advances(uint64_t steps = 2) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace dca::test
