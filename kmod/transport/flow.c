// SPDX-License-Identifier: GPL-2.0
/*
 * A turn on the wire goes: dca_flow_begin_turn(), for a requester; dca_flow_admit()
 * before each packet, and dca_flow_sent() after it unless it must be retried; and
 * dca_flow_end_turn(). A half that is run must end its turn or be stopped, since it may be
 * the first in a line.
 */
#include <linux/ktime.h>

#include "transport/engine.h"
#include "transport/flow.h"
#include "wire/psn.h"

/* The packets of one turn, for traffic that has no window. */
#define NETDEV_QUANTUM 16

static u64 now_us(void)
{
	return ktime_to_us(ktime_get());
}

static void init_sender(struct dca_sender *sender, struct dca_qp *qp, enum dca_line line)
{
	INIT_LIST_HEAD(&sender->waiter.link);
	sender->waiter.qp = qp;
	sender->line = line;
}

/* A datagram QP has no one address, so those of a process share a path. */
struct dca_flow *dca_flow_create(struct dca_qp *qp, const struct dca_av *av)
{
	struct dca_flow *flow = kzalloc(sizeof(*flow), GFP_KERNEL | qp->pool->gfp);

	if (!flow)
		return NULL;

	flow->path = dca_qp_is_datagram(qp) ? dca_path_get(qp->pool, &(struct in6_addr){}) :
					      dca_path_get(av->netdev, &av->dgid);
	if (!flow->path) {
		kfree(flow);
		return NULL;
	}
	init_sender(&flow->requests, qp,
		    dca_qp_is_reliable(qp) ? DCA_LINE_WINDOW : DCA_LINE_NETDEV);
	init_sender(&flow->replies, qp, DCA_LINE_NETDEV);
	return flow;
}

/* Takes NULL. The flow is no QP's. */
void dca_flow_destroy(struct dca_flow *flow)
{
	if (flow)
		dca_path_put(flow->path);
	kfree(flow);
}

static bool has_window(const struct dca_sender *sender)
{
	return sender->line == DCA_LINE_WINDOW;
}

static struct dca_sender *sender_of(const struct dca_burst *burst)
{
	return burst->requester ? &burst->qp->flow->requests : &burst->qp->flow->replies;
}

static u32 outstanding(const struct dca_qp *qp)
{
	return dca_psn_distance(qp->req.una, qp->req.next_psn);
}

static struct dca_patience patience_of(const struct dca_qp *qp)
{
	const u64 timeout = div_u64(dca_qp_timeout_ns(qp), NSEC_PER_USEC);

	return (struct dca_patience){ timeout, timeout * (qp->attr.retry_cnt + 1) };
}

static void leave_line(struct dca_sender *sender)
{
	list_del_init(&sender->waiter.link);
	sender->waiting = false;
}

static void stop(struct dca_flow *flow, struct dca_sender *sender)
{
	struct dca_path *path = flow->path;
	unsigned long flags;

	spin_lock_irqsave(&path->lock, flags);
	leave_line(sender);
	if (has_window(sender))
		dca_flight_abandon(&flow->flight, &path->window);
	dca_path_wake(path);
	spin_unlock_irqrestore(&path->lock, flags);
}

void dca_flow_stop_requests(struct dca_qp *qp)
{
	lockdep_assert_held(&qp->req.lock);

	qp->req.path_wait = false;
	if (qp->flow)
		stop(qp->flow, &qp->flow->requests);
}

void dca_flow_stop_replies(struct dca_qp *qp)
{
	lockdep_assert_held(&qp->resp.lock);

	if (qp->flow)
		stop(qp->flow, &qp->flow->replies);
}

/* Makes @flow, which may be NULL, the QP's. Returns the old one, for dca_flow_destroy(). */
struct dca_flow *dca_flow_replace(struct dca_qp *qp, struct dca_flow *flow)
{
	dca_flow_stop_requests(qp);
	dca_flow_stop_replies(qp);
	if (qp->flow && dca_reply_is_active(&qp->resp))
		dca_engine_kick(qp);
	swap(qp->flow, flow);
	return flow;
}

