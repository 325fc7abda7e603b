// SPDX-License-Identifier: GPL-2.0
#include "sources/family.h"

#include "sources/procfs.h"
#include "util/error.h"
#include "util/output.h"
#include "util/owned.h"
#include "util/text.h"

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

constexpr int status_timed_out = 124;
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

std::vector<char *> c_strings(std::vector<std::string> &words)
{
    std::vector<char *> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string &word : words)
        pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> environment_of(Launch launch)
{
    if (const std::optional<User> &user = launch.user)
        launch.environment.insert(
            {{"HOME", user->home}, {"USER", user->name}, {"LOGNAME", user->name}});

    std::vector<std::string> words;
    for (char **each = environ; *each != nullptr; each++) {
        const std::string word = *each;
        if (!launch.environment.contains(word.substr(0, word.find('='))))
            words.push_back(word);
    }
    for (const auto &[name, value] : launch.environment)
        words.push_back(fmt::format("{}={}", name, value));
    return words;
}

/// Returns an error number, as posix_spawn() does.
int spawn(Launch launch, const sigset_t &mask, pid_t &pid)
{
    std::optional<RealIds> ids;
    std::vector<std::string> environment = environment_of(launch);
    if (launch.user)
        ids.emplace(*launch.user);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    const Owned<posix_spawnattr_t, posix_spawnattr_destroy> owned_attributes(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_RESETIDS);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const Owned<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> owned(&actions);
    if (launch.output_to_stderr)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

    return posix_spawnp(&pid, launch.command[0].c_str(), &actions, &attributes,
                        c_strings(launch.command).data(), c_strings(environment).data());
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

/// Until they have all ended, `limit` has passed, or a signal asks us to stop. Returns whether any
/// is left.
bool wait_for_children(const Watch &watch, std::chrono::nanoseconds limit)
{
    const auto deadline = Clock::now() + limit;
    std::optional<Ending> unused;
    while (reap(0, unused)) {
        const auto signal = watch.next(deadline);
        if (!signal || signal->si_signo != SIGCHLD)
            return true;
    }
    return false;
}

/// Asks first. A process may fork while it is being killed, so that takes several rounds.
bool end_family(const Watch &watch, std::chrono::nanoseconds grace)
{
    constexpr int rounds = 10;
    for (int round = 0; round < rounds; round++) {
        for (const Pid pid : process_descendants(getpid()))
            kill(static_cast<pid_t>(pid), round == 0 ? SIGTERM : SIGKILL);
        if (!wait_for_children(watch, round == 0 ? grace : std::chrono::seconds(1)))
            return false;
    }
    return true;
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

    const auto deadline = launch.timeout ? start + *launch.timeout : Clock::time_point::max();
    std::optional<Ending> ending;
    while (!ending && Clock::now() < deadline) {
        const auto signal = watch.next(deadline);
        // A terminal has signalled the command as well.
        if (signal && signal->si_signo != SIGCHLD && signal->si_code != SI_KERNEL)
            kill(command, signal->si_signo);
        reap(command, ending);
    }
    const auto time = Clock::now() - start;

    if (ending) {
        ending->left_children = wait_for_children(watch, launch.grace);
    } else {
        launch.on_timeout(process_descendants(getpid()));
        ending = {.status = status_timed_out,
                  .description = "timed out",
                  .left_children = end_family(watch, launch.grace),
                  .timed_out = true};
    }
    ending->time = time;
    return *ending;
}

int become(std::vector<std::string> command)
{
    execvp(command[0].c_str(), c_strings(command).data());
    const int code = errno;
    warn(SystemError(code, "cannot run " + printable(command[0])).what());
    return code == ENOENT ? status_not_found : status_not_executable;
}

} // namespace dca
