// SPDX-License-Identifier: GPL-2.0
/*
 * A QP's context. A failure is recorded with only one half locked, and a peer
 * with neither. So nothing here follows a pointer that the engine changes: the
 * oldest request comes from the ring, and the other half's figures may be a
 * packet apart from one another.
 */
#include <rdma/ib_pack.h>

#include "core/conceal.h"
#include "diag/dump_contexts.h"
#include "diag/qp_report.h"
#include "wire/psn.h"

#define PSN(value) ((value) & DCA_PSN_MASK)

#define REQUESTER_FIELDS(N, B)                                        \
	N(sq_depth, 4, DEC, dca_ring_depth(qp->sq))                   \
	N(sq_producer, 4, DEC, dca_view_producer(sq))                 \
	N(sq_consumer, 4, DEC, sq.consumer)                           \
	N(sq_pending, 4, DEC, sq.pending)                             \
	N(sq_pages, 4, DEC, dca_ring_held(qp->sq))                    \
	N(sq_taken, 4, DEC, qp->req.taken)                            \
	N(oldest_wr_id, 8, DEC, dca_conceal(qp->pool, oldest.wr_id))  \
	N(oldest_opcode, 4, WR, oldest.opcode)                        \
	N(unacked_psn, 3, DEC, PSN(qp->req.una))                      \
	N(next_psn, 3, DEC, PSN(qp->req.next_psn))                    \
	N(unsent_psn, 3, DEC, PSN(qp->req.high_psn))                  \
	N(progress_ms, 4, DEC, dca_ms_since(qp->req.since))           \
	N(reads_in_flight, 1, DEC, qp->req.reads)                     \
	N(retries_used, 1, DEC, qp->req.retries)                      \
	N(rnr_retries_used, 1, DEC, qp->req.rnr_retries)              \
	N(rnr_wait, 1, BOOL, qp->req.rnr_wait)                        \
	N(cq_wait, 1, BOOL, !!qp->req.cq_looks)                       \
	N(draining, 1, BOOL, qp->req.draining)                        \
	N(unsignalled, 4, DEC, qp->req.unsignalled)                   \
	N(first_drop, 1, DROP, qp->req.drop)                          \
	N(psn_mismatch, 1, BOOL, qp->req.psn_mismatch)                \
	N(answered_psn, 3, DEC, PSN(qp->req.peer_psn))                \
	N(path_wait, 1, BOOL, qp->req.path_wait)                      \
	N(path_window, 2, DEC, qp->req.path_window)                   \
	N(path_rtt_us, 4, DEC, qp->req.path_rtt)

#define RESPONDER_FIELDS(N, B)                                        \
	N(rq_depth, 4, DEC, dca_ring_depth(qp->rq))                   \
	N(rq_producer, 4, DEC, dca_view_producer(rq))                 \
	N(rq_consumer, 4, DEC, rq.consumer)                           \
	N(rq_pending, 4, DEC, rq.pending)                             \
	N(rq_pages, 4, DEC, dca_ring_held(qp->rq))                    \
	N(expected_psn, 3, DEC, PSN(qp->resp.psn))                    \
	N(msn, 4, DEC, qp->resp.msn)                                  \
	N(message, 1, KIND, qp->resp.message)                         \
	N(message_bytes, 4, DEC, qp->resp.message ? qp->resp.offset : 0) \
	N(receive_in_use, 1, BOOL, !!qp->resp.recv_wqe)               \
	N(nak_sent, 1, BOOL, qp->resp.nak_sent)                       \
	N(heard_ms, 4, DEC, dca_ms_since(qp->resp.heard))             \
	N(spoke_last, 1, BOOL, qp->resp.heard_after != (u32)qp->req.total)

