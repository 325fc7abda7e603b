/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of verbs object that a program can be refused, or can leak. */
#ifndef DCA_BASE_OBJECTS_H
#define DCA_BASE_OBJECTS_H

/* Each with its name, and the row of the "stats" file that counts its refusals. */
#define DCA_OBJECTS(X)      \
	X(PD, "pd", PDID)   \
	X(CQ, "cq", CQ)     \
	X(QP, "qp", QP)     \
	X(SRQ, "srq", SRQS) \
	X(MR, "mr", TPTMEM) \
	X(MW, "mw", TPTMEM) \
	X(AH, "ah", AH)

#define DCA_OBJECT_ENUM(id, name, row) DCA_OBJECT_##id,
enum dca_object { DCA_OBJECTS(DCA_OBJECT_ENUM) DCA_NR_OBJECTS, DCA_OBJECT_ANY = DCA_NR_OBJECTS };

#endif /* DCA_BASE_OBJECTS_H */
