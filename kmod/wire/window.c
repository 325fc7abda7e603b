// SPDX-License-Identifier: GPL-2.0
/*
 * A QP dies when it is not answered in time, and a deep queue delays without losing. So
 * the window follows delay first, and keeps the path's queues short. Loss shrinks it
 * too, for queues that are shallow, and because go-back-N wastes a window on each loss.
 */
#include <linux/minmax.h>

#include "wire/psn.h"
#include "wire/window.h"

#define FIRST_WINDOW 10U
#define MIN_WINDOW 2U
#define MAX_QUANTUM 32U

/* A READ of this many packets is never cut into pieces. */
#define MIN_READ 4U

/* The queueing that we aim to stay below, if half the empty round trip is not more. */
#define QUEUE_TIME 10000U

/* With this bound, a window times a round trip fits in 32 bits. */
#define MAX_RTT 4000000U

/* After this long with nothing to send, the path may have become another. */
#define IDLE_TIME 1000000U

/* How long an answer may take: before any has been timed, and at the least. */
#define FIRST_PROBE_TIME 200000U
#define MIN_PROBE_TIME 10000U
#define MAX_BACKOFF 6
#define MAX_PROBES 20

/* The specification lets a time-out last four times what the QP asks for. One is for jitter. */
#define TIMEOUT_STRETCH 3

void dca_window_init(struct dca_window *window, u32 seed)
{
	*window = (struct dca_window){
		.size = FIRST_WINDOW,
		.threshold = DCA_MAX_WINDOW,
		.random = seed,
	};
}

/* The packets of one QP's turn. The last asks for an ACK, so a window brings several. */
u32 dca_window_quantum(const struct dca_window *window)
{
	return clamp(window->size / 4, 1U, MAX_QUANTUM);
}

/* The most packets that one READ request may ask for. @alone: no other QP waits. */
u32 dca_window_read_size(const struct dca_window *window, bool alone)
{
	return max(alone ? window->size : dca_window_quantum(window), MIN_READ);
}

bool dca_window_has_room(const struct dca_window *window)
{
	return window->in_flight + dca_window_quantum(window) <= window->size;
}

static u32 queue_time(const struct dca_window *window)
{
	return max(window->min_rtt / 2, QUEUE_TIME);
}

/* How long an answer may take before something is probably lost. */
static u64 probe_time(const struct dca_window *window)
{
	if (!window->srtt)
		return FIRST_PROBE_TIME;
	return max(window->srtt + max(4 * window->rttvar, window->srtt), MIN_PROBE_TIME);
}

static void cut(struct dca_window *window, u32 size, u64 now)
{
	window->size = max(size, MIN_WINDOW);
	window->growth = 0;
	window->cut_at = now;
}

/* A packet was lost. The losses of one round trip count as one. */
void dca_window_congested(struct dca_window *window, u64 now)
{
	if (now < window->cut_at + (window->srtt ?: MIN_PROBE_TIME))
		return;

	cut(window, window->size * 3 / 4, now);
	window->threshold = window->size;
}

static void smooth(struct dca_window *window, u32 rtt)
{
	const u32 error = max(rtt, window->srtt) - min(rtt, window->srtt);

	window->rttvar = window->srtt ? (3 * window->rttvar + error) / 4 : rtt / 2;
	window->srtt = window->srtt ? (7 * window->srtt + rtt) / 8 : rtt;
	window->min_rtt = min(window->min_rtt ?: rtt, rtt);
	window->rtt = rtt;
}

static void take_sample(struct dca_window *window, u64 sent, u64 allowed, u64 now)
{
	const u32 rtt = clamp_t(u64, now - sent, 1, MAX_RTT);
	u32 target;

	smooth(window, rtt);
	target = window->min_rtt + queue_time(window);
	if (rtt <= target || sent < window->cut_at)
		return;

	/* A deep cut empties the queue, and so corrects a min_rtt that was taken behind one. */
	if (window->size > MIN_WINDOW) {
		cut(window, window->size * target / rtt / 2, now);
		return;
	}

	/*
	 * The queue cannot be ours, so the path has become longer. Or the queue is another
	 * sender's, who will think the same of ours: hence the bound on outbidding it.
	 */
	window->min_rtt = max_t(u32, window->min_rtt, min_t(u64, rtt, allowed / 4 ?: rtt));
}

/* Grows by half in each round trip while there is no sign of a limit, and slowly near one. */
static void grow(struct dca_window *window, u32 psns)
{
	const u32 queued = window->rtt - min(window->rtt, window->min_rtt);
	const bool clear = window->size < window->threshold && queued <= queue_time(window) / 2;
	const u32 size = window->size;

	if (queued > queue_time(window) || window->in_flight < size / 2)
		return;

	window->growth += min(psns, size) * (clear ? size / 2 : 1 + size / 32);
	window->size = min_t(u32, size + window->growth / size, DCA_MAX_WINDOW);
	window->growth %= size;
}

/* QPs that lost their packets together must not retry together, into the same full queue. */
static void begin_period(struct dca_flight *flight, struct dca_window *window, u64 from)
{
	window->random = window->random * 1664525 + 1013904223;
	flight->jitter = window->random >> 24;
	flight->period = from;
	flight->probes = 0;
}

static u64 jitter(const struct dca_flight *flight, u64 most)
{
	return most * flight->jitter / 256;
}

