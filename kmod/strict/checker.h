/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Strict mode: the device does what the specification allows and programs least
 * expect, and names each misuse. See docs/strict.md.
 *
 * A pool has a checker if its process descends from a session, or if the module's
 * "strict" parameter was set. Only then do its QPs, CQs, SRQs and MRs have a
 * "strict" pointer, and only those objects reach this folder from the data path.
 */
#ifndef DCA_STRICT_CHECKER_H
#define DCA_STRICT_CHECKER_H

#include <linux/prandom.h>
#include <linux/rwsem.h>

#include "diag/notes.h"
#include "transport/qp.h"
#include "verbs/srq.h"

/* What a session asks for. */
struct dca_strict_terms {
	bool strict;
	u64 seed;
	struct dca_caps caps;
};

/* A verb that the library has announced. It counts only in the thread that is making it. */
struct dca_call {
	pid_t thread;
	const char *site;
	u64 began;
	int channel;
	struct dca_strict_srq *new_srq;
};

/**
 * struct dca_checker - strict mode's state for one pool
 * @pool: whose it is
 * @sites: the strings of call sites, by the library's numbers; they live as long as this
 * @creators: the site that made each object
 * @bytes: memory that tracked requests take
 * @writers: the device's writes to this process's memory that are under way
 * @files: the library's open files; only they start the watchdog
 * @in_open_polls: as in a QP, at the last post to any queue
 * @objects_lock: guards the next five, and keeps their objects alive
 * @qps: by number
 * @srqs: by their address in the program
 * @cqs: those that have a channel
 * @sleepers: by channel
 * @call: the verb under way
 * @watchdog: looks for lost wake-ups while there are sleepers
 * @lock: guards the rest, each span, and each queue of receives; BH-safe, inside QPs' locks
 * @random: makes the seeded choices
 * @credit: pays for long holds
 * @held: QPs that have requests which may not start yet
 * @watched: spans of send requests that the device has not written since their checksum
 * @awaiting: those of receives
 * @sources: spans that unfinished requests read
 * @sinks: spans that unfinished READs and atomics write
 */
struct dca_checker {
	struct dca_pool *pool;
	struct xarray sites;
	struct xarray creators;
	atomic_long_t bytes;
	atomic_t writers;
	atomic_t files;
	u32 in_open_polls;

	struct rw_semaphore objects_lock;
	struct xarray qps;
	struct xarray srqs;
	struct list_head cqs;
	struct xarray sleepers;
	struct dca_call call;
	struct delayed_work watchdog;

	spinlock_t lock; /* guards the rest */
	struct rnd_state random;
	u32 credit;
	struct list_head held;
	struct rb_root_cached watched;
	struct rb_root_cached awaiting;
	struct rb_root_cached sources;
	struct rb_root_cached sinks;
};

/* The receives that the library has announced for a QP or an SRQ, oldest first. */
struct dca_strict_rq {
	struct list_head posted;
	u32 count;
	u32 max_wr;
	u32 max_sge;
};

struct dca_strict_srq {
	struct dca_checker *checker;
	struct dca_srq *srq;
	unsigned long address;
	struct dca_strict_rq rq;
};

/**
 * struct dca_strict_qp - a strict QP, under its requester's lock unless noted
 * @checker: its pool's
 * @qp: the QP
 * @cap: what the program may rely on
 * @poster: the thread of the last doorbell
 * @announced: the post that the library has announced
 * @in_open_polls: CQEs that the program has seen, though its CQ's index does not show it yet
 * @held_link: on the checker's list, under its lock
 * @unstarted: tracked requests, in order; they move on to the next two
 * @started: those that the requester has begun
 * @unpolled: those whose CQE the program may not have polled
 * @connection: what RESET forgets. Requests are counted from 0, in order
 * @starting: the request whose first packet is being sent, or NULL
 * @posted: requests that a doorbell has seen
 * @released: those that may start
 * @finished: those that have left the ring
 * @reaped: those whose slots hardware would have freed
 * @fenced: those that come before the last fence
 * @together: those that must be released at once, so that one can pass a READ
 * @covered: those that the timer's hold is for; none, if not above @released
 * @due: when that hold ends, in jiffies
 * @reads: unfinished READs and atomics
 * @is_long: the hold is paid for if it runs out
 * @rq: its own receives, under the checker's lock
 * @receiving: the receive in use, under the responder's lock
 */
