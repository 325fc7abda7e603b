// SPDX-License-Identifier: GPL-2.0
#include "workload/verbs/region.h"

#include <sys/mman.h>

namespace dca::verbs {
namespace {

uint8_t *map_pages(size_t size)
{
    void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check(pages == MAP_FAILED ? errno : 0, "cannot allocate a buffer");
    return static_cast<uint8_t *>(pages);
}

} // namespace

void Region::Unmap::operator()(uint8_t *pages) const noexcept
{
    munmap(pages, size);
}

Region::Region(ibv_pd *pd, size_t size, unsigned access)
    : pages_(map_pages(size), Unmap{size}),
      mr_(checked(ibv_reg_mr(pd, pages_.get(), size, access), "cannot register memory"))
{
}

} // namespace dca::verbs