static void restart(struct dca_flight *flight, struct dca_window *window, u64 from)
{
	begin_period(flight, window, from);
	flight->probe_at = from + (probe_time(window) << window->backoff);
}

/* A QP with nothing outstanding is about to send, or to wait for its turn. */
void dca_flight_start(struct dca_flight *flight, struct dca_window *window, u64 now)
{
	if (!window->in_flight && now > window->heard_at + IDLE_TIME) {
		window->size = min(window->size, FIRST_WINDOW);
		window->threshold = DCA_MAX_WINDOW;
		window->min_rtt = 0;
		window->rtt = 0;
	}
	flight->since = now;
	restart(flight, window, now);
}

void dca_flight_set(struct dca_flight *flight, struct dca_window *window, u32 outstanding,
		    bool silent)
{
	window->in_flight -= flight->silent ? 0 : flight->outstanding;
	flight->outstanding = outstanding;
	flight->silent = silent && outstanding;
	window->in_flight += flight->silent ? 0 : flight->outstanding;
}

/* A packet that asks for an answer, and ends at @psn, has been sent; perhaps @again. */
void dca_flight_time(struct dca_flight *flight, u32 psn, bool again, u64 now)
{
	if (flight->timed_at)
		return;

	flight->timed_at = now;
	flight->timed_psn = psn;
	flight->ambiguous = again;
}

/* The peer has acknowledged @psns more, and all before @una. */
void dca_flight_acked(struct dca_flight *flight, struct dca_window *window, u32 una, u32 psns,
		      const struct dca_patience *patience, u64 now)
{
	if (flight->timed_at && dca_psn_before(flight->timed_psn, una)) {
		window->heard_sent = max(window->heard_sent, flight->timed_at);
		if (!flight->ambiguous)
			take_sample(window, flight->timed_at, patience->total, now);
		flight->timed_at = 0;
	}
	grow(window, psns);
	window->heard_at = now;
	window->backoff = 0;

	dca_flight_set(flight, window, flight->outstanding - min(psns, flight->outstanding), false);
	flight->since = now;
	restart(flight, window, now);
}

/* The QP has gone back after a NAK, or has stopped. */
void dca_flight_abandon(struct dca_flight *flight, struct dca_window *window)
{
	dca_flight_set(flight, window, 0, false);
	flight->timed_at = 0;
}

/* A time-out that is shorter than the round trip would only fill the path with copies. */
static u64 timeout_at(const struct dca_flight *flight, const struct dca_window *window,
		      const struct dca_patience *patience)
{
	const u64 timeout = patience->timeout;

	if (!timeout)
		return DCA_NEVER;
	return flight->period + jitter(flight, timeout) +
	       clamp(window->srtt ? probe_time(window) : 0, timeout, TIMEOUT_STRETCH * timeout);
}

static u64 starved_at(const struct dca_flight *flight, const struct dca_window *window,
		      const struct dca_patience *patience)
{
	const u64 wait = min(patience->total ?: DCA_NEVER, IDLE_TIME + probe_time(window));

	return max(flight->since, window->heard_at) + wait + jitter(flight, wait / 2);
}

/*
 * Others will now send in this flight's place. If nobody has been answered, the path may
 * only have become slow, so each time they get half as much, for twice as long.
 */
static void write_off(struct dca_flight *flight, struct dca_window *window, u64 now)
{
	dca_flight_set(flight, window, flight->outstanding, true);
	if (now < max(window->heard_at, window->cut_at) + probe_time(window))
		return;

	cut(window, window->size / 2, now);
	window->backoff += window->backoff < MAX_BACKOFF;
}

/* For a QP that has packets outstanding, or waits for its turn. */
enum dca_alarm dca_flight_check(struct dca_flight *flight, struct dca_window *window,
				const struct dca_patience *patience, u64 now)
{
	if (!flight->outstanding) {
		if (now < starved_at(flight, window, patience))
			return DCA_ALARM_NONE;
		dca_flight_start(flight, window, now);
		return DCA_ALARM_STARVED;
	}

	if (window->heard_at > flight->period && window->heard_sent <= flight->since) {
		restart(flight, window, window->heard_at);
		return DCA_ALARM_QUEUED;
	}

	if (now >= timeout_at(flight, window, patience)) {
		begin_period(flight, window, now);
		if (flight->silent)
			flight->probe_at = now + probe_time(window);
		return DCA_ALARM_TIMEOUT;
	}

	if (!flight->silent && now >= flight->probe_at)
		write_off(flight, window, now);
	/* A QP with no time-out repeats nothing unasked. Only a new packet can bring a NAK. */
	if (flight->silent && !patience->timeout)
		return DCA_ALARM_STARVED;
	if (now < flight->probe_at)
		return DCA_ALARM_NONE;

	flight->probes += flight->probes < MAX_PROBES;
	flight->probe_at = now + (probe_time(window) << flight->probes);
	return probe_time(window) < patience->timeout ? DCA_ALARM_PROBE : DCA_ALARM_NONE;
}

/* When dca_flight_check() may next have something to say. */
u64 dca_flight_deadline(const struct dca_flight *flight, const struct dca_window *window,
			const struct dca_patience *patience)
{
	if (!flight->outstanding)
		return starved_at(flight, window, patience);
	if (flight->silent && !patience->timeout)
		return DCA_NEVER;
	return min(flight->probe_at, timeout_at(flight, window, patience));
}
