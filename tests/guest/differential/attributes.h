// SPDX-License-Identifier: GPL-2.0
// The numeric QP attributes, as a table.
#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <cstdint>
#include <type_traits>

namespace differential {

struct Attribute {
    const char *name;
    int bit;
    uint32_t (*get)(const ibv_qp_attr &);
    void (*set)(ibv_qp_attr &, uint32_t);
    uint32_t usual;
    std::array<uint32_t, 4> edges; ///< of its range, and beyond
};

template <auto Field>
constexpr Attribute attribute(const char *name, int bit, uint32_t usual,
                              std::array<uint32_t, 4> edges)
{
    return {name,
            bit,
            [](const ibv_qp_attr &attr) -> uint32_t { return attr.*Field; },
            [](ibv_qp_attr &attr, uint32_t value) {
                attr.*Field = static_cast<std::decay_t<decltype(attr.*Field)>>(value);
            },
            usual,
            edges};
}

#define ATTRIBUTE(field, bit, ...) attribute<&ibv_qp_attr::field>(#field, IBV_QP_##bit, __VA_ARGS__)

inline constexpr std::array kAttributes = {
    ATTRIBUTE(qp_access_flags, ACCESS_FLAGS, 14, {0, 15, 31, 1 << 12}),
    ATTRIBUTE(pkey_index, PKEY_INDEX, 0, {0, 1, 63, 0xffff}),
    ATTRIBUTE(port_num, PORT, 1, {0, 1, 2, 255}),
    ATTRIBUTE(qkey, QKEY, 0x1234, {0, 1, 0x7fffffff, 0x80000001}),
    ATTRIBUTE(path_mtu, PATH_MTU, IBV_MTU_1024, {0, IBV_MTU_256, IBV_MTU_4096, 6}),
    ATTRIBUTE(timeout, TIMEOUT, 14, {0, 31, 32, 255}),
    ATTRIBUTE(retry_cnt, RETRY_CNT, 6, {0, 7, 10, 255}),
    ATTRIBUTE(rnr_retry, RNR_RETRY, 6, {0, 7, 8, 255}),
    ATTRIBUTE(rq_psn, RQ_PSN, 77, {0, 1, 0x800000, 0xffffff}),
    ATTRIBUTE(max_rd_atomic, MAX_QP_RD_ATOMIC, 4, {0, 3, 128, 129}),
    ATTRIBUTE(min_rnr_timer, MIN_RNR_TIMER, 12, {0, 31, 32, 255}),
    ATTRIBUTE(sq_psn, SQ_PSN, 99, {0, 1, 0x800000, 0xffffff}),
    ATTRIBUTE(max_dest_rd_atomic, MAX_DEST_RD_ATOMIC, 4, {0, 3, 128, 255}),
    ATTRIBUTE(path_mig_state, PATH_MIG_STATE, IBV_MIG_MIGRATED, {0, 1, 2, 3}),
    ATTRIBUTE(dest_qp_num, DEST_QPN, 0xfffff0, {0, 1, 0xffffff, 0x1fffff0}),
};

#undef ATTRIBUTE

} // namespace differential
