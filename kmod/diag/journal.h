/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a device remembers: snapshots of contexts, asynchronous events, and
 * packets that it turned away. Each log is a ring of finished records, allocated
 * with the device, so that remembering never needs memory.
 */
#ifndef DCA_DIAG_JOURNAL_H
#define DCA_DIAG_JOURNAL_H

#include "base/counters.h"
#include "diag/dump_layout.h"

struct dca_device;
struct dca_packet;
struct dca_pool;

/* QPs that have not failed have a log of their own, so that they cannot evict one that has. */
enum dca_log_id {
	DCA_LOG_QP,
	DCA_LOG_CQ,
	DCA_LOG_SRQ,
	DCA_LOG_MKEY,
	DCA_LOG_HEALTHY_QP,
	DCA_LOG_EVENT,
	DCA_LOG_DROP,
	DCA_NR_LOGS
};

#define DCA_NR_SNAPSHOT_LOGS DCA_LOG_EVENT

enum dca_snapshot_level { DCA_SNAPSHOT_NONE, DCA_SNAPSHOT_ERRORS, DCA_SNAPSHOT_ALL };

struct dca_log {
	spinlock_t lock; /* irq-safe, and innermost; guards the two below */
	void *records;
	u64 total;
};

struct dca_journal {
	struct dca_log logs[DCA_NR_LOGS];
	atomic64_t serial;
	enum dca_snapshot_level level;
};

extern const struct dca_layout dca_eqc_layout, dca_event_layout, dca_dropped_layout;

struct dca_journal *dca_journal_create(void);
void dca_journal_destroy(struct dca_journal *journal);

size_t dca_log_size(enum dca_log_id id);
u64 dca_log_total(struct dca_device *dev, enum dca_log_id id);
void dca_log_append(struct dca_device *dev, enum dca_log_id id, const void *record);
bool dca_log_stage(struct dca_stage *stage, struct dca_device *dev, enum dca_log_id id, u64 *next,
		   u64 end);

void dca_eqc_fill(void *buf, struct dca_device *dev);
void dca_journal_add_event(struct dca_device *dev, const struct dca_pool *pool, u32 type,
			   u32 object);
void dca_journal_add_drop(struct dca_device *dev, const struct dca_packet *pkt, enum dca_drop why);

#endif /* DCA_DIAG_JOURNAL_H */
