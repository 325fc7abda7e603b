// SPDX-License-Identifier: GPL-2.0
#include "sources/family.h"

#include "util/error.h"
#include "util/output.h"
#include "util/owned.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>
#include <system_error>

namespace dca {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int status_not_executable = 126;
constexpr int status_not_found = 127;
constexpr int status_signal_base = 128;

/// While it lives, orphans become our children, and signals wait for next().
class Watch {
public:
    Watch()
    {
        if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
            throw SystemError(errno, "cannot adopt the command's children");
        // Were it ignored, children would leave no status.
        (void)std::signal(SIGCHLD, SIG_DFL);
        sigemptyset(&watched_);
        for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM})
            sigaddset(&watched_, signal);
        pthread_sigmask(SIG_BLOCK, &watched_, &previous_);
    }

    ~Watch()
    {
        while (next(Clock::now())) {
        }
        pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
        prctl(PR_SET_CHILD_SUBREAPER, 0);
    }

    Watch(const Watch &) = delete;
    Watch &operator=(const Watch &) = delete;

    [[nodiscard]] const sigset_t &previous_mask() const { return previous_; }

    /// Nothing, once the deadline has passed.
    [[nodiscard]] std::optional<siginfo_t> next(Clock::time_point deadline) const
    {
        siginfo_t info{};
        do {
            const auto left = std::max(deadline - Clock::now(), Clock::duration::zero());
            const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
            const timespec limit{seconds.count(), std::chrono::nanoseconds(left - seconds).count()};
            if (sigtimedwait(&watched_, &info, &limit) > 0)
                return info;
        } while (errno == EINTR);
        return std::nullopt;
    }

private:
    sigset_t watched_{};
    sigset_t previous_{};
};

/// Returns an error number, as posix_spawn() does.
int spawn(Launch launch, const sigset_t &mask, pid_t &pid)
{
    std::vector<char *> arguments;
    arguments.reserve(launch.command.size() + 1);
    for (std::string &word : launch.command)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    const Owned<posix_spawnattr_t, posix_spawnattr_destroy> owned_attributes(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const Owned<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> owned(&actions);
    if (launch.output_to_stderr)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

    return posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
}

Ending ending_of(int status)
{
    if (WIFEXITED(status))
        return {WEXITSTATUS(status), fmt::format("exited with status {}", WEXITSTATUS(status))};
    const char *name = sigdescr_np(WTERMSIG(status));
    return {status_signal_base + WTERMSIG(status),
            fmt::format("was ended by signal {} ({})", WTERMSIG(status),
                        name != nullptr ? name : "real-time")};
}

/// Collects the children that have ended. Returns whether any is left.
bool reap(pid_t command, std::optional<Ending> &ending)
{
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == command)
            ending = ending_of(status);
    }
    return pid == 0;
}

} // namespace

Ending run_family(const Launch &launch)
{
    const Watch watch;
    const auto start = Clock::now();
    pid_t command = 0;
    if (const int code = spawn(launch, watch.previous_mask(), command)) {
        return {code == ENOENT ? status_not_found : status_not_executable,
                "could not be started: " + std::generic_category().message(code)};
    }

    std::optional<Ending> ending;
    bool children = true;
    while (!ending) {
        const auto signal = watch.next(Clock::time_point::max());
        // A terminal has signalled the command as well.
        if (signal && signal->si_signo != SIGCHLD && signal->si_code != SI_KERNEL)
            kill(command, signal->si_signo);
        children = reap(command, ending);
    }
    ending->time = Clock::now() - start;

    const auto deadline = Clock::now() + launch.grace;
    std::optional<Ending> unused;
    while (children) {
        const auto signal = watch.next(deadline);
        if (!signal || signal->si_signo != SIGCHLD)
            break;
        children = reap(0, unused);
    }
    ending->left_children = children;
    return *ending;
}

} // namespace dca
