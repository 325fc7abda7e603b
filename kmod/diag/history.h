/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a process did on a device, kept after it has gone: its peaks of memory,
 * its QPs' failures, and the objects that it left for the kernel to destroy.
 * A pool has one history. The latest to end are kept for anybody to read, and
 * a follower keeps those of its descendants.
 */
#ifndef DCA_DIAG_HISTORY_H
#define DCA_DIAG_HISTORY_H

#include "base/objects.h"
#include "verbs/context.h"

int dca_history_begin(struct dca_pool *pool);
void dca_history_end(struct dca_pool *pool);
void dca_history_forget_all(void);
bool dca_descends_from(const struct pid *process);

void dca_history_note_memory(struct dca_pool *pool);
void dca_history_note_failure(struct dca_pool *pool);
void dca_history_note_leaks(const struct dca_context *context);

extern const char *const dca_object_names[DCA_NR_OBJECTS];
extern const struct file_operations dca_processes_fops, dca_descendants_fops;

#endif /* DCA_DIAG_HISTORY_H */
