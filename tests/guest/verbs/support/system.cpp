// SPDX-License-Identifier: GPL-2.0
#include "support/system.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <thread>

#include "workload/verbs/handle.h"

namespace dca::test {
namespace {

void report_exceptions(const std::function<void()> &action) noexcept
{
    try {
        action();
    } catch (const std::exception &error) {
        ADD_FAILURE() << error.what();
    }
}

} // namespace

const milliseconds kPatience{1000 * std::stoi(environment("DCA_TEST_PATIENCE", "20"))};

bool eventually(const std::function<bool()> &condition, milliseconds limit)
{
    using std::chrono::microseconds;
    const auto deadline = std::chrono::steady_clock::now() + limit;
    for (microseconds nap{20}; std::chrono::steady_clock::now() < deadline;) {
        if (condition()) {
            return true;
        }
        std::this_thread::sleep_for(nap);
        nap = std::min(nap * 2, microseconds{10'000});
    }
    return condition();
}

void sleep_for(milliseconds time)
{
    std::this_thread::sleep_for(time);
}

std::string environment(const char *name, const char *fallback)
{
    const char *value = secure_getenv(name);
    if (value == nullptr && fallback == nullptr) {
        throw std::runtime_error(std::string(name) + " is not set");
    }
    return value != nullptr ? value : fallback;
}

std::string read_file(const std::filesystem::path &path)
{
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC), path.c_str());
    std::string text;
    std::array<char, kPage> chunk{};
    while (const ssize_t size = read(file.get(), chunk.data(), chunk.size())) {
        verbs::check(size < 0 ? errno : 0, path.c_str());
        text.append(chunk.data(), static_cast<size_t>(size));
    }
    return text;
}

void write_file(const std::filesystem::path &path, const std::string &text)
{
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC), path.c_str());
    verbs::check(write(file.get(), text.data(), text.size()) < 0 ? errno : 0, path.c_str());
}

std::string run(const std::vector<std::string> &command)
{
    const Descriptor output(memfd_create("output", MFD_CLOEXEC), "memfd_create");
    std::vector<std::string> words = command;
    std::vector<char *> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string &word) { return word.data(); });
    Child child([&] {
        dup2(output.get(), STDOUT_FILENO);
        verbs::check(execvp(argv.front(), argv.data()), argv.front());
    });
    const int status = child.wait();
    std::string text = read_file("/proc/self/fd/" + std::to_string(output.get()));
    if (status != 0) {
        throw std::runtime_error(testing::PrintToString(command) + " failed\n" + text);
    }
    return text;
}

int error_of(const std::function<void()> &action)
{
    try {
        action();
    } catch (const std::system_error &error) {
        return error.code().value();
    }
    return 0;
}

Descriptor::Descriptor(int fd, const char *action) : fd_(fd)
{
    verbs::check(fd < 0 ? errno : 0, action);
}

Descriptor::~Descriptor()
{
    close(fd_);
}

bool readable(int fd, milliseconds limit)
{
    pollfd entry{.fd = fd, .events = POLLIN, .revents = 0};
    return poll(&entry, 1, static_cast<int>(limit.count())) == 1;
}

Setting::Setting(std::filesystem::path path, const std::string &value)
    : path_(std::move(path)), old_(read_file(path_))
{
    write_file(path_, value);
}

Setting::~Setting()
{
    report_exceptions([this] { write_file(path_, old_); });
}

// Buffered output is flushed first, or both processes would print it.
Child::Child(const std::function<void()> &body) : pid_(fflush(nullptr) == 0 ? fork() : -1)
{
    verbs::check(pid_ < 0 ? errno : 0, "fork");
    if (pid_ == 0) {
        report_exceptions(body);
        _exit(fflush(nullptr) != 0 || testing::Test::HasFailure() ? 1 : 0);
    }
}

void Child::pause()
{
    verbs::check(raise(SIGSTOP), "raise");
}

void Child::await_pause()
{
    int status = 0;
    waitpid(pid_, &status, WUNTRACED);
    if (!WIFSTOPPED(status)) {
        reaped_ = true;
        throw std::runtime_error("the child ended early, status " + std::to_string(status));
    }
}

void Child::resume() const
{
    ::kill(pid_, SIGCONT);
}

void Child::kill()
{
    if (!reaped_) {
        ::kill(pid_, SIGKILL);
        wait();
    }
}

int Child::wait()
{
    int status = 0;
    waitpid(pid_, &status, 0);
    reaped_ = true;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct Background::State {
    std::atomic<uint64_t> steps{0};
    std::jthread thread;
};

Background::Background(std::function<void()> step) : state_(std::make_unique<State>())
{
    state_->thread =
        std::jthread([step = std::move(step), &steps = state_->steps](const std::stop_token &stop) {
            report_exceptions([&] {
                for (; !stop.stop_requested() && !testing::Test::HasFailure(); ++steps) {
                    step();
                }
            });
        });
}

Background::~Background() = default;

bool Background::advances(uint64_t steps) const
{
    const uint64_t goal = state_->steps + steps;
    // A slow machine is no failure while the steps keep coming.
    for (uint64_t seen = state_->steps; seen < goal; seen = state_->steps) {
        if (testing::Test::HasFailure() || !eventually([&] { return state_->steps > seen; })) {
            return false;
        }
    }
    return true;
}

} // namespace dca::test
