// SPDX-License-Identifier: GPL-2.0
#include "workload/crew.h"

#include "util/error.h"
#include "workload/session.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace dca::workload {

/// The Workers follow it in the same mapping.
struct alignas(Worker) Crew::Shared {
    std::atomic<Phase> phase = Phase::none;
    std::atomic<bool> traffic_ended = false;
    std::atomic<bool> dismissed = false;

    Worker &worker(uint32_t index) { return reinterpret_cast<Worker *>(this + 1)[index]; }
};

namespace {

constexpr Duration crew_nap = std::chrono::milliseconds(20);

/// The run was given up, for a reason that somebody else reports.
class Dismissed : public std::exception {};

void store(Worker::Text &target, std::string_view text)
{
    text.copy(target.data(), target.size() - 1);
}

void go_through_phases(const Spec &spec, Crew::Shared &shared, Worker &me)
{
    std::optional<Session> session;
    const auto unless_dismissed = [&] {
        if (shared.dismissed)
            throw Dismissed();
    };
    const auto on_qp = [&] {
        unless_dismissed();
        me.progress++;
    };
    const auto perform = [&](Phase phase, const auto &work) {
        while (shared.phase < phase) {
            unless_dismissed();
            if (session)
                session->idle(crew_nap);
            else
                std::this_thread::sleep_for(crew_nap);
        }
        const auto start = Clock::now();
        work();
        me.took = Clock::now() - start;
        me.reached = phase;
    };

    perform(Phase::open, [&] { store(me.device, session.emplace(spec).device()); });
    perform(Phase::create, [&] { session->create_qps(on_qp); });
    perform(Phase::connect, [&] { session->connect_qps(on_qp); });
    perform(Phase::traffic, [&] {
        session->drive([&] {
            unless_dismissed();
            me.progress.store(session->totals().messages, std::memory_order_relaxed);
            return !shared.traffic_ended;
        });
        me.totals = session->totals();
    });
    perform(Phase::flush, [&] { me.flushed = session->flush(); });
    perform(Phase::finish, [&] { session->finish(); });
}

void work(const Spec &spec, Crew::Shared &shared, uint32_t index) noexcept
{
    Worker &me = shared.worker(index);
    try {
        go_through_phases(share_of(spec, index), shared, me);
    } catch (const std::exception &error) {
        store(me.cause, error.what());
        if (const auto *mendable = dynamic_cast<const Error *>(&error))
            store(me.mend, mendable->mend());
        me.failed = true;
    }
}

} // namespace

void Crew::Unmap::operator()(Shared *shared) const noexcept
{
    munmap(shared, bytes);
}

Crew::Crew(const Spec &spec)
    : size_(spec.processes), shared_(nullptr, Unmap{sizeof(Shared) + size_ * sizeof(Worker)})
{
    void *memory = mmap(nullptr, shared_.get_deleter().bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        throw SystemError(errno, "cannot allocate shared memory");
    shared_.reset(std::construct_at(static_cast<Shared *>(memory)));
    std::uninitialized_default_construct_n(&shared_->worker(0), size_);

    try {
        for (uint32_t index = 1; index < size_; index++)
            fork_worker(spec, index);
        thread_ = std::thread(work, spec, std::ref(*shared_), 0);
    } catch (...) {
        dismiss();
        throw;
    }
}

Crew::~Crew()
{
    dismiss();
}

void Crew::fork_worker(const Spec &spec, uint32_t index)
{
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0)
        throw SystemError(errno, "cannot start a process");
    if (child > 0) {
        children_.push_back(child);
        return;
    }
    // Ctrl-C reaches the whole group, and it is for the parent to say what happens then.
    (void)std::signal(SIGINT, SIG_IGN);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
        work(spec, *shared_, index);
    _exit(0);
}

void Crew::dismiss() noexcept
{
    shared_->dismissed = true;
    if (thread_.joinable())
        thread_.join();
    for (const pid_t child : children_)
        if (child != 0)
            TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
}

void Crew::begin(Phase phase)
{
    for (uint32_t index = 0; index < size_; index++)
        shared_->worker(index).progress = 0;
    shared_->phase = phase;
}

void Crew::end_traffic()
{
    shared_->traffic_ended = true;
}

std::span<const Worker> Crew::workers() const
{
    return {&shared_->worker(0), size_};
}

bool Crew::done()
{
    for (pid_t &child : children_) {
        int status = 0;
        if (child == 0 || waitpid(child, &status, WNOHANG) != child)
            continue;
        const pid_t ended = std::exchange(child, 0);
        if (WIFSIGNALED(status))
            throw Error(fmt::format("process {} was killed by signal {}", ended, WTERMSIG(status)));
    }
    bool all = true;
    for (const Worker &worker : workers()) {
        if (worker.failed)
            throw Error(worker.cause.data(), worker.mend.data());
        all = all && worker.reached == shared_->phase;
    }
    return all;
}

} // namespace dca::workload
