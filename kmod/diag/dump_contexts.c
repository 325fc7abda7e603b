// SPDX-License-Identifier: GPL-2.0
/* The contexts of CQs, SRQs and memory keys. */
#include "core/conceal.h"
#include "diag/dump_contexts.h"

/* Takes NULL for the receive ring of a QP that has an SRQ. */
struct dca_ring_view dca_view_ring(struct dca_ring *ring)
{
	struct dca_ring_state state;

	if (!ring)
		return (struct dca_ring_view){};

	state = dca_ring_state(ring);
	return (struct dca_ring_view){ ring->mask + 1, state.consumer, state.pending };
}

struct dca_ring_view dca_view_srq(struct dca_srq *srq)
{
	struct dca_ring_view view;
	unsigned long flags;

	spin_lock_irqsave(&srq->lock, flags);
	view = dca_view_ring(srq->ring);
	spin_unlock_irqrestore(&srq->lock, flags);
	return view;
}

struct dca_ring_view dca_view_cq_locked(const struct dca_cq *cq)
{
	const u32 mask = cq->ring->mask;
	const u32 consumer = dca_cq_consumer(cq);

	lockdep_assert_held(&cq->lock);

	return (struct dca_ring_view){ mask + 1, consumer, (cq->producer - consumer) & mask };
}

/* How long the oldest completion has lain there, at least. */
static u32 unpolled_ms(const struct dca_cq *cq, struct dca_ring_view view)
{
	if (!view.pending)
		return 0;
	return dca_ms_since(view.consumer == cq->consumer ? cq->seen_at : cq->last_post);
}

#define CQC_FIELDS(N, B)                                      \
	N(cqn, 4, DEC, cq->num)                               \
	DCA_OWNER_FIELDS(N, B)                                \
	DCA_OCCASION_FIELDS(N, B)                             \
	N(depth, 4, DEC, view.slots - 1)                      \
	N(producer, 4, DEC, cq->producer)                     \
	N(consumer, 4, DEC, view.consumer)                    \
	N(pending, 4, DEC, view.pending)                      \
	N(completions, 8, DEC, cq->completions)               \
	N(last_post_ms, 4, DEC, dca_ms_since(cq->last_post))  \
	N(unpolled_ms, 4, DEC, unpolled_ms(cq, view))         \
	N(users, 4, DEC, atomic_read(&cq->ibcq.usecnt))       \
	N(armed, 1, BOOL, !!cq->armed)                        \
	N(solicited_only, 1, BOOL, cq->armed == IB_CQ_SOLICITED) \
	N(notified, 1, BOOL, !!cq->announced)                 \
	N(unannounced, 8, DEC, cq->completions - cq->announced) \
	N(overrun, 1, BOOL, cq->overrun)                      \
	N(overpolls, 4, DEC, cq->overpolls)                   \
	N(pages, 4, DEC, dca_ring_held(cq->ring))             \
	N(packed_pages, 4, DEC, READ_ONCE(cq->ring->packed))

DCA_DEFINE_LAYOUT(cqc, CQC_FIELDS, NULL);

void dca_cqc_fill(void *buf, struct dca_cq *cq, struct dca_occasion occasion)
{
	const struct dca_pool *pool = cq->pool;
	struct dca_ring_view view;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	view = dca_view_cq_locked(cq);
	DCA_FILL(cqc, CQC_FIELDS, buf);
	spin_unlock_irqrestore(&cq->lock, flags);
}

#define SRQC_FIELDS(N, B)                                  \
	N(srqn, 4, DEC, srq->handle->num)                  \
	DCA_OWNER_FIELDS(N, B)                             \
	DCA_OCCASION_FIELDS(N, B)                          \
	N(pdn, 4, DEC, pd->handle->num)                    \
	N(depth, 4, DEC, dca_ring_depth(srq->ring))        \
	N(max_sge, 1, DEC, srq->max_sge)                   \
	N(limit, 4, DEC, srq->limit)                       \
	N(producer, 4, DEC, dca_view_producer(view))       \
	N(consumer, 4, DEC, view.consumer)                 \
	N(pending, 4, DEC, view.pending)                   \
	N(pages, 4, DEC, dca_ring_held(srq->ring))         \
	N(packed_pages, 4, DEC, READ_ONCE(srq->ring->packed)) \
	N(users, 4, DEC, atomic_read(&srq->ibsrq.usecnt))

DCA_DEFINE_LAYOUT(srqc, SRQC_FIELDS, NULL);

void dca_srqc_fill(void *buf, struct dca_srq *srq, struct dca_occasion occasion)
{
	const struct dca_pd *pd = to_dca_pd(srq->ibsrq.pd);
	const struct dca_pool *pool = pd->pool;
	struct dca_ring_view view;
	unsigned long flags;

	spin_lock_irqsave(&srq->lock, flags);
	view = dca_view_ring(srq->ring);
	DCA_FILL(srqc, SRQC_FIELDS, buf);
	spin_unlock_irqrestore(&srq->lock, flags);
}

#define MKEY_FIELDS(N, B)                                     \
	N(key, 4, HEX, grant.value)                           \
	DCA_OWNER_FIELDS(N, B)                                \
	DCA_OCCASION_FIELDS(N, B)                             \
	N(kind, 1, KEY_KIND, key->kind)                       \
	N(pdn, 4, DEC, key->pd->handle->num)                  \
	N(valid, 1, BOOL, !!grant.mr)                         \
	N(iova, 8, HEX, dca_conceal(pool, grant.iova))        \
	N(length, 8, DEC, grant.length)                       \
	N(access, 4, ACCESS, grant.access)                    \
	N(bound_qpn, 4, DEC, grant.qpn)                       \
	N(pages, 4, DEC, mr ? dca_mr_pages(mr) : 0)           \
	N(windows, 4, DEC, mr ? max(atomic_read(&mr->windows), 0) : 0)

DCA_DEFINE_LAYOUT(mkey, MKEY_FIELDS, NULL);

/* Interrupts must be on. */
void dca_mkey_fill(void *buf, struct dca_mkey *key, struct dca_occasion occasion)
{
	const struct dca_grant grant = dca_mkey_grant(key);
	const struct dca_pool *pool = key->pd->pool;
	const struct dca_mr *mr = NULL;

	if (!dca_mkey_is_mw(key))
		mr = container_of(key, struct dca_mr, key);
	DCA_FILL(mkey, MKEY_FIELDS, buf);
}