#define FAULT_FIELDS(N, B)                                            \
	N(fault_cause, 1, CAUSE, failure->cause)                      \
	N(fault_side, 1, SIDE, failure->side)                         \
	N(fault_rule, 4, DEC, failure->rule)                          \
	N(fault_status, 1, STATUS, failure->status)                   \
	N(fault_opcode, 1, WR, fault_opcode(failure))                 \
	N(fault_wr_id, 8, DEC, dca_conceal(pool, failure->wr_id))     \
	N(fault_key, 4, HEX, failure->key)                            \
	N(fault_key_is_remote, 1, BOOL, failure->remote_key)          \
	N(fault_addr, 8, HEX, dca_conceal_foreign(pool, failure->addr)) \
	N(fault_length, 8, DEC, failure->length)                      \
	N(fault_region_addr, 8, HEX, dca_conceal_foreign(pool, failure->region_addr)) \
	N(fault_region_length, 8, DEC, failure->region_length)        \
	N(fault_bytes_before, 4, DEC, bytes_before(failure))          \
	N(fault_bytes_past, 4, DEC, bytes_past(failure))              \
	N(fault_wanted, 8, DEC, failure->wanted)                      \
	N(fault_granted, 8, DEC, failure->granted)                    \
	N(fault_drop, 1, DROP, failure->drop)

#define PAGE_FIELDS(N, B)                                             \
	N(page_wait, 1, BOOL, stall.pending)                          \
	N(page_wait_ms, 4, DEC, dca_ms_since(stall.since))            \
	N(page_key, 4, HEX, stall.key)                                \
	N(page_addr, 8, HEX, stall.addr)                              \
	N(page_pid, 4, DEC, stall.owner)

#define PEER_FIELDS(N, B)                                             \
	B(peer_device, 32, TEXT, peer.device)                         \
	N(peer_exists, 1, BOOL, peer.exists)                          \
	N(peer_pid, 4, DEC, peer.pid)                                 \
	B(peer_comm, TASK_COMM_LEN, TEXT, peer.comm)                  \
	N(peer_state, 1, STATE, peer.state)                           \
	N(peer_dest_qpn, 4, DEC, peer.dest_qpn)                       \
	N(peer_expected_psn, 3, DEC, peer.psn)                        \
	N(peer_srqn, 4, DEC, peer.srqn)

#define QPN_FIELD(N) N(qpn, 4, DEC, qp->ibqp.qp_num)
#define SQPC_FIELDS(N, B) QPN_FIELD(N) REQUESTER_FIELDS(N, B)
#define RQPC_FIELDS(N, B) QPN_FIELD(N) RESPONDER_FIELDS(N, B)

#define QPC_FIELDS(N, B)                                              \
	QPN_FIELD(N)                                                  \
	DCA_OWNER_FIELDS(N, B)                                        \
	DCA_OCCASION_FIELDS(N, B)                                     \
	N(type, 1, QP_TYPE, qp->ibqp.qp_type)                         \
	N(state, 1, STATE, dca_qp_state(qp))                          \
	N(pdn, 4, DEC, to_dca_pd(qp->ibqp.pd)->handle->num)           \
	N(send_cqn, 4, DEC, to_dca_cq(qp->ibqp.send_cq)->num)         \
	N(recv_cqn, 4, DEC, to_dca_cq(qp->ibqp.recv_cq)->num)         \
	N(srqn, 4, DEC, srqn(qp))                                     \
	N(dest_qpn, 4, DEC, qp->attr.dest_qpn)                        \
	B(sgid, 16, GID, &qp->attr.av.sgid)                           \
	B(dgid, 16, GID, &qp->attr.av.dgid)                           \
	N(sgid_index, 1, DEC, qp->attr.av.sgid_index)                 \
	N(hop_limit, 1, DEC, qp->attr.av.hop_limit)                   \
	N(traffic_class, 1, DEC, qp->attr.av.traffic_class)           \
	N(flow_label, 3, HEX, qp->attr.av.flow_label)                 \
	N(path_mtu, 2, DEC, qp->attr.mtu)                             \
	N(qkey, 4, HEX, qp->attr.qkey)                                \
	N(access, 4, ACCESS, qp->attr.access)                         \
	N(timeout, 1, DEC, qp->attr.timeout)                          \
	N(retry_cnt, 1, DEC, qp->attr.retry_cnt)                      \
	N(rnr_retry, 1, DEC, qp->attr.rnr_retry)                      \
	N(min_rnr_timer, 1, DEC, qp->attr.min_rnr_timer)              \
	N(max_rd_atomic, 1, DEC, qp->attr.max_rd_atomic)              \
	N(max_dest_rd_atomic, 1, DEC, qp->attr.max_dest_rd_atomic)    \
	N(max_send_sge, 1, DEC, qp->max_send_sge)                     \
	N(max_recv_sge, 1, DEC, qp->max_recv_sge)                     \
	N(max_inline, 2, DEC, qp->max_inline)                         \
	N(signal_all, 1, BOOL, qp->signal_all)                        \
	N(attachments, 4, DEC, atomic_read(&qp->attachments))         \
	REQUESTER_FIELDS(N, B)                                        \
	RESPONDER_FIELDS(N, B)                                        \
	N(send_wrs, 8, DEC, counters[DCA_QP_CNT_send_wrs])            \
	N(recv_wrs, 8, DEC, counters[DCA_QP_CNT_recv_wrs])            \
	N(tx_pkts, 8, DEC, counters[DCA_QP_CNT_tx_pkts])              \
	N(rx_pkts, 8, DEC, counters[DCA_QP_CNT_rx_pkts])              \
	N(retransmits, 8, DEC, counters[DCA_QP_CNT_retransmits])      \
	N(timeouts, 4, DEC, counters[DCA_QP_CNT_timeouts])            \
	N(rnr_naks, 4, DEC, counters[DCA_QP_CNT_rnr_naks])            \
	N(errors, 4, DEC, counters[DCA_QP_CNT_errors])                \
	PAGE_FIELDS(N, B)                                             \
	PEER_FIELDS(N, B)                                             \
	FAULT_FIELDS(N, B)