/* Tells the window of what has been acknowledged since the last look. */
static void note_progress(struct dca_qp *qp, const struct dca_patience *patience, u64 now)
{
	struct dca_flow *flow = qp->flow;
	const u32 psns = dca_psn_distance(flow->una, qp->req.una);

	lockdep_assert_held(&flow->path->lock);

	if (psns && flow->flight.outstanding)
		dca_flight_acked(&flow->flight, &flow->path->window, qp->req.una, psns, patience,
				 now);
	flow->una = qp->req.una;
}

/* The requester has gone back after a NAK: because a packet was @lost, or for an RNR. */
void dca_flow_went_back(struct dca_qp *qp, bool lost)
{
	const struct dca_patience patience = patience_of(qp);
	struct dca_path *path = qp->flow->path;
	const u64 now = now_us();
	unsigned long flags;

	lockdep_assert_held(&qp->req.lock);

	spin_lock_irqsave(&path->lock, flags);
	note_progress(qp, &patience, now);
	dca_flight_abandon(&qp->flow->flight, &path->window);
	if (lost)
		dca_window_congested(&path->window, now);
	dca_flight_start(&qp->flow->flight, &path->window, now);
	dca_path_wake(path);
	spin_unlock_irqrestore(&path->lock, flags);
}

/* Starts an RC requester's turn. Returns what its wait has come to. */
enum dca_alarm dca_flow_begin_turn(struct dca_burst *burst)
{
	struct dca_qp *qp = burst->qp;
	const struct dca_patience patience = patience_of(qp);
	struct dca_flow *flow = qp->flow;
	enum dca_alarm alarm = DCA_ALARM_NONE;
	struct dca_path *path = flow->path;
	unsigned long flags;

	lockdep_assert_held(&qp->req.lock);

	spin_lock_irqsave(&path->lock, flags);
	burst->now = now_us();
	note_progress(qp, &patience, burst->now);
	if (flow->flight.outstanding || flow->requests.waiting)
		alarm = dca_flight_check(&flow->flight, &path->window, &patience, burst->now);
	else
		dca_flight_start(&flow->flight, &path->window, burst->now);
	spin_unlock_irqrestore(&path->lock, flags);
	return alarm;
}

/* Asks for the next quantum of an RC requester, whose last is used up. Returns it, or 0. */
static u32 take_window(struct dca_qp *qp, u64 now)
{
	struct dca_flow *flow = qp->flow;
	struct dca_path *path = flow->path;
	struct dca_window *window = &path->window;
	const u32 sent = outstanding(qp);
	u32 quantum;
	bool granted;

	dca_flight_set(&flow->flight, window, sent, false);
	granted = dca_path_take_turn(path, DCA_LINE_WINDOW, &flow->requests.waiter);
	flow->read_size = dca_window_read_size(window, list_empty(&path->lines[DCA_LINE_WINDOW]));
	if (!granted)
		return 0;

	if (!sent)
		dca_flight_start(&flow->flight, window, now);
	quantum = dca_window_quantum(window);
	dca_flight_set(&flow->flight, window, sent + quantum, false);
	return quantum;
}

/* Returns whether the burst may send a packet now. If not, its QP is run when it may. */
bool dca_flow_admit(struct dca_burst *burst)
{
	struct dca_sender *sender = sender_of(burst);
	struct dca_qp *qp = burst->qp;
	struct dca_path *path = qp->flow->path;
	unsigned long flags;

	if (burst->credits || burst->urgent)
		return true;
	if (has_window(sender) && qp->flow->flight.silent)
		return false;

	spin_lock_irqsave(&path->lock, flags);
	if (has_window(sender))
		burst->credits = take_window(qp, burst->now);
	else if (dca_path_take_turn(path, sender->line, &sender->waiter))
		burst->credits = NETDEV_QUANTUM;
	spin_unlock_irqrestore(&path->lock, flags);

	if (!burst->credits && !sender->waiting)
		dca_count(dca_qp_dev(qp)->account, DCA_CNT_PATH_WAITS);
	sender->waiting = !burst->credits;
	burst->waits = sender->waiting;
	burst->paced = true;
	return burst->credits;
}

