/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One QP's use of a path: when it may send on the wire, and how long it waits for an
 * answer. A QP whose peer is local has none. Functions that take a burst need the lock
 * of its half.
 */
#ifndef DCA_TRANSPORT_FLOW_H
#define DCA_TRANSPORT_FLOW_H

#include "transport/path.h"
#include "transport/qp.h"
#include "transport/tx.h"

/**
 * struct dca_sender - the half of a flow that sends requests, or READ responses
 * @waiter: its place in @line, under the path's lock
 * @refused_since: since when the netdev has refused its packets, or 0
 * @line: enum dca_line
 * @waiting: it is in that line
 */
struct dca_sender {
	struct dca_waiter waiter;
	unsigned long refused_since;
	u8 line;
	bool waiting;
};

/**
 * struct dca_flow - a QP on a path
 * @path: held
 * @requests: under the requester's lock
 * @replies: under the responder's lock
 * @flight: its RC requests, under the requester's lock
 * @una: the requester's, when @flight last looked
 * @read_size: the most packets that a READ may ask for in this turn
 */
struct dca_flow {
	struct dca_path *path;
	struct dca_sender requests;
	struct dca_sender replies;
	struct dca_flight flight;
	u32 una;
	u32 read_size;
};

/* These two sleep. */
struct dca_flow *dca_flow_create(struct dca_qp *qp, const struct dca_av *av);
void dca_flow_destroy(struct dca_flow *flow);

struct dca_flow *dca_flow_replace(struct dca_qp *qp, struct dca_flow *flow);
void dca_flow_stop_requests(struct dca_qp *qp);
void dca_flow_stop_replies(struct dca_qp *qp);
void dca_flow_went_back(struct dca_qp *qp, bool lost);

enum dca_alarm dca_flow_begin_turn(struct dca_burst *burst);
bool dca_flow_admit(struct dca_burst *burst);
void dca_flow_sent(struct dca_burst *burst, const struct dca_header *hdr, u32 psns);
bool dca_flow_must_retry(struct dca_burst *burst, enum dca_drop drop);
void dca_flow_end_turn(struct dca_burst *burst);

/* Whether the burst's packets go on the wire under a flow. */
static inline bool dca_burst_has_flow(const struct dca_burst *burst)
{
	return !burst->local && burst->qp->flow;
}

#endif /* DCA_TRANSPORT_FLOW_H */
