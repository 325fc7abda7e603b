/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A packet as the engine sees it. One from the wire has been decoded into this,
 * and one for the wire is encoded from it. Between two local QPs it is handed
 * over as it is, by a call: no skb, no ICRC and no copy but the one into the
 * receiver's memory. It lives on its maker's stack, and nobody keeps it.
 */
#ifndef DCA_TRANSPORT_PACKET_H
#define DCA_TRANSPORT_PACKET_H

#include <linux/sizes.h>

#include "base/counters.h"
#include "transport/buffer.h"
#include "wire/header.h"

struct dca_qp;

/* The most payload in a train. */
#define DCA_TRAIN_BYTES SZ_64K

/**
 * struct dca_packet - a decoded packet, or a train of them
 * @hdr: its headers
 * @span: the PSNs that it stands for. More than one makes it a train: that many
 *	packets of one message in a row, with the first one's PSN and the headers
 *	of both ends. Only local traffic has trains.
 * @mtu: the sender's path MTU, if it is local and the packet has a payload; else 0
 * @bytes: dca_packet_bytes(), for the counters, from when it is sent or decoded
 * @payload: hdr.length bytes
 * @sgid: where it comes from
 * @dgid: where it was sent
 * @ip: its IP header; a local packet has one only if it is a datagram
 * @netdev: that of the GID that it came to; NULL for a local response
 * @requester: for a local packet, the QP that made the request, whose requester
 *	lock is held further up the stack; NULL for one from the wire
 * @failure: for a local NAK, what the responder found
 */
struct dca_packet {
	struct dca_header hdr;
	u32 span;
	u32 mtu;
	u32 bytes;
	struct dca_buffer payload;
	const struct in6_addr *sgid;
	const struct in6_addr *dgid;
	const void *ip;
	struct net_device *netdev;
	struct dca_qp *requester;
	const struct dca_failure *failure;
};

/* Kept by each half of a QP, under its lock. Bytes are those of the UDP payload. */
struct dca_traffic {
	u64 tx_pkts;
	u64 tx_bytes;
	u64 rx_pkts;
	u64 rx_bytes;
};

/* Its bytes of UDP payload on the wire; for a train, those of all its packets. */
static inline u32 dca_packet_bytes(const struct dca_packet *pkt)
{
	const struct dca_header *hdr = &pkt->hdr;
	u32 bytes = dca_wire_len(hdr) + (pkt->span - 1) * (DCA_BTH_LEN + DCA_ICRC_LEN);

	/* A read response has an AETH at each end. */
	if (pkt->span > 1 && hdr->flags & DCA_AETH && (hdr->flags & DCA_ONLY) == DCA_ONLY)
		bytes += DCA_AETH_LEN;
	return bytes;
}

#endif /* DCA_TRANSPORT_PACKET_H */
