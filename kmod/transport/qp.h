/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue pair. An idle one is this structure and two empty rings: no socket of its
 * own, no thread and no page. What its requests need comes and goes with them.
 */
#ifndef DCA_TRANSPORT_QP_H
#define DCA_TRANSPORT_QP_H

#include "base/failure.h"
#include "pool/ring.h"
#include "transport/requester.h"
#include "transport/responder.h"
#include "verbs/ah.h"
#include "verbs/context.h"

#define DCA_GSI_QPN 1

/* A peer made of software cannot answer in microseconds, and retrying that fast would spin. */
#define DCA_SHORTEST_TIMEOUT_NS (10 * NSEC_PER_MSEC)

struct dca_flow;

/* What modify_qp sets. Changes under both halves' locks, so either is enough to read it. */
struct dca_qp_attr {
	struct dca_av av;
	u32 dest_qpn;
	u32 qkey;
	u32 access;
	u16 mtu;
	u16 pkey_index;
	u8 path_mig_state;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
};

/**
 * struct dca_qp_reserve - what a kernel user's QP gets at creation
 * @notifier: calls its event handler
 * @send_wqe: room for the copy of its oldest send WQE
 * @recv_wqe: room for the copy of the receive WQE in use
 * @rdb: an RDB of the greatest depth
 *
 * Memory reclaim may be waiting for storage on this QP. With these it makes progress
 * however many allocations fail.
 */
struct dca_qp_reserve {
	struct dca_notifier *notifier;
	struct dca_send_wqe *send_wqe;
	struct dca_recv_wqe *recv_wqe;
	struct dca_rdb *rdb;
};

/**
 * struct dca_qp - a queue pair
 * @ibqp: ib_core's part
 * @handle: its number
 * @pool: its owner's pool
 * @reserve: NULL for a program's QP
 * @strict: strict/'s state, or NULL
 * @flow: its share of a path, or NULL if its peer is local; changes under both locks
 * @sq: the send ring
 * @rq: the receive ring, or NULL with an SRQ
 * @client: is told when either ring attaches a page
 * @attachments: how often it has gone from no page to some
 * @state: enum ib_qp_state; the engine may move it to ERR or SQE under either lock
 * @max_inline: bytes of inline data in a send request
 * @max_send_sge: SGEs in a send request
 * @max_recv_sge: SGEs in a receive request, its own or its SRQ's
 * @signal_all: every send request gets a completion
 * @attr: what modify_qp has set
 * @req: the half that sends requests
 * @resp: the half that answers the peer's
 * @work: runs the engine when a doorbell or a packet has left work over
 * @timer: queues @work for a time-out, an RNR wait or a look at a flushed ring
 * @errors: how often it has failed
 * @failure: why it last failed, or NULL; read it under both locks
 */
struct dca_qp {
	struct ib_qp ibqp;
	struct dca_handle *handle;
	struct dca_pool *pool;
	struct dca_qp_reserve *reserve;
	struct dca_strict_qp *strict;
	struct dca_flow *flow;
	struct dca_ring *sq;
	struct dca_ring *rq;
	struct dca_ring_client client;
	atomic_t attachments;
	int state;
	u16 max_inline;
	u8 max_send_sge;
	u8 max_recv_sge;
	bool signal_all;
	struct dca_qp_attr attr;

	struct dca_requester req;
	struct dca_responder resp;
	struct work_struct work;
	struct timer_list timer;

	atomic_t errors;
	struct dca_failure *failure;
};

static inline struct dca_qp *to_dca_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct dca_qp, ibqp);
}

static inline struct dca_device *dca_qp_dev(const struct dca_qp *qp)
{
	return to_dca_dev(qp->ibqp.device);
}

static inline enum ib_qp_state dca_qp_state(const struct dca_qp *qp)
{
	return READ_ONCE(qp->state);
}

static inline bool dca_qp_is_reliable(const struct dca_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_RC;
}

static inline bool dca_qp_is_datagram(const struct dca_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_UD || qp->ibqp.qp_type == IB_QPT_GSI;
}

/* min_rnr_timer as it goes on the wire. Like rxe, we accept any value and use five bits. */
static inline u8 dca_qp_rnr_timer(const struct dca_qp *qp)
{
	return qp->attr.min_rnr_timer & DCA_SYNDROME_VALUE;
}

/* How long it waits for a response, or 0 for ever. */
static inline u64 dca_qp_timeout_ns(const struct dca_qp *qp)
{
	if (!qp->attr.timeout)
		return 0;
	return max_t(u64, 4096ULL << qp->attr.timeout, DCA_SHORTEST_TIMEOUT_NS);
}

static inline void dca_qp_put(struct dca_qp *qp)
{
	dca_handle_put(qp->handle);
}

/* Stops the engine, for changing or reading the whole of a QP. */
static inline void dca_qp_lock(struct dca_qp *qp)
{
	spin_lock_bh(&qp->req.lock);
	spin_lock(&qp->resp.lock);
}

static inline void dca_qp_unlock(struct dca_qp *qp)
{
	spin_unlock(&qp->resp.lock);
	spin_unlock_bh(&qp->req.lock);
}

#define dca_qp_assert_either_lock(qp) \
	lockdep_assert(lockdep_is_held(&(qp)->req.lock) || lockdep_is_held(&(qp)->resp.lock))

/* Frees a WQE's copy or an RDB, unless it is part of the reserve. Takes NULL. */
static inline void dca_qp_free(struct dca_qp *qp, void *object)
{
	const struct dca_qp_reserve *reserve = qp->reserve;

	if (!reserve ||
	    (object != reserve->send_wqe && object != reserve->recv_wqe && object != reserve->rdb))
		kfree(object);
}

int dca_qp_create_reserve(struct dca_qp *qp);
void dca_qp_destroy_reserve(struct dca_qp *qp);
void dca_qp_clear(struct dca_qp *qp);
bool dca_qp_discard(struct dca_qp *qp, struct dca_ring *ring, enum ib_qp_state until);

/* These need one of the QP's locks. */
void dca_qp_fail(struct dca_qp *qp, enum ib_qp_state state, const struct dca_failure *failure);
void dca_qp_event(struct dca_qp *qp, enum ib_event_type type);

#endif /* DCA_TRANSPORT_QP_H */
