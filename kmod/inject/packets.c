// SPDX-License-Identifier: GPL-2.0
/*
 * The faults of a network: a packet is lost, doubled or damaged. The transport
 * is not told, and recovers or fails as it would on a bad link.
 *
 * A local packet is offered as it leaves, for both ends. One on the wire is
 * offered at each end that is ours.
 */
#include "inject/outage.h"
#include "inject/rule.h"
#include "transport/tx.h"
#include "wire/psn.h"

/* Whether trains must be cut into the packets that they stand for. */
bool dca_intercept_single_packets(void)
{
	return dca_rules_armed(DCA_INJECT_DROP) || dca_rules_armed(DCA_INJECT_DROP_ACK) ||
	       dca_rules_armed(DCA_INJECT_DUPLICATE);
}

/* Notes that if @qp fails with @status before it gets past @psn, @rule is why. */
void dca_inject_mark(struct dca_qp *qp, u32 rule, u32 psn, u8 status)
{
	struct dca_intercept_mark *mark = &qp->req.inject;

	lockdep_assert_held(&qp->req.lock);

	mark->rule = rule;
	mark->psn = psn;
	mark->status = status;
}

/* Names the rule, if there is one, behind a request's failure. */
void dca_intercept_failure(const struct dca_qp *qp, struct dca_failure *failure)
{
	const struct dca_intercept_mark *mark = &qp->req.inject;

	if (!mark->rule || mark->status != failure->status ||
	    dca_psn_before(mark->psn, qp->req.una))
		return;

	failure->rule = mark->rule;
	if (failure->cause == DCA_CAUSE_REMOTE_NAK)
		failure->cause = DCA_CAUSE_INJECTED;
}

static void note_loss(struct dca_qp *requester, u32 rule, u32 psn, enum dca_drop drop)
{
	dca_inject_mark(requester, rule, psn, IB_WC_RETRY_EXC_ERR);
	dca_requester_note_drop(&requester->req, drop);
}

/* Returns how many copies of the packet go on; if none, @rule is why. NAKs are left alone. */
static unsigned int offer(const struct dca_qp *qp, const struct dca_qp *peer,
			  const struct dca_qp *requester, const struct dca_header *hdr, u32 *rule)
{
	const bool ack = hdr->kind == DCA_KIND_ACK || hdr->kind == DCA_KIND_ATOMIC_ACK;
	const enum dca_injection loss = ack ? DCA_INJECT_DROP_ACK : DCA_INJECT_DROP;

	if (ack && hdr->syndrome & DCA_SYNDROME_CLASS)
		return 1;

	*rule = dca_rules_offer_ends(loss, qp, peer, requester, hdr->psn);
	if (*rule)
		return 0;
	return 1 + (!ack &&
		    dca_rules_offer_ends(DCA_INJECT_DUPLICATE, qp, peer, requester, hdr->psn));
}

/* Makes a remote peer refuse the request, by corrupting the low byte of the rkey. */
static void offer_key(struct dca_qp *qp, struct dca_header *hdr)
{
	u32 rule;

	if (!dca_header_uses_rkey(hdr))
		return;

	rule = dca_rules_offer_ends(DCA_INJECT_REMOTE_ACCESS, qp, NULL, qp, hdr->psn);
	if (rule) {
		hdr->rkey ^= U8_MAX;
		dca_inject_mark(qp, rule, hdr->psn, IB_WC_REM_ACCESS_ERR);
	}
}

/* Returns how many copies of @pkt to send. */
unsigned int dca_intercept_tx(struct dca_burst *burst, struct dca_packet *pkt)
{
	struct dca_device *local = burst->local;
	struct dca_header *hdr = &pkt->hdr;
	struct dca_qp *peer;
	unsigned int copies;
	u32 rule;

	/* An outage starts with the request that fired it, ahead of the port's event. */
	rule = dca_outage_rule(dca_qp_dev(burst->qp)) ?: local ? dca_outage_rule(local) : 0;
	if (rule) {
		if (burst->requester)
			note_loss(burst->requester, rule, hdr->psn, DCA_DROP_LINK_DOWN);
		return 0;
	}

	peer = local ? dca_table_get(local, DCA_TABLE_QP, hdr->qpn) : NULL;
	copies = offer(burst->qp, peer, burst->requester, hdr, &rule);
	if (peer)
		dca_qp_put(peer);

	if (!copies && burst->requester)
		note_loss(burst->requester, rule, hdr->psn, DCA_DROP_INJECTED);
	if (copies && !local)
		offer_key(burst->qp, hdr);
	return copies;
}

/* Returns how many copies of @pkt to give @qp. For one from the wire, no QP's lock is held. */
unsigned int dca_intercept_rx(struct dca_qp *qp, const struct dca_packet *pkt)
{
	unsigned int copies;
	u32 rule;

	if (pkt->requester)
		return 1;

	copies = offer(qp, NULL, NULL, &pkt->hdr, &rule);
	if (!copies && dca_kind_is_response(pkt->hdr.kind)) {
		spin_lock(&qp->req.lock);
		note_loss(qp, rule, pkt->hdr.psn, DCA_DROP_INJECTED);
		spin_unlock(&qp->req.lock);
	}
	return copies;
}