struct dca_strict_qp {
	struct dca_checker *checker;
	struct dca_qp *qp;
	struct ib_qp_cap cap;
	pid_t poster;
	struct dca_call announced;
	u32 in_open_polls;
	struct list_head held_link;
	struct list_head unstarted;
	struct list_head started;
	struct list_head unpolled;

	struct_group(connection,
		struct dca_tracked *starting;
		u64 posted;
		u64 released;
		u64 finished;
		u64 reaped;
		u64 fenced;
		u64 together;
		u64 covered;
		unsigned long due;
		u32 reads;
		bool is_long;
	);

	struct dca_strict_rq rq;
	struct dca_subject receiving;
};

/**
 * struct dca_strict_cq - a program's strict CQ
 * @cq: the CQ
 * @depth: the CQEs that the program may rely on it to hold
 * @promised: signalled requests that have been posted, and have not completed
 * @link: on the checker's list, if it has a channel
 * @channel: that channel's descriptor, or -1
 * @was_armed: ever
 * @stale_looks: how often in a row the watchdog has found it neglected
 * @consumer: its consumer index at the last of those looks
 * @suspicion: a lost wake-up, unless another thread polls it yet; none if it has no detail
 */
struct dca_strict_cq {
	struct dca_cq *cq;
	u32 depth;
	atomic_t promised;
	struct list_head link;
	int channel;
	bool was_armed;
	u32 stale_looks;
	u32 consumer;
	struct dca_note suspicion;
};

static inline void dca_misuse(struct dca_checker *checker, const struct dca_note *note)
{
	dca_note_add(checker->pool, DCA_NOTE_MISUSE, note);
}

/* Notes @subject for using @value of something, and says so, if that is more than @limit. */
static inline bool dca_check_limit(struct dca_checker *checker, const struct dca_subject *subject,
				   const char *detail, u64 value, u64 limit)
{
	if (value > limit)
		dca_misuse(checker, &(struct dca_note){ "over-limit", detail, *subject,
							.value = value, .limit = limit });
	return value > limit;
}

static inline const char *dca_call_site(const struct dca_call *call)
{
	return READ_ONCE(call->thread) == current->pid ? READ_ONCE(call->site) : NULL;
}

/* session.c */
bool dca_session_terms(struct dca_strict_terms *terms);

/* pacing.c */
void dca_pacing_init(struct dca_checker *checker, u64 seed);
void dca_pacing_hold(struct dca_strict_qp *strict);
void dca_pacing_settle(struct dca_strict_qp *strict);
bool dca_pacing_look(struct dca_checker *checker, bool all);
void dca_pacing_hurry_datagrams(struct dca_checker *checker);

/* sends.c */
struct dca_subject dca_send_subject(const struct dca_qp *qp, u32 opcode, u64 wr_id);
bool dca_sends_check_shape(struct dca_strict_qp *strict, const struct dca_subject *subject,
			   u32 num_sge, u32 inline_bytes);
void dca_sends_check_inline(struct dca_strict_qp *strict, const struct dca_subject *subject,
			    unsigned long start, u32 length);
void dca_sends_note_overflow(struct dca_strict_qp *strict, const struct dca_subject *subject,
			     u32 unposted);
void dca_sends_clear(struct dca_strict_qp *strict);

/* receives.c */
int dca_receives_post(struct dca_checker *checker, struct dca_qp *qp, struct dca_srq *srq,
		      struct dca_subject subject, const struct rxe_sge *sge, u32 num_sge);
void dca_receives_unpost(struct dca_checker *checker, struct dca_strict_rq *rq);
void dca_receives_clear(struct dca_checker *checker, struct dca_strict_rq *rq);

/* completions.c */
void dca_check_cq_room(struct dca_cq *cq, const struct dca_subject *subject, u32 coming);
void dca_judge_cqe(struct dca_checker *checker, const struct dca_subject *subject,
		   struct ib_wc *wc);

/* wakeups.c */
void dca_wakeups_init(struct dca_checker *checker);
void dca_wakeups_stop(struct dca_checker *checker);
void dca_wakeups_sleep(struct dca_checker *checker, u32 channel, const char *site, bool delegates);
void dca_wakeups_wake(struct dca_checker *checker, u32 channel);
void dca_wakeups_remove_cq(struct dca_checker *checker, struct dca_strict_cq *strict);

#endif /* DCA_STRICT_CHECKER_H */
