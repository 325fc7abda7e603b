// SPDX-License-Identifier: GPL-2.0
#include <linux/vmalloc.h>

#include "diag/dump_contexts.h"
#include "diag/journal.h"
#include "transport/packet.h"

#define SNAPSHOT_SLOTS 1024
#define NOTE_SLOTS 256

#define EQC_FIELDS(N, B)                                         \
	N(depth, 4, DEC, NOTE_SLOTS)                             \
	N(events, 8, DEC, events)                                \
	N(kept, 4, DEC, min_t(u64, events, NOTE_SLOTS))          \
	N(port_active, 1, BOOL, READ_ONCE(dev->port_active))

#define EVENT_FIELDS(N, B)                       \
	N(time, 8, TIME, ktime_get_real_ns())    \
	N(event, 1, EVENT, type)                 \
	N(object, 4, DEC, object)                \
	DCA_OWNER_FIELDS(N, B)

#define DROPPED_FIELDS(N, B)                     \
	N(time, 8, TIME, ktime_get_real_ns())    \
	N(drop, 1, DROP, why)                    \
	N(qpn, 4, DEC, pkt->hdr.qpn)             \
	N(psn, 3, DEC, pkt->hdr.psn)             \
	B(sgid, 16, GID, pkt->sgid)              \
	B(dgid, 16, GID, pkt->dgid)

DCA_DEFINE_LAYOUT(eqc, EQC_FIELDS, NULL);
DCA_DEFINE_LAYOUT(event, EVENT_FIELDS, NULL);
DCA_DEFINE_LAYOUT(dropped, DROPPED_FIELDS, NULL);

/* The numbers of slots are powers of two. */
static const struct {
	enum dca_dump_resource resource;
	const struct dca_layout *layout;
	u32 slots;
} kinds[DCA_NR_LOGS] = {
	[DCA_LOG_QP] = { DCA_DUMP_FULL_QPC, &dca_qpc_layout, SNAPSHOT_SLOTS },
	[DCA_LOG_CQ] = { DCA_DUMP_FULL_CQC, &dca_cqc_layout, SNAPSHOT_SLOTS },
	[DCA_LOG_SRQ] = { DCA_DUMP_FULL_SRQC, &dca_srqc_layout, SNAPSHOT_SLOTS },
	[DCA_LOG_MKEY] = { DCA_DUMP_MKEY, &dca_mkey_layout, SNAPSHOT_SLOTS },
	[DCA_LOG_HEALTHY_QP] = { DCA_DUMP_FULL_QPC, &dca_qpc_layout, SNAPSHOT_SLOTS },
	[DCA_LOG_EVENT] = { DCA_DUMP_EQ_BUFF, &dca_event_layout, NOTE_SLOTS },
	[DCA_LOG_DROP] = { DCA_DUMP_DROP_BUFF, &dca_dropped_layout, NOTE_SLOTS },
};

size_t dca_log_size(enum dca_log_id id)
{
	return kinds[id].slots * kinds[id].layout->size;
}

struct dca_journal *dca_journal_create(void)
{
	struct dca_journal *journal = kzalloc(sizeof(*journal), GFP_KERNEL);
	enum dca_log_id id;

	if (!journal)
		return NULL;

	journal->level = DCA_SNAPSHOT_ERRORS;
	for (id = 0; id < DCA_NR_LOGS; id++) {
		spin_lock_init(&journal->logs[id].lock);
		journal->logs[id].records = vmalloc(dca_log_size(id));
		if (!journal->logs[id].records) {
			dca_journal_destroy(journal);
			return NULL;
		}
	}
	return journal;
}

/* Takes NULL. */
void dca_journal_destroy(struct dca_journal *journal)
{
	enum dca_log_id id;

	for (id = 0; journal && id < DCA_NR_LOGS; id++)
		vfree(journal->logs[id].records);
	kfree(journal);
}

static void *record_at(struct dca_log *log, enum dca_log_id id, u64 position)
{
	lockdep_assert_held(&log->lock);

	return log->records + (position & (kinds[id].slots - 1)) * kinds[id].layout->size;
}

/* How many records the log has ever taken, which is also the position of the next. */
u64 dca_log_total(struct dca_device *dev, enum dca_log_id id)
{
	struct dca_log *log = &dev->journal->logs[id];
	u64 total;

	spin_lock_irq(&log->lock);
	total = log->total;
	spin_unlock_irq(&log->lock);
	return total;
}

void dca_log_append(struct dca_device *dev, enum dca_log_id id, const void *record)
{
	struct dca_log *log = &dev->journal->logs[id];
	unsigned long flags;

	spin_lock_irqsave(&log->lock, flags);
	memcpy(record_at(log, id, log->total++), record, kinds[id].layout->size);
	spin_unlock_irqrestore(&log->lock, flags);
}

/* Stages the oldest record that is left from *@next up to @end, if any, and moves past it. */
bool dca_log_stage(struct dca_stage *stage, struct dca_device *dev, enum dca_log_id id, u64 *next,
		   u64 end)
{
	const struct dca_layout *layout = kinds[id].layout;
	struct dca_log *log = &dev->journal->logs[id];
	bool found;

	spin_lock_irq(&log->lock);
	if (log->total - *next > kinds[id].slots)
		*next = log->total - kinds[id].slots;
	found = *next < end;
	if (found)
		memcpy(dca_stage_record(stage, kinds[id].resource, layout, 0),
		       record_at(log, id, (*next)++), layout->size);
	spin_unlock_irq(&log->lock);
	return found;
}

void dca_eqc_fill(void *buf, struct dca_device *dev)
{
	const u64 events = dca_log_total(dev, DCA_LOG_EVENT);

	DCA_FILL(eqc, EQC_FIELDS, buf);
}

/* Remembers an event that is about to be raised. Callable from any context. */
void dca_journal_add_event(struct dca_device *dev, const struct dca_pool *pool, u32 type,
			   u32 object)
{
	struct event_record record;

	DCA_FILL(event, EVENT_FIELDS, &record);
	dca_log_append(dev, DCA_LOG_EVENT, &record);
}

/*
 * Logs a misdirected packet from the wire, whose sender sees only a time-out. A local
 * sender is told the reason directly.
 */
void dca_journal_add_drop(struct dca_device *dev, const struct dca_packet *pkt, enum dca_drop why)
{
	const unsigned long misdirected = BIT(DCA_DROP_NO_QP) | BIT(DCA_DROP_QP_STATE) |
					  BIT(DCA_DROP_OPCODE) | BIT(DCA_DROP_PKEY) |
					  BIT(DCA_DROP_QKEY) | BIT(DCA_DROP_WRONG_PEER);
	struct dropped_record record;

	if (pkt->requester || !(BIT(why) & misdirected))
		return;

	DCA_FILL(dropped, DROPPED_FIELDS, &record);
	dca_log_append(dev, DCA_LOG_DROP, &record);
}
