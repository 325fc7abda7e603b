/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decides when a QP's requester and responder run.
 *
 * The engine has no thread. It runs where its work arises, in a doorbell's system call
 * or a packet's softirq, for one budget. What is left over goes to the back of a
 * workqueue, so that one busy QP cannot starve the others.
 */
#ifndef DCA_TRANSPORT_ENGINE_H
#define DCA_TRANSPORT_ENGINE_H

#include "transport/qp.h"

/* One turn: this many requests or flushes, or 1 MB of local data, or 64 packets on the wire. */
#define DCA_BUDGET 256

int dca_engine_module_init(void);
void dca_engine_module_exit(void);

void dca_engine_init(struct dca_qp *qp);
void dca_engine_stop(struct dca_qp *qp);

void dca_engine_doorbell(struct dca_qp *qp);
void dca_engine_kick(struct dca_qp *qp);
void dca_engine_wake_at(struct dca_qp *qp, unsigned long when);
void dca_engine_look_again(struct dca_qp *qp, u8 *looks);

bool dca_engine_complete_send(struct dca_qp *qp, struct ib_wc *wc);
int dca_engine_complete_recv(struct dca_qp *qp, struct ib_wc *wc, bool solicited);

static inline enum dca_service dca_qp_service(const struct dca_qp *qp)
{
	if (dca_qp_is_reliable(qp))
		return DCA_SERVICE_RC;
	return dca_qp_is_datagram(qp) ? DCA_SERVICE_UD : DCA_SERVICE_UC;
}

#endif /* DCA_TRANSPORT_ENGINE_H */
