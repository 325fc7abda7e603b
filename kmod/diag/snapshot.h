/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping contexts past their objects. None of these sleeps or allocates; interrupts are on. */
#ifndef DCA_DIAG_SNAPSHOT_H
#define DCA_DIAG_SNAPSHOT_H

struct dca_cq;
struct dca_failure;
struct dca_mkey;
struct dca_qp;
struct dca_srq;

void dca_snapshot_failure(struct dca_qp *qp, const struct dca_failure *failure);
void dca_snapshot_overrun(struct dca_cq *cq);

/* For an object that is about to be destroyed. */
void dca_snapshot_last_qp(struct dca_qp *qp);
void dca_snapshot_last_cq(struct dca_cq *cq);
void dca_snapshot_last_srq(struct dca_srq *srq);
void dca_snapshot_last_mkey(struct dca_mkey *key);

#endif /* DCA_DIAG_SNAPSHOT_H */
