// SPDX-License-Identifier: GPL-2.0
// Creating RC, UC and UD queue pairs and walking them to RTS. Each throws std::system_error.
#pragma once

#include <cstdint>

#include "workload/verbs/device.h"
#include "workload/verbs/handle.h"
#include "workload/verbs/region.h"

namespace dca::verbs {

inline constexpr uint32_t kQkey = 0x0dca0dca;
/// A UD receive buffer starts with this many bytes of network header.
inline constexpr uint32_t kGrhBytes = sizeof(ibv_grh);

struct QpShape {
    ibv_qp_type type = IBV_QPT_RC;
    ibv_cq *send_cq = nullptr;
    ibv_cq *recv_cq = nullptr; ///< null: the same as send_cq
    ibv_srq *srq = nullptr;
    uint32_t send_depth = 16;
    uint32_t recv_depth = 16;
    uint32_t max_sge = 1;
    uint32_t max_inline = 0;
    bool signal_all = false;
};

/// Everything that the transitions need. Each QP type takes the fields that apply to it.
struct Connection {
    Address local{};
    Address remote{};
    uint32_t remote_qpn = 0;
    uint32_t send_psn = 0;
    uint32_t recv_psn = 0;
    ibv_mtu mtu = IBV_MTU_1024;
    unsigned access = kFullAccess;
    uint32_t qkey = kQkey;
    uint8_t timeout = 14; ///< 4.096 us times 2 to this power
    uint8_t retry_count = 7;
    uint8_t rnr_retry = 7;      ///< 7: for ever
    uint8_t min_rnr_timer = 12; ///< 0.64 ms
    uint8_t read_depth = 1;     ///< as requester and as responder
};

Qp create_qp(ibv_pd *pd, const QpShape &shape);

void to_init(ibv_qp *qp, const Connection &connection);
void to_rtr(ibv_qp *qp, const Connection &connection);
void to_rts(ibv_qp *qp, const Connection &connection);
/// All three, from RESET.
void connect(ibv_qp *qp, const Connection &connection);
/// Connects a, at connection.local, and b, at connection.remote, to each other.
void connect_pair(ibv_qp *a, ibv_qp *b, Connection connection);

/// For the transitions that take no other attribute: to RESET, ERR or SQD, and from SQD to RTS.
void set_state(ibv_qp *qp, ibv_qp_state state);
ibv_qp_state query_state(ibv_qp *qp);

} // namespace dca::verbs
