/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The half of a QP that takes the peer's requests. responder.c checks their sequence
 * and handles errors, responder_ops.c executes them, and responder_reply.c answers
 * them. Every function here but dca_responder_pull() needs its lock.
 */
#ifndef DCA_TRANSPORT_RESPONDER_H
#define DCA_TRANSPORT_RESPONDER_H

#include "transport/packet.h"
#include "transport/stall.h"

/*
 * The kernel's copy of a receive WQE that is in use. Its SGEs and MR references follow
 * it. @reported is set once a datagram that was too long for it has been reported.
 */
struct dca_recv_wqe {
	struct dca_sgl sgl;
	u64 length;
	bool reported;
	struct rxe_recv_wqe raw;
};

static inline size_t dca_recv_wqe_copy_size(u32 max_sge)
{
	return sizeof(struct dca_recv_wqe) +
	       max_sge * (sizeof(struct rxe_sge) + sizeof(struct dca_mr_ref));
}

/* A read or atomic, kept so that a duplicate gets the same answer and is not run again. */
struct dca_replay {
	u64 va;
	u64 original;
	u32 psn;
	u32 span;
	u32 rkey;
	u32 length;
	u8 kind;
};

/**
 * struct dca_reply - a read response under way
 * @range: what is being read
 * @offset: how much of it has been sent
 * @psn: of the next packet
 * @active: there is one
 * @local: the requester is local, and asks for the rest with dca_responder_pull()
 */
struct dca_reply {
	struct rxe_sge range;
	u32 offset;
	u32 psn;
	bool active;
	bool local;
};

/* A request in a responder's backlog. Only a datagram has @ip. */
struct dca_queued_request {
	struct list_head link;
	struct dca_header hdr;
	union rdma_network_hdr ip;
	u8 payload[];
};

/* The responder's resources, which a QP gets with its first read or atomic. */
struct dca_rdb {
	struct dca_reply reply;
	u16 size;
	u16 next;
	struct dca_replay replay[];
};

/**
 * struct dca_responder - a QP's responder state
 * @lock: guards the rest; BH-safe, and taken after any QP's requester lock
 * @backlog: requests that wait for a READ response to end, or for a page
 * @connection: what RESET forgets, from @recv_wqe to @flush_polls
 * @recv_wqe: the receive in use, or NULL
 * @rdb: its READ and atomic resources, or NULL
 * @stall: its latest page fault, or NULL
 * @target: the memory of the RDMA WRITE in progress
 * @heard: when it last carried out a request, in jiffies
 * @heard_after: the low bits of how many requests its own QP had taken by then
 * @psn: the next that we expect
 * @msn: messages completed
 * @offset: bytes so far of the message in progress
 * @backlog_len: the length of @backlog
 * @message: its enum dca_kind; none between messages
 * @nak_sent: the peer has been told to go back to @psn, and need not be again
 * @owes_nak: we dropped a request that could not join @backlog
 * @established: a packet has arrived
 * @flushed: the flush of this error has begun
 * @flush_polls: looks at the ring in ERR; see dca_engine_look_again()
 * @traffic: its packets
 * @total: receives ever consumed
 */
struct dca_responder {
	spinlock_t lock; /* guards the rest */
	struct list_head backlog;

	struct_group(connection,
		struct dca_recv_wqe *recv_wqe;
		struct dca_rdb *rdb;
		struct dca_stall *stall;
		struct rxe_sge target;
		unsigned long heard;
		u32 heard_after;
		u32 psn;
		u32 msn;
		u32 offset;
		u16 backlog_len;
		u8 message;
		bool nak_sent;
		bool owes_nak;
		bool established;
		bool flushed;
		u8 flush_polls;
	);

	struct dca_traffic traffic;
	u64 total;
};

/*
 * The result of a request. The last three fill in a failure, whose status is that of
 * the receive WQE in use, or 0 if none is affected. A request that has stalled for a
 * page will come again, from the backlog or from its local requester.
 */
enum dca_verdict {
	DCA_DONE,
	DCA_STALLED,
	DCA_NOT_READY,
	DCA_NO_MEMORY,
	DCA_INVALID,
	DCA_DENIED,
	DCA_BROKEN,
};

/* responder.c */
enum dca_drop dca_responder_receive(struct dca_qp *qp, const struct dca_packet *pkt);
bool dca_responder_run(struct dca_qp *qp);
bool dca_responder_pull(struct dca_device *dev, struct dca_qp *requester);
int dca_responder_stall(struct dca_qp *qp, struct dca_qp *requester, u32 psn,
			struct dca_failure *failure);
void dca_responder_clear(struct dca_qp *qp);

/* responder_backlog.c */
int dca_backlog_add(struct dca_qp *qp, const struct dca_packet *pkt, bool first);
struct dca_queued_request *dca_backlog_pop(struct dca_qp *qp);
void dca_backlog_clear(struct dca_qp *qp);

/* responder_ops.c */
enum dca_verdict dca_execute(struct dca_qp *qp, const struct dca_packet *pkt, u64 *original,
			     struct dca_failure *failure);
int dca_recv_wqe_complete(struct dca_qp *qp, struct ib_wc *wc, bool solicited);

/* responder_reply.c */
int dca_rdb_prepare(struct dca_qp *qp);
void dca_reply_nak(struct dca_qp *qp, struct dca_qp *requester, u32 psn, enum dca_nak nak,
		   const struct dca_failure *failure);
void dca_reply_new(struct dca_qp *qp, const struct dca_packet *pkt, u64 original);
bool dca_reply_again(struct dca_qp *qp, const struct dca_packet *pkt);
int dca_reply_continue(struct dca_qp *qp, struct dca_qp *requester, struct dca_failure *failure);

static inline bool dca_reply_is_active(const struct dca_responder *resp)
{
	return resp->rdb && resp->rdb->reply.active;
}

#endif /* DCA_TRANSPORT_RESPONDER_H */
