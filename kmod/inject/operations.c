// SPDX-License-Identifier: GPL-2.0
/*
 * The faults that affect a whole request, a CQE or a verb. Each takes the path of the
 * real failure, from the point where that is found.
 */
#include "core/links.h"
#include "inject/outage.h"
#include "inject/rule.h"
#include "transport/engine.h"
#include "transport/tx.h"

/* Keeps the request that removed a device from leaving before the device does. */
#define REMOVAL_HOLD (10 * HZ)

/* How often a held request looks whether the rules have been cleared. */
#define HOLD_POLL (HZ / 4)

/*
 * Offers a fault that stops a QP, a port or a device, and brings it about.
 * Returns the rule that fired, or 0. One of the QP's locks is held.
 */
static u32 offer_breakdown(enum dca_injection kind, struct dca_device *dev, struct dca_qp *qp,
			   const struct dca_candidate *candidate)
{
	struct dca_firing firing;

	if (kind == DCA_INJECT_PORT_DOWN && dca_outage_rule(dev))
		return 0;

	firing = dca_rules_offer(kind, candidate);
	if (!firing.rule)
		return 0;

	if (kind == DCA_INJECT_PORT_DOWN) {
		dca_outage_begin(dev, firing.rule, firing.ms);
	} else if (kind == DCA_INJECT_DEVICE_REMOVE) {
		dca_link_remove(dev);
	} else {
		dca_qp_fail(qp, IB_QPS_ERR,
			    &(struct dca_failure){ .cause = DCA_CAUSE_INJECTED,
						   .rule = firing.rule });
		dca_qp_event(qp, IB_EVENT_QP_FATAL);
	}
	return firing.rule;
}

/* Offers a request that is new to the rules, and says until when it must wait. */
static unsigned long offer_request(struct dca_qp *qp, const struct dca_send_wqe *wqe)
{
	const struct dca_candidate candidate = { qp->pool, qp, .requester = qp, .psn = wqe->psn };
	struct dca_device *dev = dca_qp_dev(qp);
	struct dca_firing delay;

	if (offer_breakdown(DCA_INJECT_QP_ERROR, dev, qp, &candidate))
		return 0;
	if (offer_breakdown(DCA_INJECT_DEVICE_REMOVE, dev, qp, &candidate))
		return jiffies + REMOVAL_HOLD;
	offer_breakdown(DCA_INJECT_PORT_DOWN, dev, qp, &candidate);

	delay = dca_rules_offer(DCA_INJECT_DELAY, &candidate);
	return delay.rule ? jiffies + msecs_to_jiffies(delay.ms) + 1 : 0;
}

/*
 * A remote peer cannot be made to send an RNR NAK, so we act as if it had. A NAK
 * acknowledges all earlier PSNs, so we first wait until the peer has.
 */
static bool answer_for_peer(struct dca_qp *qp, const struct dca_send_wqe *wqe)
{
	u32 rule;

	if (!dca_qp_is_reliable(qp) || qp->req.next_psn != wqe->psn ||
	    (wqe->op->kind != DCA_KIND_SEND && wqe->op->trailer != DCA_IMMEDIATE) ||
	    !dca_rules_select(DCA_INJECT_RNR, qp))
		return false;
	if (qp->req.una != wqe->psn)
		return true;

	rule = dca_rules_offer_ends(DCA_INJECT_RNR, qp, NULL, qp, wqe->psn);
	if (rule) {
		dca_inject_mark(qp, rule, wqe->psn, IB_WC_RNR_RETRY_EXC_ERR);
		dca_requester_take_rnr_nak(qp, dca_qp_rnr_timer(qp));
	}
	return rule;
}

/* Whether the requester must leave @wqe, its cursor, where it is for now. */
bool dca_intercept_send_wqe(struct dca_burst *burst, const struct dca_send_wqe *wqe)
{
	struct dca_qp *qp = burst->qp;
	struct dca_intercept_mark *mark = &qp->req.inject;

	lockdep_assert_held(&qp->req.lock);

	if (!wqe->started) {
		if (mark->offered != (u32)qp->req.total) {
			mark->offered = qp->req.total;
			mark->held_until = offer_request(qp, wqe);
		}
		if (mark->held_until && time_before(jiffies, mark->held_until)) {
			dca_engine_wake_at(qp, mark->held_until);
			dca_engine_wake_at(qp, jiffies + HOLD_POLL);
			return true;
		}
	}
	return dca_qp_state(qp) == IB_QPS_ERR || (!burst->local && answer_for_peer(qp, wqe));
}

/* Whether the request that @pkt begins has set off a breakdown at the responder, and is lost. */
bool dca_intercept_request(struct dca_qp *qp, const struct dca_packet *pkt)
{
	const struct dca_candidate candidate = {
		.pool = qp->pool,
		.qp = qp,
		.counted = pkt->requester,
		.requester = pkt->requester,
		.psn = pkt->hdr.psn,
	};
	struct dca_device *dev = dca_qp_dev(qp);
	u32 rule;

	lockdep_assert_held(&qp->resp.lock);

	if (!(pkt->hdr.flags & DCA_FIRST) ||
	    (dca_qp_is_reliable(qp) && pkt->hdr.psn != qp->resp.psn))
		return false;

	rule = offer_breakdown(DCA_INJECT_QP_ERROR, dev, qp, &candidate) ?:
	       offer_breakdown(DCA_INJECT_DEVICE_REMOVE, dev, qp, &candidate) ?:
	       offer_breakdown(DCA_INJECT_PORT_DOWN, dev, qp, &candidate);
	if (rule && pkt->requester)
		dca_inject_mark(pkt->requester, rule, pkt->hdr.psn, IB_WC_RETRY_EXC_ERR);
	return rule;
}

