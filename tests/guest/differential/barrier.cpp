// SPDX-License-Identifier: GPL-2.0
#include "barrier.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "workload/verbs/objects.h"
#include "workload/verbs/qp.h"

namespace differential {

Barrier::Barrier(const Device &rxe)
    : cq_(verbs::create_cq(rxe.context.get(), 1)),
      qp_(verbs::create_qp(rxe.pd.get(), {.send_cq = cq_.get()}))
{
    verbs::to_init(qp_.get(), {});
    verbs::set_state(qp_.get(), IBV_QPS_ERR);

    const sched_param priority{};
    cpu_set_t first{};
    CPU_SET(0, &first);
    verbs::check(sched_setaffinity(0, sizeof(first), &first), "cannot keep to the first CPU");
    verbs::check(sched_setscheduler(0, SCHED_IDLE, &priority), "cannot lower our priority");

    loadavg_ = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    verbs::check(loadavg_ < 0 ? -1 : 0, "cannot open /proc/loadavg");
}

Barrier::~Barrier()
{
    close(loadavg_);
}

// The file's fourth field is the number of runnable tasks, a slash, and the number of all tasks.
bool Barrier::is_alone() const
{
    std::array<char, 128> line{};
    return pread(loadavg_, line.data(), line.size() - 1, 0) > 0 &&
           std::strstr(line.data(), " 1/") != nullptr;
}

// Work may be queued while nothing is runnable, when the pool is waiting for a new worker. But once
// a worker has flushed our request, it stays runnable until the queue is empty.
void Barrier::wait() const
{
    ibv_send_wr request{};
    ibv_send_wr *refused = nullptr;
    ibv_wc completion{};

    verbs::check(ibv_post_send(qp_.get(), &request, &refused), "cannot post the barrier");
    yield_until("the barrier", [&] { return ibv_poll_cq(cq_.get(), 1, &completion) == 1; });
    yield_until("the guest to be idle", [&] { return is_alone(); });
}

} // namespace differential
