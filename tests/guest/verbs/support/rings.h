// SPDX-License-Identifier: GPL-2.0
// The provider's mappings of a QP's rings, for tests that do what no provider would.
#pragma once

#include "support/fixture.h"

#include <rdma/rdma_user_rxe.h>

namespace dca::test {

struct Ring {
    std::span<uint8_t> bytes;

    [[nodiscard]] rxe_queue_buf &header() const
    {
        return *reinterpret_cast<rxe_queue_buf *>(bytes.data());
    }
    [[nodiscard]] std::span<uint8_t> slots() const { return bytes.subspan(sizeof(rxe_queue_buf)); }
    [[nodiscard]] std::span<uint8_t> slot(uint32_t index) const
    {
        const size_t size = size_t{1} << header().log2_elem_size;
        return slots().subspan(index * size, size);
    }
    [[nodiscard]] Bytes copy() const { return {bytes.begin(), bytes.end()}; }
};

// Sends a uverbs command that libibverbs would not. Returns an error number.
int command(const Node &node, uint32_t number, std::span<const std::byte> body, size_t reply_size);

template <typename Body>
int command(const Node &node, uint32_t number, const Body &body, size_t reply_size)
{
    return command(node, number, {reinterpret_cast<const std::byte *>(&body), sizeof(body)},
                   reply_size);
}

// Resizes an SRQ and leaves its new ring, which `offer` describes, unmapped.
int resize_srq(const Node &node, ibv_srq *srq, uint32_t depth, mminfo &offer);

// An RC pair whose first end's rings are known.
struct ExposedPair {
    ExposedPair(const Node &first, const Node &second, const verbs::Connection &link = kLink);

    // Tells the device to look at the send ring. Returns an error number.
    [[nodiscard]] int doorbell() const;

    static constexpr uint32_t kDepth = 200;

    Endpoint b;
    Ring completions;
    Ring receives;
    Ring sends;
    Endpoint a;

private:
    Endpoint expose(const Node &node);
};

} // namespace dca::test
