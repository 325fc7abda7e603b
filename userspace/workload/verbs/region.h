// SPDX-License-Identifier: GPL-2.0
// Registered memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "workload/verbs/handle.h"

namespace dca::verbs {

inline constexpr unsigned kFullAccess = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                                        IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;

/// Zeroed, page-aligned memory and the MR that covers it.
class Region {
public:
    Region(ibv_pd *pd, size_t size, unsigned access = kFullAccess);

    [[nodiscard]] std::span<uint8_t> bytes() const { return {pages_.get(), mr_->length}; }
    [[nodiscard]] ibv_mr *mr() const { return mr_.get(); }
    [[nodiscard]] uint32_t lkey() const { return mr_->lkey; }
    [[nodiscard]] uint32_t rkey() const { return mr_->rkey; }

    [[nodiscard]] uint64_t address(size_t offset = 0) const
    {
        return reinterpret_cast<uintptr_t>(mr_->addr) + offset;
    }

    [[nodiscard]] ibv_sge sge(size_t offset, uint32_t length) const
    {
        return {.addr = address(offset), .length = length, .lkey = lkey()};
    }

private:
    struct Unmap {
        size_t size;
        void operator()(uint8_t *pages) const noexcept;
    };

    std::unique_ptr<uint8_t, Unmap> pages_;
    Mr mr_;
};

} // namespace dca::verbs
