/* SPDX-License-Identifier: GPL-2.0 */
/* What is in an object's ring, one slot at a time. Process context, with the object held. */
#ifndef DCA_DIAG_DUMP_RINGS_H
#define DCA_DIAG_DUMP_RINGS_H

#include "diag/dump_contexts.h"

/* @stage adds a record for a slot, which it takes modulo the ring, and says if that is pending. */
struct dca_entry_ops {
	struct dca_ring_view (*view)(void *object);
	bool (*stage)(struct dca_stage *stage, void *object, u32 slot);
};

extern const struct dca_entry_ops dca_sq_entries, dca_rq_entries, dca_srq_entries;
extern const struct dca_entry_ops dca_cq_entries, dca_rdb_entries;

extern const struct dca_layout dca_sge_layout, dca_send_layout, dca_recv_layout;
extern const struct dca_layout dca_shared_layout, dca_cqe_layout, dca_replay_layout;

#endif /* DCA_DIAG_DUMP_RINGS_H */
