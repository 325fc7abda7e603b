// SPDX-License-Identifier: GPL-2.0
// ibv_advise_mr(), which older rxe providers do not pass on.
#pragma once

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>

#include <cstring>

#include "support/endpoint.h"

namespace dca::test {

// Returns an error number.
inline int advise(const Node &node, ib_uverbs_advise_mr_advice advice, ibv_sge range,
                  uint32_t flags = IB_UVERBS_ADVISE_MR_FLAG_FLUSH)
{
    const auto attribute = [](uint16_t id, uint16_t length, uint64_t data) {
        return ib_uverbs_attr{
            .attr_id = id, .len = length, .flags = UVERBS_ATTR_F_MANDATORY, .data = data};
    };
    const std::array attributes{attribute(UVERBS_ATTR_ADVISE_MR_PD_HANDLE, 0, node.pd->handle),
                                attribute(UVERBS_ATTR_ADVISE_MR_ADVICE, sizeof(uint64_t), advice),
                                attribute(UVERBS_ATTR_ADVISE_MR_FLAGS, sizeof(flags), flags),
                                attribute(UVERBS_ATTR_ADVISE_MR_SGE_LIST, sizeof(range),
                                          reinterpret_cast<uintptr_t>(&range))};
    const ib_uverbs_ioctl_hdr header{.length = sizeof(header) + sizeof(attributes),
                                     .object_id = UVERBS_OBJECT_MR,
                                     .method_id = UVERBS_METHOD_ADVISE_MR,
                                     .num_attrs = attributes.size(),
                                     .driver_id = RDMA_DRIVER_RXE};
    Bytes message(header.length);
    std::memcpy(message.data(), &header, sizeof(header));
    std::memcpy(&message[sizeof(header)], attributes.data(), sizeof(attributes));
    return ioctl(node.context->cmd_fd, RDMA_VERBS_IOCTL, message.data()) < 0 ? errno : 0;
}

} // namespace dca::test
