/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An outstanding request of a strict program, and the memory that it names. A span is
 * one SGE, by its address in the program, so that two MRs of one buffer are seen to meet.
 */
#ifndef DCA_STRICT_TRACKED_H
#define DCA_STRICT_TRACKED_H

#include "strict/checker.h"

/**
 * struct dca_strict_mr - a strict program's MR
 * @checker: its pool's
 * @mr: the MR
 * @site: the call that registered it
 * @spans: those that lie in it, under the checker's lock
 * @notifier: tells of unmapping
 * @unmapped: a bit for each of its pages that the program has since unmapped
 */
struct dca_strict_mr {
	struct dca_checker *checker;
	struct dca_mr *mr;
	const char *site;
	struct list_head spans;
	struct mmu_interval_notifier notifier;
	unsigned long unmapped[];
};

/* @root is the tree that it is in, or NULL. */
struct dca_interval {
	struct rb_node node;
	struct rb_root_cached *root;
	unsigned long start;
	unsigned long last;
	unsigned long subtree_last;
};

/**
 * struct dca_span - one SGE of a tracked request
 * @request: whose it is
 * @sge: as posted
 * @sum: its checksum when it was posted
 * @tail_sum: that of its tail, which @sum leaves out
 * @watch: in the checker's tree of watched or of awaiting spans
 * @use: in its tree of sources or of sinks; for a receive, in none
 * @link: on its MR's list
 */
struct dca_span {
	struct dca_tracked *request;
	struct rxe_sge sge;
	u64 sum;
	u64 tail_sum;
	struct dca_interval watch;
	struct dca_interval use;
	struct list_head link;
};

enum dca_role { DCA_ROLE_SOURCE, DCA_ROLE_SINK, DCA_ROLE_RECEIVE };

/**
 * struct dca_tracked - an outstanding request
 * @link: on one of its queue's lists
 * @subject: how findings name it
 * @pd: where its keys are
 * @qp: its QP; NULL for a receive in an SRQ
 * @srq: that SRQ
 * @role: what the device does with its spans
 * @serial: for a send request, how many came before it
 * @cqe: for one that has completed, a number of its CQ's completions that is not past its own
 * @target: for a READ, the peer's memory
 * @promised: it is counted in its CQ's promised CQEs
 * @passed: a later request is to pass it
 * @count: of @spans
 * @spans: its memory
 */
struct dca_tracked {
	struct list_head link;
	struct dca_subject subject;
	struct ib_pd *pd;
	struct dca_qp *qp;
	struct dca_srq *srq;
	enum dca_role role;
	u64 serial;
	u64 cqe;
	struct rxe_sge target;
	bool promised;
	bool passed;
	u32 count;
	struct dca_span spans[];
};

/* tracked.c. Those that read memory need the RCU lock, and all need bottom halves off. */
struct dca_tracked *dca_tracked_create(struct dca_checker *checker,
				       const struct dca_subject *subject,
				       const struct dca_sgl *sgl, enum dca_role role);
void dca_tracked_watch(struct dca_checker *checker, struct dca_tracked *request);
void dca_tracked_verify(struct dca_checker *checker, struct dca_tracked *request, u64 used);
void dca_tracked_unwatch(struct dca_checker *checker, struct dca_tracked *request);
void dca_tracked_destroy(struct dca_checker *checker, struct dca_tracked *request);
struct dca_tracked *dca_tracked_find_writer(struct dca_checker *checker,
					    const struct dca_tracked *request, u64 fenced);
struct dca_tracked *dca_tracked_writer_at(struct dca_checker *checker, unsigned long start,
					  unsigned long last);

/* regions.c */
unsigned long dca_region_address(const struct dca_mr_ref *ref);
void dca_region_check(const struct dca_subject *subject, const struct dca_mr_ref *ref, u32 length);

#endif /* DCA_STRICT_TRACKED_H */
