// SPDX-License-Identifier: GPL-2.0
// Usage: verb-cost DEVICE write|large|batch|send|create|call [pinned|on-demand [TIMES]]
//
// Prints the nanoseconds that one operation takes. Where the clock counts instructions, those
// are the whole system's: this program's, the provider's and the kernel's, workers and ticks too.
#include <sched.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <stdexcept>

#include "workload/verbs/objects.h"
#include "workload/verbs/qp.h"

namespace {

using namespace dca::verbs;

constexpr uint32_t kSmall = 64;
constexpr uint32_t kLarge = 65536;
constexpr uint32_t kDepth = 128;
constexpr int kBatch = 32;

void require(bool done, const char *what)
{
    if (!done) {
        throw std::runtime_error(what);
    }
}

class Rig {
public:
    Rig(const char *device, uint32_t length, unsigned access)
        : context_(open_device(device)), memory_(pd_.get(), size_t{2} * length, access),
          source_(memory_.sge(0, length)), target_(memory_.sge(length, length))
    {
        const Address address = find_address(context_.get());
        connect_pair(a_.get(), b_.get(), {.local = address, .remote = address});
        for (int i = 0; i < kBatch; ++i) {
            writes_[i] = {.next = i + 1 < kBatch ? &writes_[i + 1] : nullptr,
                          .sg_list = &source_,
                          .num_sge = 1,
                          .opcode = IBV_WR_RDMA_WRITE,
                          .send_flags = IBV_SEND_SIGNALED,
                          .wr = {.rdma = {target_.addr, memory_.rkey()}}};
        }
    }

    // Every request of the chain is signalled and polled.
    void write(int count)
    {
        post(writes_[kBatch - count]);
        poll(count);
    }

    void send()
    {
        ibv_recv_wr receive{.sg_list = &target_, .num_sge = 1};
        ibv_recv_wr *bad = nullptr;
        ibv_send_wr send{.sg_list = &source_,
                         .num_sge = 1,
                         .opcode = IBV_WR_SEND,
                         .send_flags = IBV_SEND_SIGNALED};
        require(ibv_post_recv(b_.get(), &receive, &bad) == 0, "cannot post a receive");
        post(send);
        poll(2);
    }

    void create() { created_.push_back(new_qp()); }

private:
    Qp new_qp()
    {
        return create_qp(pd_.get(),
                         {.send_cq = cq_.get(), .send_depth = kDepth, .recv_depth = kDepth});
    }

    void post(ibv_send_wr &first)
    {
        ibv_send_wr *bad = nullptr;
        require(ibv_post_send(a_.get(), &first, &bad) == 0, "cannot post a request");
    }

    // On one CPU, a driver's worker can run only if we let it.
    void poll(int count)
    {
        while (count > 0) {
            const int polled = ibv_poll_cq(cq_.get(), count, completions_.data());
            require(polled >= 0, "cannot poll");
            for (int i = 0; i < polled; ++i) {
                require(completions_[i].status == IBV_WC_SUCCESS, "a request failed");
            }
            count -= polled;
            if (polled == 0) {
                sched_yield();
            }
        }
    }

    Context context_;
    Pd pd_ = alloc_pd(context_.get());
    Cq cq_ = create_cq(context_.get(), 2 * kDepth);
    Region memory_;
    ibv_sge source_;
    ibv_sge target_;
    Qp a_ = new_qp();
    Qp b_ = new_qp();
    std::array<ibv_send_wr, kBatch> writes_{};
    std::array<ibv_wc, kBatch> completions_{};
    std::vector<Qp> created_;
};

double measure(const std::function<void()> &step, int times)
{
    // The first round attaches the rings' pages, and those of an on-demand MR.
    for (int i = 0; i < times / 4; ++i) {
        step();
    }
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < times; ++i) {
        step();
    }
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    return taken.count() / times;
}

} // namespace

int main(int argc, char **argv)
try {
    require(argc >= 3, "usage: verb-cost DEVICE CASE [pinned|on-demand [TIMES]]");
    const std::string name = argv[2];
    const std::string memory = argc > 3 ? argv[3] : "pinned";
    const int times = argc > 4 ? std::stoi(argv[4]) : 2048;
    require(memory == "pinned" || memory == "on-demand", "memory is pinned or on-demand");
    Rig rig(argv[1], name == "large" ? kLarge : kSmall,
            kFullAccess | (memory == "pinned" ? 0 : IBV_ACCESS_ON_DEMAND));
    const std::map<std::string, std::function<double()>> cases{
        {"write", [&] { return measure([&] { rig.write(1); }, times); }},
        {"large", [&] { return measure([&] { rig.write(1); }, times); }},
        {"batch", [&] { return measure([&] { rig.write(kBatch); }, times / kBatch) / kBatch; }},
        {"send", [&] { return measure([&] { rig.send(); }, times); }},
        {"create", [&] { return measure([&] { rig.create(); }, times / 4); }},
        {"call", [&] { return measure([] { (void)getppid(); }, times); }},
    };
    require(cases.contains(name), "there is no such case");
    std::printf("%.0f\n", cases.at(name)());
    return 0;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "verb-cost: %s\n", error.what());
    return 1;
}
