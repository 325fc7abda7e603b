/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Everything that the device reports to a higher folder. diag/observe.c defines
 * these functions. An observer keeps records and changes no verbs object; only
 * the two that open something can fail, for lack of memory.
 */
#ifndef DCA_BASE_OBSERVE_H
#define DCA_BASE_OBSERVE_H

#include <linux/jump_label.h>
#include <rdma/ib_verbs.h>

#include "base/counters.h"
#include "base/objects.h"

struct dca_buffer;
struct dca_burst;
struct dca_context;
struct dca_cq;
struct dca_device;
struct dca_failure;
struct dca_mkey;
struct dca_packet;
struct dca_pool;
struct dca_qp;
struct dca_srq;

/* A process's pool and its contexts. Process context. */
int dca_observe_pool_open(struct dca_pool *pool);
void dca_observe_pool_memory(struct dca_pool *pool);
void dca_observe_pool_release(struct dca_pool *pool);
int dca_observe_context_open(struct dca_context *context);
void dca_observe_context_close(struct dca_context *context);

/* A destroy verb has been called. Only the verbs of AHs and MWs have no @udata. */
void dca_observe_destroy(struct ib_udata *udata, enum dca_object object, u32 num);
void dca_observe_destroy_uobject(struct ib_uobject *uobject, enum dca_object object, u32 num);

/* A verb was given @value for @field, where @limit is the most. @qpn is the QP being modified. */
struct dca_refusal {
	const char *verb;
	const char *field;
	u64 value;
	u64 limit;
	u32 qpn;
};

void dca_observe_refusal(struct dca_pool *pool, const struct dca_refusal *refusal);

/* An object's last state, just before it is freed. Interrupts are on. */
void dca_observe_last_qp(struct dca_qp *qp);
void dca_observe_last_cq(struct dca_cq *cq);
void dca_observe_last_srq(struct dca_srq *srq);
void dca_observe_last_mkey(struct dca_mkey *key);

/* From the engine. None of these sleeps or allocates. */
void dca_observe_qp_error(struct dca_qp *qp, const struct dca_failure *failure);
void dca_observe_recv_error(struct dca_qp *qp, const struct dca_failure *failure);
void dca_observe_cq_overrun(struct dca_cq *cq);
void dca_observe_event(struct dca_device *dev, const struct dca_pool *pool, enum ib_event_type type,
		       u32 object);
void dca_observe_drop(struct dca_device *dev, const struct dca_packet *pkt, enum dca_drop why);
void dca_observe_mad(struct dca_device *dev, const struct dca_buffer *mad,
		     const struct in6_addr *local, const struct in6_addr *remote, bool sent);

DECLARE_STATIC_KEY_FALSE(dca_capture_key);

/* The benchmark's baseline is built with DCA_BARE, which removes the branches too. */
#define dca_capturing() (!__is_defined(DCA_BARE) && static_branch_unlikely(&dca_capture_key))

/*
 * Behind dca_capturing(): a packet or a train is sent, and its payload is still open; a
 * packet has come from the wire, and nothing in it is checked yet.
 */
void dca_observe_departure(const struct dca_burst *burst, const struct dca_packet *pkt);
void dca_observe_arrival(struct dca_device *dev, const struct dca_packet *pkt,
			 const struct sk_buff *skb, unsigned int udp_offset);

#endif /* DCA_BASE_OBSERVE_H */
