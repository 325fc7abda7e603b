// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task.h>

#include "diag/debugfs.h"
#include "diag/history.h"

#define MAX_EXITED 1024
#define MAX_FOLLOWED 65536

#define OBJECT_NAME(id, name, row) name,
const char *const dca_object_names[DCA_NR_OBJECTS] = { DCA_OBJECTS(OBJECT_NAME) };

/* Peaks are in bytes, and times in nanoseconds since 1970; @ended is 0 until then. */
struct summary {
	char dev[IB_DEVICE_NAME_MAX];
	char comm[TASK_COMM_LEN];
	pid_t pid;
	u64 began;
	u64 ended;
	unsigned long peak_held;
	unsigned long peak_rings;
	unsigned long peak_cqs;
	unsigned long peak_pinned;
	struct dca_tally tally;
	u32 qp_errors;
	u32 leaked[DCA_NR_OBJECTS];
};

/* @ref is held by the pool, by the ring of the exited and by each follower. */
struct dca_history {
	struct kref ref;
	struct dca_pool *pool;
	struct summary summary;
};

/* An open "descendants" file. @histories is indexed from 0 to @count, and @lost did not fit. */
struct follower {
	struct list_head link;
	struct pid *process;
	struct xarray histories;
	u32 count;
	u32 lost;
};

/* Guards every history, and the ring. BH-safe; taken before a pool's lock. */
static DEFINE_SPINLOCK(history_lock);
static struct dca_history *exited[MAX_EXITED];
static unsigned int next_exited;

static LIST_HEAD(followers);
static DEFINE_MUTEX(followers_lock);

static void history_release(struct kref *ref)
{
	kfree(container_of(ref, struct dca_history, ref));
}

static void history_put(struct dca_history *history)
{
	if (history)
		kref_put(&history->ref, history_release);
}

/* A follower makes itself a subreaper, so that orphans stay its descendants. */
bool dca_descends_from(const struct pid *process)
{
	struct task_struct *task = current;
	bool found = false;

	rcu_read_lock();
	for (; task->pid && !found; task = rcu_dereference(task->real_parent))
		found = task_tgid(task) == process;
	rcu_read_unlock();
	return found;
}

static void follow(struct follower *follower, struct dca_history *history)
{
	lockdep_assert_held(&followers_lock);

	if (follower->count == MAX_FOLLOWED ||
	    xa_insert(&follower->histories, follower->count, history, GFP_KERNEL)) {
		follower->lost++;
		return;
	}
	kref_get(&history->ref);
	follower->count++;
}

/* @pool is new, and the calling process's. */
int dca_history_begin(struct dca_pool *pool)
{
	struct dca_history *history = kzalloc(sizeof(*history), GFP_KERNEL);
	struct follower *follower;

	if (!history)
		return -ENOMEM;

	kref_init(&history->ref);
	history->pool = pool;
	history->summary.pid = pool->pid;
	history->summary.began = ktime_get_real_ns();
	pool->history = history;

	mutex_lock(&followers_lock);
	list_for_each_entry(follower, &followers, link)
		if (dca_descends_from(follower->process))
			follow(follower, history);
	mutex_unlock(&followers_lock);
	return 0;
}

/* Copies what the pool keeps for itself. */
static void refresh(struct dca_history *history)
{
	struct summary *summary = &history->summary;
	struct dca_pool *pool = history->pool;

	lockdep_assert_held(&history_lock);

	if (!pool)
		return;
	strscpy(summary->dev, pool->account->name, sizeof(summary->dev));
	strscpy(summary->comm, pool->comm, sizeof(summary->comm));
	summary->tally = pool->tally;
	summary->peak_held = dca_pool_level(pool).peak << PAGE_SHIFT;
}

/* Allocates nothing, since a pool may end in memory reclaim. */
void dca_history_end(struct dca_pool *pool)
{
	struct dca_history *history = pool->history;

	if (!history)
		return;

	spin_lock_bh(&history_lock);
	refresh(history);
	history->pool = NULL;
	history->summary.ended = ktime_get_real_ns();
	swap(history, exited[next_exited]);
	next_exited = (next_exited + 1) % MAX_EXITED;
	spin_unlock_bh(&history_lock);

	history_put(history);
}

/* No pool and no reader is left. */
void dca_history_forget_all(void)
{
	unsigned int i;

	for (i = 0; i < MAX_EXITED; i++)
		history_put(exited[i]);
}

static void raise(unsigned long *peak, const atomic_long_t *now)
{
	*peak = max_t(unsigned long, *peak, atomic_long_read(now));
}

