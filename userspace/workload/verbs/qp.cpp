// SPDX-License-Identifier: GPL-2.0
#include "workload/verbs/qp.h"

#include <utility>

namespace dca::verbs {

Qp create_qp(ibv_pd *pd, const QpShape &shape)
{
    ibv_qp_init_attr init{};
    init.qp_type = shape.type;
    init.send_cq = shape.send_cq;
    init.recv_cq = shape.recv_cq != nullptr ? shape.recv_cq : shape.send_cq;
    init.srq = shape.srq;
    init.sq_sig_all = shape.signal_all ? 1 : 0;
    init.cap.max_send_wr = shape.send_depth;
    init.cap.max_send_sge = shape.max_sge;
    init.cap.max_inline_data = shape.max_inline;
    if (shape.srq == nullptr) {
        init.cap.max_recv_wr = shape.recv_depth;
        init.cap.max_recv_sge = shape.max_sge;
    }
    return Qp(checked(ibv_create_qp(pd, &init), "cannot create a QP"));
}

void to_init(ibv_qp *qp, const Connection &connection)
{
    ibv_qp_attr attr{};
    attr.qp_state = IBV_QPS_INIT;
    attr.port_num = connection.local.port;
    attr.qkey = connection.qkey;
    attr.qp_access_flags = connection.access;
    const int mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
                     (qp->qp_type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
    check(ibv_modify_qp(qp, &attr, mask), "cannot move a QP to INIT");
}

void to_rtr(ibv_qp *qp, const Connection &connection)
{
    ibv_qp_attr attr{};
    attr.qp_state = IBV_QPS_RTR;
    int mask = IBV_QP_STATE;
    if (qp->qp_type != IBV_QPT_UD) {
        attr.ah_attr = path_between(connection.local, connection.remote);
        attr.path_mtu = connection.mtu;
        attr.dest_qp_num = connection.remote_qpn;
        attr.rq_psn = connection.recv_psn;
        mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
    }
    if (qp->qp_type == IBV_QPT_RC) {
        attr.max_dest_rd_atomic = connection.read_depth;
        attr.min_rnr_timer = connection.min_rnr_timer;
        mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    }
    check(ibv_modify_qp(qp, &attr, mask), "cannot move a QP to RTR");
}

void to_rts(ibv_qp *qp, const Connection &connection)
{
    ibv_qp_attr attr{};
    attr.qp_state = IBV_QPS_RTS;
    attr.sq_psn = connection.send_psn;
    int mask = IBV_QP_STATE | IBV_QP_SQ_PSN;
    if (qp->qp_type == IBV_QPT_RC) {
        attr.timeout = connection.timeout;
        attr.retry_cnt = connection.retry_count;
        attr.rnr_retry = connection.rnr_retry;
        attr.max_rd_atomic = connection.read_depth;
        mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
    }
    check(ibv_modify_qp(qp, &attr, mask), "cannot move a QP to RTS");
}

void connect(ibv_qp *qp, const Connection &connection)
{
    to_init(qp, connection);
    to_rtr(qp, connection);
    to_rts(qp, connection);
}

void connect_pair(ibv_qp *a, ibv_qp *b, Connection connection)
{
    connection.remote_qpn = b->qp_num;
    connect(a, connection);
    std::swap(connection.local, connection.remote);
    std::swap(connection.send_psn, connection.recv_psn);
    connection.remote_qpn = a->qp_num;
    connect(b, connection);
}

void set_state(ibv_qp *qp, ibv_qp_state state)
{
    ibv_qp_attr attr{};
    attr.qp_state = state;
    check(ibv_modify_qp(qp, &attr, IBV_QP_STATE), "cannot change a QP's state");
}

ibv_qp_state query_state(ibv_qp *qp)
{
    ibv_qp_attr attr{};
    ibv_qp_init_attr init{};
    check(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init), "cannot query a QP");
    return attr.qp_state;
}

} // namespace dca::verbs
