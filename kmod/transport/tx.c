// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_mad.h>

#include "base/intercept.h"
#include "base/observe.h"
#include "core/gid.h"
#include "transport/engine.h"
#include "transport/flow.h"
#include "transport/rx.h"
#include "transport/tx.h"
#include "transport/udp_tx.h"
#include "wire/psn.h"

/* A connected QP has one destination. A UD QP sets one for each WQE. */
void dca_burst_begin_requests(struct dca_burst *burst, struct dca_qp *qp)
{
	*burst = (struct dca_burst){
		.qp = qp,
		.traffic = &qp->req.traffic,
		.requester = qp,
		.budget = DCA_BUDGET,
	};
	if (!dca_qp_is_datagram(qp))
		dca_burst_set_dest(burst, &qp->attr.av);
}

/* Responses return the way that the request came: by a call to @requester, or if NULL by wire. */
void dca_burst_begin_replies(struct dca_burst *burst, struct dca_qp *qp, struct dca_qp *requester)
{
	*burst = (struct dca_burst){
		.qp = qp,
		.traffic = &qp->resp.traffic,
		.av = &qp->attr.av,
		.requester = requester,
		.local = requester ? dca_qp_dev(requester) : NULL,
		.budget = DCA_BUDGET,
	};
}

/* Sets the destination. As in the IP stack, traffic to a local address uses no netdev. */
void dca_burst_set_dest(struct dca_burst *burst, const struct dca_av *av)
{
	const struct dca_gid *dest = dca_av_local_dest(dca_qp_dev(burst->qp), av);

	dca_burst_end(burst);
	burst->av = av;
	burst->local = dest ? dest->dev : NULL;
	burst->netdev = dest ? dest->netdev : NULL;
}

/*
 * Sizes the packet or train that starts @offset bytes into a message of @total, and
 * returns its DCA_FIRST and DCA_LAST flags. Trains end on fixed boundaries, so that a
 * retried one never partly overlaps one that was received.
 */
__always_inline unsigned int dca_burst_size_packet(const struct dca_burst *burst,
						   struct dca_packet *pkt, u32 offset, u32 total)
{
	const u32 mtu = burst->qp->attr.mtu;
	const bool train = burst->local && !(dca_intercepting() && dca_intercept_single_packets());
	const u32 most = train ? DCA_TRAIN_BYTES - offset % DCA_TRAIN_BYTES : mtu;

	pkt->hdr.length = min(total - offset, most);
	pkt->span = dca_psn_span(pkt->hdr.length, mtu);
	pkt->mtu = mtu;
	return (offset ? 0 : DCA_FIRST) | (offset + pkt->hdr.length == total ? DCA_LAST : 0);
}

static __always_inline void count_sent(struct dca_burst *burst, const struct dca_packet *pkt)
{
	struct dca_account *account = dca_qp_dev(burst->qp)->account;

	burst->traffic->tx_pkts += pkt->span;
	burst->traffic->tx_bytes += pkt->bytes;
	dca_count_add(account, DCA_CNT_TX_PKTS, pkt->span);
	dca_count_add(account, DCA_CNT_TX_BYTES, pkt->bytes);
	if (dca_capturing())
		dca_observe_departure(burst, pkt);
}

static noinline enum dca_drop deliver_datagram(struct dca_burst *burst, struct dca_packet *pkt)
{
	struct ipv6hdr ip;

	dca_ip_header_write(&ip, burst->av, dca_wire_len(&pkt->hdr));
	pkt->ip = &ip;
	return dca_rx_packet(burst->local, pkt);
}

static __always_inline enum dca_drop send_local(struct dca_burst *burst, struct dca_packet *pkt)
{
	const struct dca_header *hdr = &pkt->hdr;

	burst->budget -= 1 + (hdr->kind == DCA_KIND_READ ? hdr->dma_length : hdr->length) / SZ_4K;
	count_sent(burst, pkt);

	pkt->sgid = &burst->av->sgid;
	pkt->dgid = &burst->av->dgid;
	pkt->netdev = burst->netdev;
	pkt->requester = burst->requester;
	if (hdr->flags & DCA_DETH)
		return deliver_datagram(burst, pkt);
	return dca_rx_packet(burst->local, pkt);
}

static void find_route(struct dca_burst *burst, u16 sport)
{
	const struct dca_av *av = burst->av;
	const struct dca_gid *source = dca_gid_find(dca_qp_dev(burst->qp), &av->sgid, av->netdev);

	if (!source)
		return;
	burst->net = dev_net(source->netdev);
	burst->dst = dca_route(burst->net, source->netdev->ifindex, av, sport);
}

static noinline enum dca_drop send_wire(struct dca_burst *burst, const struct dca_packet *pkt)
{
	struct dca_qp *qp = burst->qp;
	struct dca_device *dev = dca_qp_dev(qp);
	u16 sport = rdma_get_udp_sport(burst->av->flow_label, qp->ibqp.qp_num, pkt->hdr.qpn);
	struct sock *owner = burst->credits ? qp->flow->path->socket->sk : NULL;
	enum dca_drop drop = DCA_DROP_NO_ROUTE;

	burst->budget -= DCA_WIRE_PACKET_COST;

	if (!burst->dst)
		find_route(burst, sport);
	if (burst->dst)
		drop = dca_udp_send(burst->net, burst->dst, burst->av, sport, pkt, owner);
	if (owner && dca_flow_must_retry(burst, drop))
		return DCA_DROP_NONE;
	if (drop)
		return dca_drop(dev, pkt, drop);

	count_sent(burst, pkt);
	return DCA_DROP_NONE;
}

static enum dca_drop lose(struct dca_burst *burst, const struct dca_packet *pkt)
{
	struct dca_device *dev = dca_qp_dev(burst->qp);

	burst->budget--;
	return dca_drop(dev, pkt, READ_ONCE(dev->port_active) ? DCA_DROP_INJECTED :
								DCA_DROP_LINK_DOWN);
}

/*
 * Returns why the packet was dropped, as far as can be known here. A local
 * packet has been acted on by then, and its replies have been too. If this sets
 * @burst->waits, the packet has not gone and is not lost either.
 */
enum dca_drop dca_burst_send(struct dca_burst *burst, struct dca_packet *pkt)
{
	unsigned int copies;
	enum dca_drop drop;

	pkt->hdr.pkey = IB_DEFAULT_PKEY_FULL;
	pkt->bytes = dca_packet_bytes(pkt);

	copies = dca_intercepting() ? dca_intercept_tx(burst, pkt) : 1;
	if (unlikely(!copies || !READ_ONCE(dca_qp_dev(burst->qp)->port_active)))
		return lose(burst, pkt);
	do
		drop = burst->local ? send_local(burst, pkt) : send_wire(burst, pkt);
	while (unlikely(--copies));
	return drop;
}
