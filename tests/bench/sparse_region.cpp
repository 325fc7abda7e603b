// SPDX-License-Identifier: GPL-2.0
// Usage: sparse-region DEVICE
//
// Registers 8 GB on demand, has a peer write 1 MB of it, and prints the bytes that the whole
// system then uses more than before.
#include <sys/mman.h>

#include <cinttypes>
#include <cstdio>
#include <stdexcept>

#include "workload/system_memory.h"
#include "workload/verbs/objects.h"
#include "workload/verbs/qp.h"
#include "workload/verbs/region.h"

using namespace dca::verbs;

int main(int argc, char **argv)
try {
    constexpr size_t kSize = size_t{8} << 30U;
    constexpr uint32_t kUsed = 1U << 20U;

    check(argc == 2 ? 0 : EINVAL, "usage: sparse-region DEVICE");
    const Context context = open_device(argv[1]);
    const Pd pd = alloc_pd(context.get());
    const Cq cq = create_cq(context.get(), 1);
    const Qp from = create_qp(pd.get(), {.send_cq = cq.get()});
    const Qp to = create_qp(pd.get(), {.send_cq = cq.get()});
    const Address address = find_address(context.get());
    const Region source(pd.get(), kUsed);
    connect_pair(from.get(), to.get(), {.local = address, .remote = address});

    const int64_t before = dca::workload::read_system_memory().used;
    void *memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    check(memory == MAP_FAILED ? errno : 0, "cannot map 8 GB");
    const Mr mr(checked(ibv_reg_mr(pd.get(), memory, kSize, kFullAccess | IBV_ACCESS_ON_DEMAND),
                        "cannot register it"));

    ibv_sge sge = source.sge(0, kUsed);
    ibv_send_wr *bad = nullptr;
    ibv_send_wr write{.sg_list = &sge,
                      .num_sge = 1,
                      .opcode = IBV_WR_RDMA_WRITE,
                      .send_flags = IBV_SEND_SIGNALED,
                      .wr = {.rdma = {reinterpret_cast<uintptr_t>(memory) + kSize / 2, mr->rkey}}};
    ibv_wc completion{};
    check(ibv_post_send(from.get(), &write, &bad), "cannot post");
    while (ibv_poll_cq(cq.get(), 1, &completion) == 0) {
    }
    check(completion.status == IBV_WC_SUCCESS ? 0 : EIO, "the WRITE failed");
    std::printf("%" PRId64 "\n", dca::workload::read_system_memory().used - before);
    return 0;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "sparse-region: %s\n", error.what());
    return 1;
}
