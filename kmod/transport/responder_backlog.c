// SPDX-License-Identifier: GPL-2.0
/*
 * A long READ response is sent over several turns, and responses must keep the order
 * of their requests. Requests that arrive meanwhile wait here. So do a request
 * that has missed a page, and those behind it.
 */
#include <linux/sched/mm.h>

#include "transport/qp.h"

/* Past this many packets the peer is made to send the rest again. */
#define MAX_BACKLOG 256

/*
 * Keeps a copy of @pkt, which is no train: behind the others, or if @first before them.
 * Only the first may pass a cgroup's limit, or a peer could fill memory through its QPs.
 */
int dca_backlog_add(struct dca_qp *qp, const struct dca_packet *pkt, bool first)
{
	struct dca_responder *resp = &qp->resp;
	struct dca_queued_request *queued;
	struct dca_buffer payload;
	struct mem_cgroup *memcg;

	lockdep_assert_held(&resp->lock);

	if (resp->backlog_len == MAX_BACKLOG)
		return -ENOSPC;

	memcg = set_active_memcg(qp->pool->memcg);
	queued = kmalloc(struct_size(queued, payload, pkt->hdr.length),
			 (first ? GFP_ATOMIC : GFP_NOWAIT) | __GFP_NOWARN | qp->pool->gfp);
	set_active_memcg(memcg);
	if (!queued)
		return -ENOMEM;

	queued->hdr = pkt->hdr;
	if (pkt->hdr.flags & DCA_DETH)
		memcpy(&queued->ip, pkt->ip, sizeof(queued->ip));
	payload = dca_buffer_flat(queued->payload);
	dca_buffer_copy(&payload, &pkt->payload, pkt->hdr.length);
	list_add(&queued->link, first ? &resp->backlog : resp->backlog.prev);
	resp->backlog_len++;
	return 0;
}

/* The oldest request, for kfree(); or NULL. */
struct dca_queued_request *dca_backlog_pop(struct dca_qp *qp)
{
	struct dca_responder *resp = &qp->resp;
	struct dca_queued_request *queued;

	lockdep_assert_held(&resp->lock);

	queued = list_first_entry_or_null(&resp->backlog, struct dca_queued_request, link);
	if (queued) {
		list_del(&queued->link);
		resp->backlog_len--;
	}
	return queued;
}

void dca_backlog_clear(struct dca_qp *qp)
{
	while (qp->resp.backlog_len)
		kfree(dca_backlog_pop(qp));
}
