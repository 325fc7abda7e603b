/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the rest of the module offers the rules a chance to fire. Every call on
 * the data path is behind dca_injecting(), which is a patched-out jump until a
 * rule is armed.
 */
#ifndef DCA_INJECT_H
#define DCA_INJECT_H

#include <linux/jump_label.h>

#include "inject/kinds.h"

struct dca_burst;
struct dca_fault;
struct dca_packet;
struct dca_pool;
struct dca_qp;
struct dca_request;

/**
 * struct dca_inject_mark - what the rules have done to a requester, under its lock
 * @held_until: when its newest request may start, or 0
 * @offered: the low bits of the number of the last request that the rules saw
 * @rule: the last that hit one of its packets, or 0
 * @psn: that packet
 * @status: enum ib_wc_status; the failure that the hit could lead to
 */
struct dca_inject_mark {
	unsigned long held_until;
	u32 offered;
	u32 rule;
	u32 psn;
	u8 status;
};

DECLARE_STATIC_KEY_FALSE(dca_inject_key);

/* The benchmark's baseline is built with DCA_BARE, and has not even the jumps. */
#define dca_injecting() (!__is_defined(DCA_BARE) && static_branch_unlikely(&dca_inject_key))

int dca_inject_init(void);
void dca_inject_exit(void);

/* packets.c */
bool dca_inject_wants_packets(void);
unsigned int dca_inject_departure(struct dca_burst *burst, struct dca_packet *pkt);
unsigned int dca_inject_arrival(struct dca_qp *qp, const struct dca_packet *pkt);
void dca_inject_mark(struct dca_qp *qp, u32 rule, u32 psn, u8 status);
void dca_inject_attribute(const struct dca_qp *qp, struct dca_fault *fault);

/* requests.c */
bool dca_inject_withholds(struct dca_burst *burst, const struct dca_request *request);
bool dca_inject_intercepts(struct dca_qp *qp, const struct dca_packet *pkt);
int dca_inject_verdict(struct dca_qp *qp, const struct dca_packet *pkt, struct dca_fault *fault);
u32 dca_inject_overrun(struct dca_qp *qp);
bool dca_inject_refuses(struct dca_pool *pool, enum dca_object object);

#endif /* DCA_INJECT_H */
