// SPDX-License-Identifier: GPL-2.0
/*
 * Lost wake-ups. The library says when a thread waits on a completion channel. A
 * watchdog then looks for a CQ of that channel whose CQEs stay unpolled while the thread
 * sleeps on. Had an event been raised, the thread would have woken.
 *
 * A thread may instead hand its events to others, which can be slow. Then the CQEs must
 * stay unpolled until the rescue, or until their CQ is destroyed.
 */
#include "core/notify.h"
#include "strict/checker.h"

#define LOOK_MS 20
#define LOOKS_TO_REPORT 2

/* The program is woken at last, so that its run ends and the finding is read. */
#define LOOKS_TO_RESCUE (5 * MSEC_PER_SEC / LOOK_MS)

#define MAX_CHANNEL SZ_1M

/* The last thread to wait on a channel. @has_armed: some CQ of the channel was ever armed. */
struct sleeper {
	struct pid *thread;
	const char *site;
	bool delegates;
	bool has_armed;
	bool was_seen;
};

static bool is_asleep(const struct sleeper *sleeper)
{
	struct task_struct *task;
	bool asleep;

	rcu_read_lock();
	task = pid_task(sleeper->thread, PIDTYPE_PID);
	asleep = task && task_state_to_char(task) == 'S';
	rcu_read_unlock();
	return asleep;
}

/* The CQEs that the sleeper would want to hear of. A CQ that is never armed may be polled. */
static u32 count_neglected(struct dca_strict_cq *strict, const struct sleeper *sleeper, bool *armed)
{
	struct dca_cq *cq = strict->cq;
	u32 pending;

	if (!READ_ONCE(strict->was_armed) && sleeper->has_armed)
		return 0;

	spin_lock_irq(&cq->lock);
	pending = dca_cq_sync(cq);
	if (cq->armed == IB_CQ_SOLICITED && cq->completions - cq->solicited >= pending)
		pending = 0;
	/* The CQE that raised the last event is still there, so its worker has been told. */
	if (sleeper->delegates && cq->completions - cq->announced < pending)
		pending = 0;
	if (cq->polled != strict->consumer) {
		strict->stale_looks = 0;
		strict->suspicion.detail = NULL;
	}
	strict->consumer = cq->polled;
	*armed = cq->armed;
	spin_unlock_irq(&cq->lock);
	return pending;
}

static void confirm(struct dca_checker *checker, struct dca_strict_cq *strict)
{
	if (strict->suspicion.detail)
		dca_misuse(checker, &strict->suspicion);
	strict->suspicion.detail = NULL;
}

static void examine_cq(struct dca_checker *checker, struct dca_strict_cq *strict)
{
	const struct sleeper *sleeper = xa_load(&checker->sleepers, strict->channel);
	struct dca_note note = { "lost-wakeup", .subject = { DCA_OBJECT_CQ, strict->cq->num } };
	bool armed = false;

	/* A thread that wakes by itself now and then does not depend on the event. */
	if (sleeper && !sleeper->was_seen)
		strict->stale_looks = 0;
	if (sleeper && is_asleep(sleeper))
		note.value = count_neglected(strict, sleeper, &armed);
	if (!note.value) {
		strict->stale_looks = 0;
		return;
	}

	if (++strict->stale_looks == LOOKS_TO_REPORT + 1) {
		note.detail = armed ? "armed_late" : "not_armed";
		note.subject.site = sleeper->site;
		strict->suspicion = note;
		if (!sleeper->delegates)
			confirm(checker, strict);
	} else if (strict->stale_looks == LOOKS_TO_RESCUE) {
		confirm(checker, strict);
		strict->stale_looks = 0;
		dca_notify(NULL, &strict->cq->ibcq, DCA_NOTIFY_COMPLETION);
	}
}

static void watchdog_fn(struct work_struct *work)
{
	struct dca_checker *checker = container_of(work, struct dca_checker, watchdog.work);
	struct dca_strict_cq *strict;
	struct sleeper *sleeper;
	unsigned long channel;

	down_write(&checker->objects_lock);
	list_for_each_entry(strict, &checker->cqs, link) {
		sleeper = xa_load(&checker->sleepers, strict->channel);
		if (sleeper && READ_ONCE(strict->was_armed))
			sleeper->has_armed = true;
		cond_resched();
	}
	list_for_each_entry(strict, &checker->cqs, link) {
		examine_cq(checker, strict);
		cond_resched();
	}
	xa_for_each(&checker->sleepers, channel, sleeper)
		sleeper->was_seen = true;
	if (!xa_empty(&checker->sleepers))
		queue_delayed_work(system_dfl_wq, &checker->watchdog, msecs_to_jiffies(LOOK_MS));
	up_write(&checker->objects_lock);
}

/* Takes NULL. */
static void sleeper_free(struct sleeper *sleeper)
{
	if (sleeper)
		put_pid(sleeper->thread);
	kfree(sleeper);
}

void dca_wakeups_sleep(struct dca_checker *checker, u32 channel, const char *site, bool delegates)
{
	struct sleeper *sleeper, *old;

	sleeper = channel < MAX_CHANNEL ? kzalloc(sizeof(*sleeper), GFP_KERNEL_ACCOUNT) : NULL;
	if (!sleeper)
		return;

	sleeper->thread = get_pid(task_pid(current));
	sleeper->site = site;
	sleeper->delegates = delegates && !thread_group_empty(current);
	down_write(&checker->objects_lock);
	old = xa_store(&checker->sleepers, channel, sleeper, GFP_KERNEL_ACCOUNT);
	sleeper_free(xa_is_err(old) ? sleeper : old);
	queue_delayed_work(system_dfl_wq, &checker->watchdog, msecs_to_jiffies(LOOK_MS));
	up_write(&checker->objects_lock);
}

/* Where several threads wait on one channel, one that is awake may yet poll for all. */
void dca_wakeups_wake(struct dca_checker *checker, u32 channel)
{
	down_write(&checker->objects_lock);
	sleeper_free(xa_erase(&checker->sleepers, channel));
	up_write(&checker->objects_lock);
}

void dca_wakeups_remove_cq(struct dca_checker *checker, struct dca_strict_cq *strict)
{
	lockdep_assert_held(&checker->objects_lock);

	if (strict->suspicion.detail && (u32)dca_cq_polled(strict->cq) == strict->consumer)
		confirm(checker, strict);
	list_del(&strict->link);
}

void dca_wakeups_init(struct dca_checker *checker)
{
	INIT_LIST_HEAD(&checker->cqs);
	xa_init(&checker->sleepers);
	INIT_DELAYED_WORK(&checker->watchdog, watchdog_fn);
}

/* The library's last file is closing. A thread may have died in its sleep. */
void dca_wakeups_stop(struct dca_checker *checker)
{
	struct sleeper *sleeper;
	unsigned long channel;

	cancel_delayed_work_sync(&checker->watchdog);
	xa_for_each(&checker->sleepers, channel, sleeper)
		dca_wakeups_wake(checker, channel);
}
