// SPDX-License-Identifier: GPL-2.0
/*
 * When a strict QP's requests start: as late as the program can bear.
 *
 * A doorbell starts nothing. Its requests are held until the thread that posted them
 * looks for their result, by polling an empty CQ, arming one or going to sleep. So
 * whatever that thread does in between comes first, on every run.
 *
 * Nobody may ever look, so a timer ends the hold too. A program that depends on it
 * would crawl if every hold were long: long holds that run out cost credit, which
 * short ones earn back.
 */
#include "strict/checker.h"
#include "transport/engine.h"

/* It must outlast the time between two posts, which under KASAN is ten times as long. */
#define LONG_HOLD_MS (IS_ENABLED(CONFIG_KASAN) ? 200 : 20)
#define LONG_HOLD_PRICE 256
#define FULL_CREDIT (64 * LONG_HOLD_PRICE)

void dca_pacing_init(struct dca_checker *checker, u64 seed)
{
	prandom_seed_state(&checker->random, seed * GOLDEN_RATIO_64);
	checker->credit = FULL_CREDIT;
	INIT_LIST_HEAD(&checker->held);
}

static u32 choose(struct dca_checker *checker, u32 choices)
{
	lockdep_assert_held(&checker->lock);

	return reciprocal_scale(prandom_u32_state(&checker->random), choices);
}

/* Holds what has been posted, unless a hold is running. The next begins when that ends. */
void dca_pacing_hold(struct dca_strict_qp *strict)
{
	struct dca_checker *checker = strict->checker;

	lockdep_assert_held(&strict->qp->req.lock);

	if (strict->covered > strict->released || strict->posted == strict->released)
		return;

	spin_lock(&checker->lock);
	strict->covered = strict->posted;
	strict->is_long = checker->credit >= LONG_HOLD_PRICE;
	strict->due = jiffies;
	if (strict->is_long)
		strict->due += 1 + msecs_to_jiffies(LONG_HOLD_MS + choose(checker, LONG_HOLD_MS));
	checker->credit += checker->credit < FULL_CREDIT;

	/* This is how QPs pass each other. */
	if (choose(checker, 2))
		list_move(&strict->held_link, &checker->held);
	else
		list_move_tail(&strict->held_link, &checker->held);
	spin_unlock(&checker->lock);

	if (strict->is_long)
		dca_engine_wake_at(strict->qp, strict->due);
	else
		dca_engine_kick(strict->qp);
}

/* @strict's counts have changed. It may need another hold, or none. */
void dca_pacing_settle(struct dca_strict_qp *strict)
{
	dca_pacing_hold(strict);
	if (strict->released < strict->posted || list_empty_careful(&strict->held_link))
		return;

	spin_lock(&strict->checker->lock);
	list_del_init(&strict->held_link);
	spin_unlock(&strict->checker->lock);
}

static void release(struct dca_strict_qp *strict, u64 until)
{
	strict->released = max3(strict->released, strict->together, until);
	dca_pacing_settle(strict);
}

bool dca_strict_holds(struct dca_qp *qp)
{
	struct dca_strict_qp *strict = qp->strict;
	struct dca_checker *checker = strict->checker;

	lockdep_assert_held(&qp->req.lock);

	if (strict->finished + qp->req.taken < strict->released)
		return false;

	/* A kernel user's post rings no doorbell, but has this run. */
	if (dca_pool_is_kernel(qp->pool) && strict->covered <= strict->released) {
		strict->posted = strict->finished + dca_ring_state(qp->sq).pending;
		dca_pacing_hold(strict);
		return true;
	}
	if (strict->covered <= strict->released)
		return true;

	if (time_before(jiffies, strict->due)) {
		dca_engine_wake_at(qp, strict->due);
		return true;
	}
	/* A short hold lasts until the doorbell has returned. */
	if (!strict->is_long && in_task() && current->pid == strict->poster) {
		dca_engine_kick(qp);
		return true;
	}

	spin_lock(&checker->lock);
	if (strict->is_long)
		checker->credit -= min_t(u32, checker->credit, LONG_HOLD_PRICE);
	spin_unlock(&checker->lock);
	release(strict, strict->covered);
	return false;
}

/* The first held QP that the calling thread posted to, or NULL. @share gets a seeded number. */
static struct dca_qp *next_held(struct dca_checker *checker, bool datagrams, u32 *share)
{
	struct dca_strict_qp *strict;
	struct dca_qp *qp = NULL;

	lockdep_assert_held(&checker->objects_lock);

	spin_lock_bh(&checker->lock);
	list_for_each_entry(strict, &checker->held, held_link) {
		if (READ_ONCE(strict->poster) != current->pid ||
		    (datagrams && !dca_qp_is_datagram(strict->qp)))
			continue;
		/* One that is being destroyed is no longer there. */
		qp = xa_load(&checker->qps, strict->qp->ibqp.qp_num);
		if (qp)
			break;
	}
	if (qp && share)
		*share = choose(checker, U32_MAX);
	spin_unlock_bh(&checker->lock);
	return qp;
}

/* Runs @share, out of U32_MAX, of @qp's held requests, and at least one. */
static void run_share(struct dca_qp *qp, u32 share)
{
	struct dca_strict_qp *strict = qp->strict;
	u32 held;

	spin_lock_bh(&qp->req.lock);
	held = strict->posted - strict->released;
	release(strict, strict->released + min(reciprocal_scale(share, held) + 1, held));
	spin_unlock_bh(&qp->req.lock);

	dca_engine_doorbell(qp);
	cond_resched();
}

/* The calling thread looks for results. Returns whether some of its work is still held. */
bool dca_pacing_look(struct dca_checker *checker, bool all)
{
	struct dca_qp *qp;
	bool left;
	u32 share;

	down_read(&checker->objects_lock);
	do {
		qp = next_held(checker, false, &share);
		if (qp)
			run_share(qp, all ? U32_MAX : share);
	} while (qp && all);
	left = qp && next_held(checker, false, NULL);
	up_read(&checker->objects_lock);
	return left;
}

/* For a datagram the awkward time is early: just before the receive that it needs. */
void dca_pacing_hurry_datagrams(struct dca_checker *checker)
{
	struct dca_qp *qp;

	while ((qp = next_held(checker, true, NULL)))
		run_share(qp, U32_MAX);
}

/* The work completes just before the arm, which then raises no event for it. */
void dca_strict_arm(struct dca_cq *cq)
{
	WRITE_ONCE(cq->strict->was_armed, true);
	dca_pacing_look(cq->pool->checker, true);
}