DCA_DEFINE_LAYOUT(qpc, QPC_FIELDS, NULL);
DCA_DEFINE_LAYOUT(sqpc, SQPC_FIELDS, NULL);
DCA_DEFINE_LAYOUT(rqpc, RQPC_FIELDS, NULL);

/* The page fault that either half waits for, or zeros. A stall is freed under both locks. */
static struct dca_stall pending_stall(const struct dca_qp *qp)
{
	const struct dca_stall *stall = READ_ONCE(qp->req.stall);

	if (!dca_is_stalled(stall))
		stall = READ_ONCE(qp->resp.stall);
	return dca_is_stalled(stall) ? *stall : (struct dca_stall){};
}

static u32 srqn(const struct dca_qp *qp)
{
	return qp->ibqp.srq ? to_dca_srq(qp->ibqp.srq)->handle->num : 0;
}

/* On the responder's side a fault has a packet's opcode. This is the request behind it. */
static u8 fault_opcode(const struct dca_failure *failure)
{
	if (failure->side == DCA_SIDE_QP)
		return DCA_NO_WORD;
	if (failure->side != DCA_SIDE_RESPONDER)
		return failure->opcode;

	switch (failure->opcode & ~DCA_SERVICE_MASK) {
	case IB_OPCODE_SEND_FIRST ... IB_OPCODE_SEND_ONLY_WITH_IMMEDIATE:
		return IB_WR_SEND;
	case IB_OPCODE_RDMA_WRITE_FIRST ... IB_OPCODE_RDMA_WRITE_ONLY_WITH_IMMEDIATE:
		return IB_WR_RDMA_WRITE;
	case IB_OPCODE_RDMA_READ_REQUEST:
		return IB_WR_RDMA_READ;
	case IB_OPCODE_COMPARE_SWAP:
		return IB_WR_ATOMIC_CMP_AND_SWP;
	case IB_OPCODE_FETCH_ADD:
		return IB_WR_ATOMIC_FETCH_AND_ADD;
	case IB_OPCODE_SEND_LAST_WITH_INVALIDATE ... IB_OPCODE_SEND_ONLY_WITH_INVALIDATE:
		return IB_WR_SEND_WITH_INV;
	case IB_OPCODE_FLUSH:
		return IB_WR_FLUSH;
	case IB_OPCODE_ATOMIC_WRITE:
		return IB_WR_ATOMIC_WRITE;
	default:
		return DCA_NO_WORD;
	}
}

/* These two are capped at U32_MAX: the distance from address 0 would reveal an address. */
static u32 bytes_before(const struct dca_failure *failure)
{
	if (failure->cause != DCA_CAUSE_KEY_BOUNDS || failure->addr >= failure->region_addr)
		return 0;
	return min_t(u64, failure->region_addr - failure->addr, U32_MAX);
}

