// SPDX-License-Identifier: GPL-2.0
#include <linux/hashtable.h>

#include "core/conceal.h"
#include "diag/debugfs.h"
#include "diag/history.h"
#include "diag/notes.h"

#define LOG_LENGTH 2048

/*
 * @key is the same for repeats, and @latest is the last one's monotonic time.
 * The sites in @note point into @sites.
 */
struct entry {
	struct hlist_node node;
	unsigned long key;
	u32 pool_id;
	char dev[IB_DEVICE_NAME_MAX];
	char comm[TASK_COMM_LEN];
	pid_t pid;
	u64 time;
	u64 latest;
	u64 count;
	struct dca_note note;
	char sites[];
};

static const char *const kind_names[DCA_NR_NOTE_KINDS] = { "misuse", "refusal", "leak", "failed" };

static DEFINE_SPINLOCK(notes_lock);
static struct entry *logs[DCA_NR_NOTE_KINDS][LOG_LENGTH];
static unsigned int oldest[DCA_NR_NOTE_KINDS];
static DEFINE_HASHTABLE(repeats, 8);

/* A site's string lives as long as its pool, so its address will do. */
static unsigned long key_of(const struct dca_note *note)
{
	return (uintptr_t)note->what ^ (uintptr_t)note->detail * 3 ^
	       (uintptr_t)note->subject.site * 5;
}

static bool count_repeat(const struct dca_pool *pool, const struct dca_note *note)
{
	const unsigned long key = key_of(note);
	struct entry *entry;

	lockdep_assert_held(&notes_lock);

	hash_for_each_possible(repeats, entry, node, key + pool->id) {
		if (entry->key == key && entry->pool_id == pool->id &&
		    entry->note.what == note->what && entry->note.detail == note->detail) {
			entry->latest = ktime_get_ns();
			entry->count++;
			return true;
		}
	}
	return false;
}

static struct entry *entry_create(const struct dca_pool *pool, const struct dca_note *note)
{
	const char *site = note->subject.site ?: "", *other_site = note->other.site ?: "";
	const size_t size = strlen(site) + 1, other_size = strlen(other_site) + 1;
	struct entry *entry;

	entry = kzalloc(struct_size(entry, sites, size + other_size), GFP_ATOMIC | __GFP_NOWARN);
	if (!entry)
		return NULL;

	entry->key = key_of(note);
	entry->pool_id = pool->id;
	strscpy(entry->dev, pool->account->name, sizeof(entry->dev));
	strscpy(entry->comm, pool->comm, sizeof(entry->comm));
	entry->pid = pool->pid;
	entry->time = ktime_get_real_ns();
	entry->latest = ktime_get_ns();
	entry->count = 1;
	entry->note = *note;
	entry->note.subject.wr_id = dca_conceal(pool, note->subject.wr_id);
	entry->note.subject.site = memcpy(entry->sites, site, size);
	entry->note.other.site = memcpy(entry->sites + size, other_site, other_size);
	return entry;
}

static void append(enum dca_note_kind kind, struct entry *entry)
{
	struct entry **slot = &logs[kind][oldest[kind]];

	lockdep_assert_held(&notes_lock);

	if (*slot)
		hash_del(&(*slot)->node);
	kfree(*slot);
	*slot = entry;
	oldest[kind] = (oldest[kind] + 1) % LOG_LENGTH;
	if (kind <= DCA_NOTE_REFUSAL)
		hash_add(repeats, &entry->node, entry->key + entry->pool_id);
}

/* Any context. The pool counts each misuse, so that a reader can tell when one is missing. */
void dca_note_add(struct dca_pool *pool, enum dca_note_kind kind, const struct dca_note *note)
{
	struct entry *entry;
	unsigned long flags;

	spin_lock_irqsave(&notes_lock, flags);
	if (kind > DCA_NOTE_REFUSAL || !count_repeat(pool, note)) {
		pool->tally.misuses += kind == DCA_NOTE_MISUSE;
		entry = entry_create(pool, note);
		if (entry)
			append(kind, entry);
	}
	spin_unlock_irqrestore(&notes_lock, flags);
}

/* Whether @pool has been refused a verb at or after @since, by ktime_get_ns(). */
bool dca_notes_have_refusal(const struct dca_pool *pool, u64 since)
{
	struct entry **log = logs[DCA_NOTE_REFUSAL];
	bool found = false;
	unsigned int i;

	spin_lock_irq(&notes_lock);
	for (i = 0; i < LOG_LENGTH && log[i] && !found; i++)
		found = log[i]->pool_id == pool->id && log[i]->latest >= since;
	spin_unlock_irq(&notes_lock);
	return found;
}

/* No pool and no reader is left. */
void dca_notes_forget_all(void)
{
	unsigned int kind, i;

	for (kind = 0; kind < DCA_NR_NOTE_KINDS; kind++)
		for (i = 0; i < LOG_LENGTH; i++)
			kfree(logs[kind][i]);
}

static void put_subject(struct seq_file *m, const char *prefix, const struct dca_subject *subject)
{
	seq_printf(m, " %sobject=%s %snum=%u", prefix, dca_object_names[subject->object], prefix,
		   subject->num);
	if (subject->operation)
		seq_printf(m, " %soperation=%s %swr_id=%llu", prefix, subject->operation, prefix,
			   subject->wr_id);
	dca_put_name(m, *prefix ? "other_site" : "site", subject->site);
}

static void put_entry(struct seq_file *m, enum dca_note_kind kind, const struct entry *entry)
{
	const struct dca_note *note = &entry->note;

	seq_puts(m, kind_names[kind]);
	dca_put_name(m, "dev", entry->dev);
	dca_put_name(m, "comm", entry->comm);
	seq_printf(m, " pid=%d time=%llu count=%llu", entry->pid, entry->time, entry->count);
	if (note->what)
		seq_printf(m, " what=%s detail=%s value=%llu limit=%llu", note->what, note->detail,
			   note->value, note->limit);
	put_subject(m, "", &note->subject);
	if (note->other.num)
		put_subject(m, "other_", &note->other);
	seq_putc(m, '\n');
}

/* The first line is there so that a copy which failed cannot pass for a clean record. */
static int notes_show(struct seq_file *m, void *unused)
{
	unsigned int kind, i;

	seq_printf(m, "notes kept=%d\n", LOG_LENGTH);
	for (kind = 0; kind < DCA_NR_NOTE_KINDS; kind++) {
		for (i = 0; i < LOG_LENGTH; i++) {
			spin_lock_irq(&notes_lock);
			if (logs[kind][i])
				put_entry(m, kind, logs[kind][i]);
			spin_unlock_irq(&notes_lock);
		}
		cond_resched();
	}
	return 0;
}
DCA_DEFINE_SHOW_FILE(notes);
