/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The half of a QP that sends requests (requester.c) and takes their responses
 * (requester_ack.c). Every function here needs its lock.
 *
 *	      una          next_psn     high_psn     end_psn
 *	-------|--------------|------------|------------|------> PSNs
 *	 done    outstanding    to resend    to send
 *
 * A local response arrives in the middle of sending the request that it answers.
 * So taking a response only moves these marks. Requests are completed and freed
 * by dca_requester_run() alone.
 */
#ifndef DCA_TRANSPORT_REQUESTER_H
#define DCA_TRANSPORT_REQUESTER_H

#include "base/intercept.h"
#include "transport/send_wqe.h"
#include "transport/stall.h"
#include "verbs/cq.h"

struct dca_burst;

/**
 * struct dca_requester - a QP's requester state
 * @lock: guards the rest; BH-safe, and taken before any QP's responder lock
 * @inject: what injected faults have done to it
 * @taken: the length of @wqes
 * @wqes: copies of the oldest WQEs in the send ring, in order
 * @connection: what RESET forgets, from @cursor to @flushed
 * @cursor: the first WQE with a packet to send or a local operation to run, or NULL
 * @stall: its latest page fault, or that of a local peer; or NULL
 * @una: the oldest PSN that is not acknowledged
 * @next_psn: the next to send
 * @high_psn: the first that has never been sent
 * @end_psn: the first that no request has yet
 * @since: when @una last moved, or a packet was sent with none outstanding
 * @stamp: when the wait for a response, or after an RNR NAK, began
 * @peer_psn: what the peer seems to expect, if @psn_mismatch
 * @unsignalled: WQEs that have finished with no CQE since the last CQE
 * @path_rtt: for dumps, the path's round trip in microseconds, as its last turn left it
 * @path_window: likewise, the path's window
 * @path_wait: likewise, whether it waits for a turn
 * @reads: started requests that await a response of their own
 * @retries: used since @una last moved
 * @rnr_retries: likewise, up to U8_MAX
 * @rnr_code: the timer that the last RNR NAK asked for
 * @drop: enum dca_drop; the first packet known to be lost since @una last moved
 * @cq_looks: not 0 while it waits for room in its CQ; see dca_engine_look_again()
 * @rnr_wait: an RNR NAK's timer is running
 * @recovering: we have gone back to @una, and ignore further NAKs until it moves
 * @passed: strict mode ignored a READ's response, and we go back for it after this turn
 * @psn_mismatch: the peer has answered with a PSN that we never sent
 * @draining: in SQD, with requests still in flight
 * @notify_drained: the program wants an event when that ends
 * @flushed: the flush of this error has been traced
 * @sender: the send CQ's view of this SQ, under the CQ's lock
 * @traffic: its packets
 * @total: requests ever taken
 * @retransmits: packets sent again
 * @timeouts: times that the peer did not answer
 * @rnr_naks: RNR NAKs received
 */
struct dca_requester {
	spinlock_t lock; /* guards the rest */
	struct list_head wqes;

	struct_group(connection,
		struct dca_send_wqe *cursor;
		struct dca_stall *stall;
		struct dca_intercept_mark inject;
		unsigned long since;
		unsigned long stamp;
		u32 taken;
		u32 una;
		u32 next_psn;
		u32 high_psn;
		u32 end_psn;
		u32 peer_psn;
		u32 unsignalled;
		u32 path_rtt;
		u16 path_window;
		bool path_wait;
		u8 reads;
		u8 retries;
		u8 rnr_retries;
		u8 rnr_code;
		u8 drop;
		u8 cq_looks;
		bool rnr_wait;
		bool recovering;
		bool passed;
		bool psn_mismatch;
		bool draining;
		bool notify_drained;
		bool flushed;
	);

	struct dca_cq_sender sender;
	struct dca_traffic traffic;
	u64 total;
	u64 retransmits;
	u32 timeouts;
	u32 rnr_naks;
};

enum dca_retransmit {
	DCA_RETRANSMIT_TIMEOUT,
	DCA_RETRANSMIT_SEQUENCE,
	DCA_RETRANSMIT_RNR,
	DCA_RETRANSMIT_PROBE,
	DCA_RETRANSMIT_PAGE,
};

/* Notes the fate of a packet of ours or for us, to explain a failure later. */
static inline void dca_requester_note_drop(struct dca_requester *req, enum dca_drop drop)
{
	if (unlikely(drop) && !req->drop)
		req->drop = drop;
}

/* requester.c */
bool dca_requester_run(struct dca_qp *qp);
int dca_requester_flush(struct dca_qp *qp);
void dca_requester_start(struct dca_qp *qp, u32 psn);
void dca_requester_enter(struct dca_qp *qp, enum ib_qp_state old, bool notify);
void dca_requester_clear(struct dca_qp *qp);
void dca_requester_seek(struct dca_requester *req);
struct dca_send_wqe *dca_requester_find(struct dca_requester *req, u32 psn);
void dca_requester_fail(struct dca_qp *qp, struct dca_send_wqe *wqe, enum ib_wc_status status,
			struct dca_failure *failure);

/* The first request that is not done, or NULL. */
static inline struct dca_send_wqe *dca_requester_oldest(struct dca_requester *req)
{
	return dca_requester_find(req, req->una);
}

/* requester_ack.c */
enum dca_drop dca_requester_receive(struct dca_qp *qp, const struct dca_packet *pkt);
void dca_requester_take_ack(struct dca_qp *qp, u32 psn);
void dca_requester_take_rnr_nak(struct dca_qp *qp, u8 code);
void dca_requester_repeat_read(struct dca_qp *qp);
int dca_requester_stall(struct dca_qp *qp, u32 psn, struct dca_failure *failure);
bool dca_requester_time_out(struct dca_qp *qp);
void dca_requester_check_timers(struct dca_burst *burst);
void dca_requester_arm_timers(struct dca_burst *burst);

#endif /* DCA_TRANSPORT_REQUESTER_H */
