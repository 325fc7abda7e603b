// SPDX-License-Identifier: GPL-2.0
#include "support/rings.h"

#include "support/mappings.h"

#include <infiniband/verbs.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

namespace dca::test {

ExposedPair::ExposedPair(const Node &first, const Node &second, const verbs::Connection &link)
    : b(second, {.depth = kDepth}), a(expose(first))
{
    connect(a, b, link);
}

// The three new mappings are told apart by size: a receive's slot is smaller than a send's, and
// the CQ is made the largest.
Endpoint ExposedPair::expose(const Node &node)
{
    const auto before = shared_mappings();
    Endpoint endpoint(node, {.depth = kDepth, .cq_entries = 16 * kDepth});
    std::map<size_t, Ring> by_size;
    for (const auto &[start, size] : shared_mappings()) {
        if (!before.contains(start)) {
            by_size[size] = {{std::bit_cast<uint8_t *>(start), size}};
        }
    }
    if (by_size.size() != 3) {
        throw std::runtime_error("a CQ and a QP made " + std::to_string(by_size.size()) +
                                 " mappings");
    }
    receives = by_size.begin()->second;
    sends = std::next(by_size.begin())->second;
    completions = by_size.rbegin()->second;
    return endpoint;
}

int ExposedPair::doorbell() const
{
    ib_uverbs_post_send_resp reply{};
    ib_uverbs_post_send request{};
    request.response = reinterpret_cast<uintptr_t>(&reply);
    request.qp_handle = a.qp->handle;
    request.wqe_size = sizeof(ibv_send_wr);
    return command(*a.node, IB_USER_VERBS_CMD_POST_SEND, request, sizeof(reply));
}

int resize_srq(const Node &node, ibv_srq *srq, uint32_t depth, mminfo &offer)
{
    // ib_uverbs_modify_srq, then rxe_modify_srq_cmd.
    const struct {
        std::array<uint32_t, 4> core;
        mminfo *reply;
    } request{{srq->handle, IBV_SRQ_MAX_WR, depth, 0}, &offer};
    return command(node, IB_USER_VERBS_CMD_MODIFY_SRQ, request, 0);
}

int command(const Node &node, uint32_t number, std::span<const std::byte> body, size_t reply_size)
{
    Bytes message(sizeof(ib_uverbs_cmd_hdr) + body.size());
    const ib_uverbs_cmd_hdr header{number, static_cast<uint16_t>(message.size() / 4),
                                   static_cast<uint16_t>(reply_size / 4)};
    std::memcpy(message.data(), &header, sizeof(header));
    std::memcpy(&message[sizeof(header)], body.data(), body.size());
    return write(node.context->cmd_fd, message.data(), message.size()) < 0 ? errno : 0;
}

} // namespace dca::test
