/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every point at which a higher folder may change what the device does.
 *
 * inject/ defines dca_intercept_*(). Calls on the data path are behind
 * dca_intercepting(), a static branch that is off until a rule is armed.
 *
 * strict/ defines dca_strict_*(). Those that take an object which exists already are
 * behind dca_is_strict() of that object, unless noted.
 */
#ifndef DCA_BASE_INTERCEPT_H
#define DCA_BASE_INTERCEPT_H

#include <linux/jump_label.h>
#include <rdma/ib_verbs.h>

#include "base/counters.h"
#include "base/objects.h"

struct dca_burst;
struct dca_cq;
struct dca_device;
struct dca_failure;
struct dca_mr;
struct dca_mr_ref;
struct dca_packet;
struct dca_pool;
struct dca_qp;
struct dca_recv_wqe;
struct dca_send_wqe;
struct dca_srq;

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

#define dca_is_strict(object) (!__is_defined(DCA_BARE) && unlikely((object)->strict))

int dca_strict_pool_open(struct dca_pool *pool);
void dca_strict_pool_release(struct dca_pool *pool);

/* Call sites, or NULL: of the verb under way, and of that which made an object, once. */
const char *dca_strict_caller(const struct dca_pool *pool);
void dca_strict_created(struct dca_pool *pool, enum dca_object object, u32 num);
const char *dca_strict_take_creator(struct dca_pool *pool, enum dca_object object, u32 num);

/* Each "add" makes its object strict, if its owner is. */
int dca_strict_add_mr(struct dca_pool *pool, struct dca_mr *mr);
void dca_strict_remove_mr(struct dca_mr *mr, bool asked);
int dca_strict_add_cq(struct dca_cq *cq, u32 asked);
void dca_strict_resize_cq(struct dca_cq *cq, u32 asked);
void dca_strict_remove_cq(struct dca_cq *cq);
int dca_strict_add_srq(struct dca_pool *pool, struct dca_srq *srq, u32 asked);
void dca_strict_resize_srq(struct dca_srq *srq, u32 asked);
void dca_strict_query_srq(const struct dca_srq *srq, struct ib_srq_attr *attr);
void dca_strict_remove_srq(struct dca_srq *srq);
int dca_strict_add_qp(struct dca_qp *qp, const struct ib_qp_cap *asked);
void dca_strict_modified(struct dca_qp *qp, const struct ib_qp_attr *attr, int mask);
void dca_strict_query_qp(const struct dca_qp *qp, struct ib_qp_cap *cap);
void dca_strict_hide_qp(struct dca_qp *qp);
void dca_strict_clear_qp(struct dca_qp *qp);

/* A program's system calls, with no lock held. An early doorbell is one before RTS. */
void dca_strict_doorbell(struct dca_qp *qp);
void dca_strict_early_doorbell(struct dca_qp *qp);
void dca_strict_arm(struct dca_cq *cq);

/* Whether the requester must leave its next WQE in the ring. */
bool dca_strict_holds(struct dca_qp *qp);

/* Whether later requests are to pass the local READ or atomic whose response has come. */
bool dca_strict_passes_read(struct dca_qp *qp);

/* The engine is about to use a request, to post its CQE, or has freed its slot. */
void dca_strict_transmit(struct dca_qp *qp, const struct dca_send_wqe *wqe);
void dca_strict_receive(struct dca_qp *qp, const struct dca_recv_wqe *recv_wqe, u32 used);
void dca_strict_send_cqe(struct dca_qp *qp, struct ib_wc *wc);
void dca_strict_recv_cqe(struct dca_qp *qp, struct ib_wc *wc);
void dca_strict_consumed(struct dca_qp *qp);

/* Any responder has dropped a request. */
void dca_strict_drop(struct dca_qp *qp, const struct dca_packet *pkt, enum dca_drop why);

/* Accesses to a strict MR. */
void dca_strict_remote_access(struct ib_qp *qp, const struct dca_mr_ref *ref, u32 length);
void dca_strict_write_begin(const struct dca_mr_ref *ref);
void dca_strict_write_end(const struct dca_mr_ref *ref, u32 length);

#endif /* DCA_BASE_INTERCEPT_H */