static bool needs_receive(const struct dca_header *hdr)
{
	return hdr->flags & (hdr->kind == DCA_KIND_SEND ? DCA_FIRST : DCA_IMMEDIATE);
}

/* Returns the enum dca_verdict that a rule gives a packet which is in sequence, or 0. */
int dca_intercept_execute(struct dca_qp *qp, const struct dca_packet *pkt,
			  struct dca_failure *failure)
{
	const struct dca_header *hdr = &pkt->hdr;
	u32 rule;

	lockdep_assert_held(&qp->resp.lock);

	if (dca_header_uses_rkey(hdr)) {
		failure->rule = dca_rules_offer_ends(DCA_INJECT_REMOTE_ACCESS, qp, pkt->requester,
						     pkt->requester, hdr->psn);
		if (failure->rule) {
			failure->cause = DCA_CAUSE_INJECTED;
			failure->key = hdr->rkey;
			failure->remote_key = true;
			failure->addr = hdr->va;
			failure->length = hdr->flags & DCA_RETH ? hdr->dma_length : sizeof(u64);
			return DCA_DENIED;
		}
	}

	if (!needs_receive(hdr))
		return DCA_DONE;

	rule = dca_rules_offer_ends(DCA_INJECT_RNR, qp, pkt->requester, pkt->requester, hdr->psn);
	if (rule && pkt->requester)
		dca_inject_mark(pkt->requester, rule, hdr->psn, IB_WC_RNR_RETRY_EXC_ERR);
	return rule ? DCA_NOT_READY : DCA_DONE;
}

/* The rule that makes @qp's next completion find its CQ full, or 0. */
u32 dca_intercept_cqe(struct dca_qp *qp)
{
	if (dca_qp_state(qp) == IB_QPS_ERR)
		return 0;
	return dca_rules_offer_ends(DCA_INJECT_CQ_OVERRUN, qp, NULL, NULL, 0);
}

/* Whether a verb that makes an object for @pool must fail with ENOMEM. */
bool dca_intercept_create(struct dca_pool *pool, enum dca_object object)
{
#define OBJECT_ROW(id, name, row) DCA_RES_##row,
	static const enum dca_resource rows[DCA_NR_OBJECTS] = { DCA_OBJECTS(OBJECT_ROW) };
	const struct dca_candidate candidate = { .pool = pool, .object = object };

	if (!dca_rules_offer(DCA_INJECT_ALLOC_FAIL, &candidate).rule)
		return false;

	dca_usage_refuse(pool->account, rows[object]);
	return true;
}

static void offer_connected_qps(struct dca_device *dev, enum dca_injection kind, u32 id)
{
	struct dca_qp *qp;
	unsigned long qpn;

	for (qpn = 0; (qp = dca_table_get_next(dev, DCA_TABLE_QP, &qpn)); qpn++) {
		const struct dca_candidate candidate = { .pool = qp->pool, .qp = qp, .only = id };

		dca_qp_lock(qp);
		if (dca_qp_state(qp) >= IB_QPS_RTR && dca_qp_state(qp) != IB_QPS_ERR)
			offer_breakdown(kind, dev, qp, &candidate);
		dca_qp_unlock(qp);
		dca_qp_put(qp);
		cond_resched();
	}
}

static void offer_device(struct dca_device *dev, u32 id, const struct dca_terms *terms)
{
	const struct dca_candidate whole = { .pool = dev->kernel_pool,
					     .only = id,
					     .whole_device = true };

	if (terms->kind == DCA_INJECT_QP_ERROR || dca_terms_select_owner(terms))
		offer_connected_qps(dev, terms->kind, id);
	else
		offer_breakdown(terms->kind, dev, NULL, &whole);
	dca_outage_flush(dev);
}

/*
 * qp-error, port-down and device-remove need no traffic. Unless the new rule @id has
 * nth or chance, or selects a request, it fires now on what it selects, and has
 * taken effect on return.
 */
void dca_inject_at_once(u32 id, const struct dca_terms *terms)
{
	struct dca_device *dev;
	u32 index = 0;

	if (terms->nth || terms->chance || dca_terms_select_request(terms))
		return;
	if (terms->kind != DCA_INJECT_QP_ERROR && terms->kind != DCA_INJECT_PORT_DOWN &&
	    terms->kind != DCA_INJECT_DEVICE_REMOVE)
		return;

	while ((dev = dca_link_get_next(&index))) {
		offer_device(dev, id, terms);
		ib_device_put(&dev->ibdev);
	}
	if (terms->kind == DCA_INJECT_DEVICE_REMOVE)
		dca_link_flush_removals();
}
