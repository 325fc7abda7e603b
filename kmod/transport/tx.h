/* SPDX-License-Identifier: GPL-2.0 */
/* Sending packets, to a local QP or to the wire. Bottom halves are off, and RCU is held. */
#ifndef DCA_TRANSPORT_TX_H
#define DCA_TRANSPORT_TX_H

#include <net/dst.h>

#include "transport/packet.h"
#include "verbs/ah.h"

/**
 * struct dca_burst - the packets that one half of a QP sends in one turn
 * @qp: the sender
 * @traffic: that half's counters
 * @av: where they go
 * @requester: the QP whose requester lock is held further up the stack, or NULL
 * @local: the device of ours that has that address, or NULL for the wire
 * @netdev: for requests, the netdev on which @local has that address
 * @net: the source GID's namespace, once @dst is set
 * @dst: the route, once a packet has needed it
 * @budget: what is left of the turn; see DCA_BUDGET
 * @ring_empty: a requester has taken all that was posted
 *
 * The path is looked up once for the burst, and not kept by an idle QP.
 */
struct dca_burst {
	struct dca_qp *qp;
	struct dca_traffic *traffic;
	const struct dca_av *av;
	struct dca_qp *requester;
	struct dca_device *local;
	struct net_device *netdev;
	struct net *net;
	struct dst_entry *dst;
	int budget;
	bool ring_empty;
};

void dca_burst_begin_requests(struct dca_burst *burst, struct dca_qp *qp);
void dca_burst_begin_replies(struct dca_burst *burst, struct dca_qp *qp, struct dca_qp *requester);
void dca_burst_set_dest(struct dca_burst *burst, const struct dca_av *av);

static inline void dca_burst_end(struct dca_burst *burst)
{
	if (burst->dst)
		dst_release(burst->dst);
	burst->dst = NULL;
}

unsigned int dca_burst_size_packet(const struct dca_burst *burst, struct dca_packet *pkt,
				   u32 offset, u32 total);
enum dca_drop dca_burst_send(struct dca_burst *burst, struct dca_packet *pkt);

#endif /* DCA_TRANSPORT_TX_H */
