/* SPDX-License-Identifier: GPL-2.0 */
/* Sending packets, to a local QP or to the wire. Bottom halves are off, and RCU is held. */
#ifndef DCA_TRANSPORT_TX_H
#define DCA_TRANSPORT_TX_H

#include <net/dst.h>

#include "transport/packet.h"
#include "verbs/ah.h"

/* What a packet on the wire takes of DCA_BUDGET. A local one takes 1, and 1 for each 4 kB. */
#define DCA_WIRE_PACKET_COST 4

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
 * @now: when an RC requester's turn on the wire began, in microseconds
 * @budget: what is left of the turn; see DCA_BUDGET
 * @credits: packets that its flow has admitted, and that it has yet to send
 * @urgent: the next packet goes out of turn
 * @paced: it has asked its flow for credits
 * @waits: it has stopped for want of them, or because the netdev refused a packet
 * @ring_empty: a requester has taken all that was posted
 *
 * The route is looked up once for the burst, and not kept by an idle QP.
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
	u64 now;
	int budget;
	u32 credits;
	bool urgent;
	bool paced;
	bool waits;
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
