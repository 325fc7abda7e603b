// SPDX-License-Identifier: GPL-2.0
#include <net/ipv6.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_mad.h>

#include "base/intercept.h"
#include "base/observe.h"
#include "transport/engine.h"
#include "transport/rx.h"
#include "transport/trace.h"
#include "verbs/multicast.h"

/* The top bit of a P_Key is membership, and ours is full. */
#define PKEY_PARTITION 0x7fff

/* Counts and traces a packet that goes no further, and returns @why. */
enum dca_drop dca_drop(struct dca_device *dev, const struct dca_packet *pkt, enum dca_drop why)
{
	dca_count_add(dev->account, DCA_CNT_DROP(why), pkt->span);
	trace_dca_drop(dev->account, pkt->hdr.qpn, pkt->hdr.psn, why);
	return why;
}

/* The checks of every packet's headers, under the lock of the half that will take it. */
static __always_inline enum dca_drop check_packet(struct dca_qp *qp, struct dca_traffic *traffic,
						  const struct dca_packet *pkt)
{
	const enum ib_qp_state state = dca_qp_state(qp);
	const struct dca_header *hdr = &pkt->hdr;

	if ((hdr->opcode & DCA_SERVICE_MASK) != dca_qp_service(qp))
		return DCA_DROP_OPCODE;
	if (state < IB_QPS_RTR || state == IB_QPS_ERR)
		return DCA_DROP_QP_STATE;
	if ((hdr->pkey & PKEY_PARTITION) != PKEY_PARTITION)
		return DCA_DROP_PKEY;

	if (dca_qp_is_datagram(qp)) {
		if (hdr->qkey != (qp->ibqp.qp_type == IB_QPT_GSI ? IB_QP1_QKEY : qp->attr.qkey))
			return DCA_DROP_QKEY;
	} else if (!ipv6_addr_equal(pkt->sgid, &qp->attr.av.dgid) ||
		   !ipv6_addr_equal(pkt->dgid, &qp->attr.av.sgid) ||
		   (pkt->netdev && pkt->netdev != qp->attr.av.netdev)) {
		return DCA_DROP_WRONG_PEER;
	}

	traffic->rx_pkts += pkt->span;
	traffic->rx_bytes += pkt->bytes;
	return DCA_DROP_NONE;
}

static __always_inline enum dca_drop to_responder(struct dca_qp *qp, const struct dca_packet *pkt)
{
	enum dca_drop drop;

	spin_lock(&qp->resp.lock);
	drop = check_packet(qp, &qp->resp.traffic, pkt) ?: dca_responder_receive(qp, pkt);
	if (unlikely(drop))
		dca_strict_drop(qp, pkt, drop);
	spin_unlock(&qp->resp.lock);
	return drop;
}

static enum dca_drop to_locked_requester(struct dca_qp *qp, const struct dca_packet *pkt)
{
	return check_packet(qp, &qp->req.traffic, pkt) ?: dca_requester_receive(qp, pkt);
}

/*
 * A response from the wire completes WQEs and opens the send window, so the requester runs.
 * What its turn leaves over is for the next response, if one is due: on a veth, a worker's
 * packets would overtake those that this CPU has yet to deliver.
 */
static enum dca_drop to_requester(struct dca_qp *qp, const struct dca_packet *pkt)
{
	enum dca_drop drop;

	spin_lock(&qp->req.lock);
	drop = to_locked_requester(qp, pkt);
	if (!drop && dca_requester_run(qp) &&
	    (qp->req.una == qp->req.next_psn || dca_qp_state(qp) == IB_QPS_ERR))
		dca_engine_kick(qp);
	spin_unlock(&qp->req.lock);
	return drop;
}

/* A local response is for the QP that sent the request, whose lock is already held. */
static enum dca_drop to_caller(const struct dca_packet *pkt)
{
	struct dca_qp *qp = pkt->requester;
	enum dca_drop drop = DCA_DROP_WRONG_PEER;

	if (pkt->hdr.qpn == qp->ibqp.qp_num)
		drop = to_locked_requester(qp, pkt);
	dca_requester_note_drop(&qp->req, drop);
	return drop;
}

static __always_inline enum dca_drop to_qp(struct dca_device *dev, u32 qpn,
					   const struct dca_packet *pkt)
{
	struct dca_handle *handle = dca_table_find(dev->tables, DCA_TABLE_QP, qpn);
	enum dca_drop drop = DCA_DROP_INJECTED;
	unsigned int copies;
	struct dca_qp *qp;

	if (!dca_handle_get(handle))
		return DCA_DROP_NO_QP;

	qp = handle->object;
	for (copies = dca_intercepting() ? dca_intercept_rx(qp, pkt) : 1; copies; copies--)
		drop = dca_kind_is_response(pkt->hdr.kind) ? to_requester(qp, pkt) :
							     to_responder(qp, pkt);
	dca_qp_put(qp);
	return drop;
}

/* A member that cannot take the packet counts a drop of its own. */
static noinline enum dca_drop to_group(struct dca_device *dev, const struct dca_packet *pkt)
{
	struct dca_group *group = dca_group_find(dev, pkt->dgid);
	enum dca_drop drop;
	unsigned int i;
	u32 qpn;

	if (!group || pkt->hdr.qpn != DCA_MULTICAST_QPN)
		return DCA_DROP_NO_QP;
	if (!(pkt->hdr.flags & DCA_DETH))
		return DCA_DROP_OPCODE;

	for (i = 0; i < DCA_MAX_GROUP_QPS; i++) {
		qpn = READ_ONCE(group->qpn[i]);
		drop = qpn ? to_qp(dev, qpn, pkt) : DCA_DROP_NONE;
		if (drop)
			dca_drop(dev, pkt, drop);
	}
	return DCA_DROP_NONE;
}

static __always_inline enum dca_drop dispatch(struct dca_device *dev, const struct dca_packet *pkt)
{
	if (unlikely(!READ_ONCE(dev->port_active)))
		return DCA_DROP_LINK_DOWN;

	dca_count_add(dev->account, DCA_CNT_RX_PKTS, pkt->span);
	dca_count_add(dev->account, DCA_CNT_RX_BYTES, pkt->bytes);

	if (pkt->requester && dca_kind_is_response(pkt->hdr.kind))
		return to_caller(pkt);
	if (rdma_is_multicast_addr((struct in6_addr *)pkt->dgid))
		return to_group(dev, pkt);
	return to_qp(dev, pkt->hdr.qpn, pkt);
}

/* Every packet comes through here, local or from the wire. Returns why it was dropped. */
enum dca_drop dca_rx_packet(struct dca_device *dev, const struct dca_packet *pkt)
{
	enum dca_drop drop = dispatch(dev, pkt);

	if (likely(!drop))
		return DCA_DROP_NONE;

	dca_observe_drop(dev, pkt, drop);
	return dca_drop(dev, pkt, drop);
}
