// SPDX-License-Identifier: GPL-2.0
#include "util/stop_signals.h"

#include "util/error.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

namespace dca {

StopSignals::StopSignals()
{
    sigset_t stops;
    sigemptyset(&stops);
    for (const int signal : {SIGINT, SIGTERM, SIGQUIT})
        sigaddset(&stops, signal);
    // A blocked signal arrives even when it is ignored, which would defeat nohup.
    struct sigaction hangup {};
    if (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&stops, SIGHUP);

    signals_ = Fd(signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK));
    if (signals_.get() < 0)
        throw SystemError(errno, "cannot catch signals");
    pthread_sigmask(SIG_BLOCK, &stops, &previous_);
}

StopSignals::~StopSignals()
{
    signalfd_siginfo handled{};
    while (read(signals_.get(), &handled, sizeof(handled)) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

StopSignals::Wake StopSignals::wait(int fd, std::optional<Clock::time_point> deadline) const
{
    int timeout = -1;
    if (deadline) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
        timeout = static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT_MAX));
    }

    std::array<pollfd, 2> watched{{{signals_.get(), POLLIN, 0}, {fd, POLLIN, 0}}};
    if (poll(watched.data(), watched.size(), timeout) < 0 && errno != EINTR)
        throw SystemError(errno, "cannot wait for input");

    if (watched[0].revents != 0)
        return Wake::stop;
    if (deadline && Clock::now() >= *deadline)
        return Wake::deadline;
    return watched[1].revents != 0 ? Wake::readable : Wake::other_signal;
}

} // namespace dca