/* An admitted packet, which takes @psns, has gone. Call this before the requester advances. */
void dca_flow_sent(struct dca_burst *burst, const struct dca_header *hdr, u32 psns)
{
	struct dca_qp *qp = burst->qp;

	burst->credits -= min(burst->credits, psns);
	burst->urgent = false;
	if (hdr->ack_request)
		dca_flight_time(&qp->flow->flight, dca_psn_add(hdr->psn, psns - 1),
				hdr->psn != qp->req.high_psn, burst->now);
}

/*
 * Takes the netdev's answer to an admitted packet. Returns true if the sender is to wait
 * and try it again. Otherwise the packet counts as sent, even if it is lost.
 */
bool dca_flow_must_retry(struct dca_burst *burst, enum dca_drop drop)
{
	struct dca_sender *sender = sender_of(burst);
	struct dca_path *path = burst->qp->flow->path;
	unsigned long flags;

	if (drop != DCA_DROP_BACKLOG) {
		sender->refused_since = 0;
		return false;
	}
	if (!sender->refused_since)
		sender->refused_since = jiffies | 1;
	if (time_after(jiffies, sender->refused_since + DCA_NETDEV_PATIENCE))
		return false;

	spin_lock_irqsave(&path->lock, flags);
	dca_path_refused(path, sender->line, &sender->waiter);
	if (has_window(sender))
		dca_window_congested(&path->window, burst->now);
	spin_unlock_irqrestore(&path->lock, flags);

	dca_count(dca_qp_dev(burst->qp)->account, DCA_CNT_NETDEV_REFUSALS);
	burst->credits = 0;
	burst->waits = true;
	sender->waiting = true;
	return true;
}

/* Gives back the credits that an RC requester has not used. Returns its next deadline. */
static u64 settle(struct dca_burst *burst)
{
	struct dca_qp *qp = burst->qp;
	const struct dca_patience patience = patience_of(qp);
	struct dca_flight *flight = &qp->flow->flight;
	struct dca_window *window = &qp->flow->path->window;

	qp->req.path_rtt = window->srtt;
	qp->req.path_window = window->size;
	dca_flight_set(flight, window, burst->local ? 0 : outstanding(qp), flight->silent);
	if (!flight->outstanding && !burst->waits)
		return DCA_NEVER;
	return dca_flight_deadline(flight, window, &patience);
}

static void show_wait(struct dca_requester *req, bool waits)
{
	if (waits && !req->path_wait && req->una == req->high_psn)
		req->since = jiffies;
	req->path_wait = waits;
}

void dca_flow_end_turn(struct dca_burst *burst)
{
	struct dca_sender *sender = sender_of(burst);
	struct dca_path *path = burst->qp->flow->path;
	u64 deadline = DCA_NEVER;
	unsigned long flags;

	/* Local datagrams take no lock that another QP has. */
	if (!burst->paced && !sender->waiting && !has_window(sender))
		return;

	spin_lock_irqsave(&path->lock, flags);
	if (!burst->waits)
		leave_line(sender);
	if (burst->requester)
		show_wait(&burst->qp->req, burst->waits);
	if (has_window(sender))
		deadline = settle(burst);
	dca_path_wake(path);
	spin_unlock_irqrestore(&path->lock, flags);

	if (deadline == DCA_NEVER)
		return;
	deadline -= min(deadline, burst->now);
	dca_engine_wake_at(burst->qp, jiffies + 1 + nsecs_to_jiffies(deadline * NSEC_PER_USEC));
}
