/* SPDX-License-Identifier: GPL-2.0 */
/* The faults that can be injected, and the objects that a program can be refused or can leak. */
#ifndef DCA_INJECT_KINDS_H
#define DCA_INJECT_KINDS_H

#define DCA_INJECTIONS(X)                 \
	X(DROP, "drop")                   \
	X(DROP_ACK, "drop-ack")           \
	X(DUPLICATE, "duplicate")         \
	X(DELAY, "delay")                 \
	X(RNR, "rnr")                     \
	X(REMOTE_ACCESS, "remote-access") \
	X(QP_ERROR, "qp-error")           \
	X(CQ_OVERRUN, "cq-overrun")       \
	X(ALLOC_FAIL, "alloc-fail")       \
	X(PORT_DOWN, "port-down")         \
	X(DEVICE_REMOVE, "device-remove")

#define DCA_INJECTION_ENUM(id, name) DCA_INJECT_##id,
enum dca_injection { DCA_INJECTIONS(DCA_INJECTION_ENUM) DCA_NR_INJECTIONS };

/* With the row of the "stats" file that counts a refusal of each. */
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

extern const char *const dca_injection_names[DCA_NR_INJECTIONS];
extern const char *const dca_object_names[DCA_NR_OBJECTS];

#endif /* DCA_INJECT_KINDS_H */