/* Call this after adding to one of the pool's byte counts. */
void dca_history_note_memory(struct dca_pool *pool)
{
	struct summary *summary;

	if (!pool->history)
		return;

	summary = &pool->history->summary;
	spin_lock_bh(&history_lock);
	raise(&summary->peak_rings, &pool->ring_bytes);
	raise(&summary->peak_cqs, &pool->cq_bytes);
	raise(&summary->peak_pinned, &pool->pinned_bytes);
	spin_unlock_bh(&history_lock);
}

void dca_history_note_failure(struct dca_pool *pool)
{
	if (!pool->history)
		return;

	spin_lock_bh(&history_lock);
	pool->history->summary.qp_errors++;
	spin_unlock_bh(&history_lock);
}

/* Objects that a program held when its device was removed are not leaks. */
void dca_history_note_leaks(const struct dca_context *context)
{
	enum dca_object object;

	if (context->disassociated)
		return;

	spin_lock_bh(&history_lock);
	for (object = 0; object < DCA_NR_OBJECTS; object++)
		context->pool->history->summary.leaked[object] += context->abandoned[object];
	spin_unlock_bh(&history_lock);
}

static void put_history(struct seq_file *m, struct dca_history *history)
{
	const struct summary *summary = &history->summary;
	enum dca_object object;

	refresh(history);
	seq_puts(m, "process");
	dca_put_name(m, "dev", summary->dev);
	seq_printf(m, " pid=%d", summary->pid);
	dca_put_name(m, "comm", summary->comm);
	seq_printf(m, " began=%llu ended=%llu qp_errors=%u", summary->began, summary->ended,
		   summary->qp_errors);
	seq_printf(m, " peak_held=%lu peak_rings=%lu peak_cqs=%lu peak_pinned=%lu",
		   summary->peak_held, summary->peak_rings, summary->peak_cqs,
		   summary->peak_pinned);
	seq_printf(m, " strict=%d preloaded=%d lost_track=%d misuses=%u", summary->tally.strict,
		   summary->tally.preloaded, summary->tally.lost_track, summary->tally.misuses);
	for (object = 0; DCA_CAN_SEE_LEAKS && object < DCA_NR_OBJECTS; object++)
		seq_printf(m, " leaked_%s=%u", dca_object_names[object], summary->leaked[object]);
	seq_putc(m, '\n');
}

/* Takes the address of the pointer, since one in @exited is stable only under the lock. */
static void put_history_at(struct seq_file *m, struct dca_history *const *place)
{
	spin_lock_bh(&history_lock);
	if (*place)
		put_history(m, *place);
	spin_unlock_bh(&history_lock);
	cond_resched();
}

/* A process that ends during the read is listed twice, rather than not at all. */
static int processes_show(struct seq_file *m, void *unused)
{
	unsigned int oldest, i;
	struct dca_pool *pool;
	unsigned long cursor;

	dca_for_each_pool(pool, NULL, cursor)
		put_history_at(m, &pool->history);

	oldest = READ_ONCE(next_exited);
	for (i = 0; i < MAX_EXITED; i++)
		put_history_at(m, &exited[(oldest + i) % MAX_EXITED]);
	return 0;
}
DCA_DEFINE_SHOW_FILE(processes);

static int descendants_show(struct seq_file *m, void *unused)
{
	struct follower *follower = m->private;
	struct dca_history *history;
	unsigned long index;

	xa_for_each(&follower->histories, index, history)
		put_history_at(m, &history);
	if (READ_ONCE(follower->lost))
		seq_printf(m, "lost processes=%u\n", READ_ONCE(follower->lost));
	return 0;
}

static int descendants_open(struct inode *inode, struct file *file)
{
	struct follower *follower = kzalloc(sizeof(*follower), GFP_KERNEL);
	int err = follower ? single_open(file, descendants_show, follower) : -ENOMEM;

	if (err) {
		kfree(follower);
		return err;
	}

	follower->process = get_pid(task_tgid(current));
	xa_init(&follower->histories);
	mutex_lock(&followers_lock);
	list_add(&follower->link, &followers);
	mutex_unlock(&followers_lock);
	return 0;
}

static int descendants_release(struct inode *inode, struct file *file)
{
	struct follower *follower = ((struct seq_file *)file->private_data)->private;
	struct dca_history *history;
	unsigned long index;

	mutex_lock(&followers_lock);
	list_del(&follower->link);
	mutex_unlock(&followers_lock);

	xa_for_each(&follower->histories, index, history)
		history_put(history);
	xa_destroy(&follower->histories);
	put_pid(follower->process);
	kfree(follower);
	return single_release(inode, file);
}

const struct file_operations dca_descendants_fops = {
	.owner = THIS_MODULE,
	.open = descendants_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = descendants_release,
};
