/* SPDX-License-Identifier: GPL-2.0 */
/* The faults that can be injected. */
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

extern const char *const dca_injection_names[DCA_NR_INJECTIONS];

#endif /* DCA_INJECT_KINDS_H */