static u32 bytes_past(const struct dca_failure *failure)
{
	u64 end;

	if (failure->cause != DCA_CAUSE_KEY_BOUNDS || failure->addr < failure->region_addr)
		return 0;
	if (check_add_overflow(failure->addr - failure->region_addr, failure->length, &end))
		return U32_MAX;
	return min_t(u64, end - failure->region_length, U32_MAX);
}

/*
 * The QP that @qp is connected to, held, if it is local; else NULL. @where gets
 * the local device that has its address, or NULL. The caller holds the RCU lock.
 */
struct dca_qp *dca_qp_get_peer(struct dca_qp *qp, struct dca_device **where)
{
	const struct dca_gid *dest = dca_av_local_dest(dca_qp_dev(qp), &qp->attr.av);

	*where = dest ? dest->dev : NULL;
	return *where ? dca_table_get(*where, DCA_TABLE_QP, qp->attr.dest_qpn) : NULL;
}

struct peer {
	char device[32];
	char comm[TASK_COMM_LEN];
	pid_t pid;
	u32 dest_qpn;
	u32 psn;
	u32 srqn;
	u8 state;
	bool exists;
};

static void look_at_peer(struct dca_qp *qp, struct peer *peer)
{
	struct dca_device *dev;
	struct dca_qp *other;

	rcu_read_lock();
	other = dca_qp_get_peer(qp, &dev);
	if (dev)
		strscpy(peer->device, dev->account->name, sizeof(peer->device));
	if (other) {
		peer->exists = true;
		peer->pid = other->pool->pid;
		strscpy(peer->comm, other->pool->comm, sizeof(peer->comm));
		peer->state = dca_qp_state(other);
		peer->dest_qpn = READ_ONCE(other->attr.dest_qpn);
		peer->psn = PSN(READ_ONCE(other->resp.psn));
		peer->srqn = srqn(other);
		dca_qp_put(other);
	}
	rcu_read_unlock();
}

/* The start of a struct rxe_send_wr. */
struct oldest {
	u64 wr_id;
	u32 reserved;
	u32 opcode;
};

static_assert(offsetof(struct oldest, opcode) == offsetof(struct rxe_send_wr, opcode));

static struct oldest oldest_request(struct dca_qp *qp)
{
	struct oldest oldest = { .opcode = DCA_NO_WORD };

	dca_ring_peek(qp->sq, 0, &oldest, sizeof(oldest));
	return oldest;
}

/* @failure is NULL if there is none, or if the caller's locks do not let it be read. */
void dca_qpc_fill(void *buf, struct dca_qp *qp, const struct dca_failure *failure,
		  struct dca_occasion occasion)
{
	const struct dca_ring_view sq = dca_view_ring(qp->sq), rq = dca_view_ring(qp->rq);
	const struct oldest oldest = oldest_request(qp);
	const struct dca_stall stall = pending_stall(qp);
	const struct dca_pool *pool = qp->pool;
	static const struct dca_failure no_failure;
	u64 counters[DCA_NR_QP_COUNTERS];
	struct peer peer = { .state = DCA_NO_WORD };

	if (!failure)
		failure = &no_failure;
	look_at_peer(qp, &peer);
	dca_qp_counters(qp, counters);
	DCA_FILL(qpc, QPC_FIELDS, buf);
}

/* The rest take the locks that they need. */
void dca_qpc_fill_live(void *buf, struct dca_qp *qp)
{
	dca_qp_lock(qp);
	dca_qpc_fill(buf, qp, qp->failure, (struct dca_occasion){});
	dca_qp_unlock(qp);
}

void dca_sqpc_fill(void *buf, struct dca_qp *qp)
{
	struct oldest oldest;
	struct dca_ring_view sq;

	spin_lock_bh(&qp->req.lock);
	sq = dca_view_ring(qp->sq);
	oldest = oldest_request(qp);
	DCA_FILL(sqpc, SQPC_FIELDS, buf);
	spin_unlock_bh(&qp->req.lock);
}

void dca_rqpc_fill(void *buf, struct dca_qp *qp)
{
	struct dca_ring_view rq;

	spin_lock_bh(&qp->resp.lock);
	rq = dca_view_ring(qp->rq);
	DCA_FILL(rqpc, RQPC_FIELDS, buf);
	spin_unlock_bh(&qp->resp.lock);
}
