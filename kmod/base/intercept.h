/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every point at which a higher folder may change what the device does. inject/
 * defines these functions. Calls on the data path are behind dca_intercepting(),
 * a static branch that is off until a rule is armed.
 */
#ifndef DCA_BASE_INTERCEPT_H
#define DCA_BASE_INTERCEPT_H

#include <linux/jump_label.h>

#include "base/objects.h"

struct dca_burst;
struct dca_device;
struct dca_failure;
struct dca_packet;
struct dca_pool;
struct dca_qp;
struct dca_send_wqe;

/**
 * struct dca_intercept_mark - the interceptor's state in a requester, under its lock
 * @held_until: when the newest WQE may start, in jiffies, or 0
 * @offered: the low bits of the number of the last WQE that the rules saw
 * @rule: the last rule that hit one of the requester's packets, or 0
 * @psn: that packet
 * @status: enum ib_wc_status of the failure that the hit could lead to
 */
struct dca_intercept_mark {
	unsigned long held_until;
	u32 offered;
	u32 rule;
	u32 psn;
	u8 status;
};

DECLARE_STATIC_KEY_FALSE(dca_intercept_key);

/* The benchmark's baseline is built with DCA_BARE, which removes the branches too. */
#define dca_intercepting() (!__is_defined(DCA_BARE) && static_branch_unlikely(&dca_intercept_key))

/* Whether a verb that creates @object must fail with ENOMEM. */
bool dca_intercept_create(struct dca_pool *pool, enum dca_object object);

/* Whether the port must be down, whatever its netdev's state. */
bool dca_intercept_port(const struct dca_device *dev);

/* Whether the requester must not yet send the next packet of @wqe. */
bool dca_intercept_send_wqe(struct dca_burst *burst, const struct dca_send_wqe *wqe);

/* Whether local traffic must move one packet at a time, and not in trains. */
bool dca_intercept_single_packets(void);

/* How many copies of @pkt to send, or to deliver to @qp: 0, 1 or 2. */
unsigned int dca_intercept_tx(struct dca_burst *burst, struct dca_packet *pkt);
unsigned int dca_intercept_rx(struct dca_qp *qp, const struct dca_packet *pkt);

/* Whether the responder must drop @pkt before it checks the PSN. */
bool dca_intercept_request(struct dca_qp *qp, const struct dca_packet *pkt);

/* The enum dca_verdict for a request that is in sequence, or 0 to execute it. */
int dca_intercept_execute(struct dca_qp *qp, const struct dca_packet *pkt,
			  struct dca_failure *failure);

/* The rule that makes @qp's next CQE find its CQ full, or 0. */
u32 dca_intercept_cqe(struct dca_qp *qp);

/* Adds to @failure the rule that led to it, if any did. */
void dca_intercept_failure(const struct dca_qp *qp, struct dca_failure *failure);

#endif /* DCA_BASE_INTERCEPT_H */
