/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Congestion control for RC, on nothing but the standard's ACKs and NAKs: how much the
 * QPs of one path may have outstanding, and when one of them has waited too long.
 *
 * This is pure logic, and is also built and tested on the host. Times are in microseconds.
 */
#ifndef DCA_WIRE_WINDOW_H
#define DCA_WIRE_WINDOW_H

#include <linux/types.h>

#define DCA_MAX_WINDOW 1024
#define DCA_NEVER (~(u64)0)

/**
 * struct dca_window - what the RC QPs of a path share
 * @heard_at: when the peer last acknowledged something
 * @heard_sent: when the latest packet that is known to have arrived was sent
 * @cut_at: when @size last shrank
 * @size: packets that may be in flight, those of READ responses included
 * @in_flight: those that are
 * @threshold: @size after the last loss, from which on it grows with care
 * @growth: what @size has earned so far, in 1/@size of a packet
 * @rtt: the last round trip, or 0 if none has been timed
 * @min_rtt: the round trip with empty queues, or 0 if that is to be found
 * @srtt: the smoothed round trip
 * @rttvar: its mean deviation
 * @random: the state of a generator of jitter
 * @backoff: how often the whole path has been found silent since @heard_at
 */
struct dca_window {
	u64 heard_at;
	u64 heard_sent;
	u64 cut_at;
	u32 size;
	u32 in_flight;
	u32 threshold;
	u32 growth;
	u32 rtt;
	u32 min_rtt;
	u32 srtt;
	u32 rttvar;
	u32 random;
	u8 backoff;
};

/**
 * struct dca_flight - one QP's packets in a window
 * @since: when the QP last made progress, or began to send or to wait for its turn
 * @period: when its present time-out began
 * @probe_at: when it next suspects a loss
 * @timed_at: when the packet that is being timed was sent, or 0
 * @timed_psn: that packet's last PSN
 * @outstanding: its PSNs that are not acknowledged, and those that it may send in this turn
 * @probes: since @period
 * @jitter: by how many 256ths this period is longer
 * @ambiguous: the timed packet has been sent more than once
 * @silent: its answer is overdue. Its packets are then not counted as in flight, so
 *	that a QP whose peer is gone does not stop the others, and it gets no turn
 */
struct dca_flight {
	u64 since;
	u64 period;
	u64 probe_at;
	u64 timed_at;
	u32 timed_psn;
	u32 outstanding;
	u8 probes;
	u8 jitter;
	bool ambiguous;
	bool silent;
};

/* What a QP allows: one time-out, and all of them together. Both are 0 if it waits for ever. */
struct dca_patience {
	u64 timeout;
	u64 total;
};

/**
 * enum dca_alarm - what a waiting QP must do now
 * @DCA_ALARM_NONE: nothing
 * @DCA_ALARM_QUEUED: start its retries afresh. The path is still delivering what was
 *	sent before its packets, so these are not late yet
 * @DCA_ALARM_PROBE: ask where the peer stands, at no cost in retries
 * @DCA_ALARM_TIMEOUT: the same, at the cost of a retry
 * @DCA_ALARM_STARVED: send a packet out of turn, since no turn is in sight
 */
enum dca_alarm {
	DCA_ALARM_NONE,
	DCA_ALARM_QUEUED,
	DCA_ALARM_PROBE,
	DCA_ALARM_TIMEOUT,
	DCA_ALARM_STARVED,
};

void dca_window_init(struct dca_window *window, u32 seed);
u32 dca_window_quantum(const struct dca_window *window);
u32 dca_window_read_size(const struct dca_window *window, bool alone);
bool dca_window_has_room(const struct dca_window *window);
void dca_window_congested(struct dca_window *window, u64 now);

void dca_flight_start(struct dca_flight *flight, struct dca_window *window, u64 now);
void dca_flight_set(struct dca_flight *flight, struct dca_window *window, u32 outstanding,
		    bool silent);
void dca_flight_time(struct dca_flight *flight, u32 psn, bool again, u64 now);
void dca_flight_acked(struct dca_flight *flight, struct dca_window *window, u32 una, u32 psns,
		      const struct dca_patience *patience, u64 now);
void dca_flight_abandon(struct dca_flight *flight, struct dca_window *window);
enum dca_alarm dca_flight_check(struct dca_flight *flight, struct dca_window *window,
				const struct dca_patience *patience, u64 now);
u64 dca_flight_deadline(const struct dca_flight *flight, const struct dca_window *window,
			const struct dca_patience *patience);

#endif /* DCA_WIRE_WINDOW_H */
