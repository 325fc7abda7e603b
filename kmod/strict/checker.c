// SPDX-License-Identifier: GPL-2.0
/* The lives of a checker, and of its state for each QP, SRQ and CQ. */
#include "base/params.h"
#include "core/port.h"
#include "strict/checker.h"

/* The kernel's pool always has a checker, so that the parameter can be set at any time. */
int dca_strict_pool_open(struct dca_pool *pool)
{
	const bool kernel = dca_pool_is_kernel(pool), everybody = dca_param(&dca_strict);
	struct dca_strict_terms terms = { .seed = dca_param(&dca_strict_seed), .caps = pool->caps };
	struct dca_checker *checker;

	if (!kernel && !dca_session_terms(&terms) && !everybody)
		return 0;

	checker = kzalloc(sizeof(*checker), GFP_KERNEL | pool->gfp);
	if (!checker)
		return -ENOMEM;

	checker->pool = pool;
	xa_init_flags(&checker->sites, XA_FLAGS_ALLOC1);
	xa_init(&checker->creators);
	init_rwsem(&checker->objects_lock);
	xa_init(&checker->qps);
	xa_init(&checker->srqs);
	spin_lock_init(&checker->lock);
	dca_pacing_init(checker, terms.seed);
	dca_wakeups_init(checker);

	pool->caps = terms.caps;
	pool->tally.strict = terms.strict || everybody;
	pool->checker = checker;
	return 0;
}

/* Its objects have gone, and the library has closed its file. */
void dca_strict_pool_release(struct dca_pool *pool)
{
	struct dca_checker *checker = pool->checker;
	unsigned long id;
	char *site;

	if (!checker)
		return;

	xa_for_each(&checker->sites, id, site)
		kfree(site);
	xa_destroy(&checker->sites);
	xa_destroy(&checker->creators);
	kfree(checker);
}

const char *dca_strict_caller(const struct dca_pool *pool)
{
	return pool->checker ? dca_call_site(&pool->checker->call) : NULL;
}

static unsigned long creator_index(enum dca_object object, u32 num)
{
	return (unsigned long)num * DCA_NR_OBJECTS + object;
}

/* With no memory for this, a leak is only listed without its site. */
void dca_strict_created(struct dca_pool *pool, enum dca_object object, u32 num)
{
	const char *site = dca_strict_caller(pool);

	if (site)
		xa_store(&pool->checker->creators, creator_index(object, num), (void *)site,
			 GFP_KERNEL_ACCOUNT);
}

const char *dca_strict_take_creator(struct dca_pool *pool, enum dca_object object, u32 num)
{
	if (!pool->tally.preloaded)
		return NULL;
	return xa_erase(&pool->checker->creators, creator_index(object, num));
}

/*
 * The library shows a program only what it asked for. Without the library the program
 * sees what it was granted, and may rely on that.
 */
static u32 allowance(const struct dca_pool *pool, u32 asked, u32 granted)
{
	return pool->tally.preloaded ? asked : granted;
}

static void set_allowances(struct dca_strict_qp *strict, const struct ib_qp_cap *asked)
{
	const struct dca_qp *qp = strict->qp;
	const struct dca_pool *pool = qp->pool;

	strict->cap.max_send_wr = allowance(pool, asked->max_send_wr, dca_ring_depth(qp->sq));
	strict->cap.max_send_sge = allowance(pool, asked->max_send_sge ?: 1, qp->max_send_sge);
	strict->cap.max_inline_data = allowance(pool, asked->max_inline_data, qp->max_inline);
	if (qp->rq) {
		strict->cap.max_recv_wr = allowance(pool, asked->max_recv_wr,
						    dca_ring_depth(qp->rq));
		strict->cap.max_recv_sge = qp->max_recv_sge;
	}
	strict->rq.max_wr = strict->cap.max_recv_wr;
	strict->rq.max_sge = strict->cap.max_recv_sge;
}

/* QP 1 is left alone: it is ib_core's, and every connection waits for it. */
static bool wants_strict(const struct dca_qp *qp)
{
	if (dca_pool_is_kernel(qp->pool))
		return dca_param(&dca_strict) && qp->ibqp.qp_num != DCA_GSI_QPN;
	return qp->pool->tally.strict;
}

int dca_strict_add_qp(struct dca_qp *qp, const struct ib_qp_cap *asked)
{
	struct dca_checker *checker = qp->pool->checker;
	struct dca_strict_qp *strict;
	int err;

	if (!wants_strict(qp))
		return 0;

	strict = kzalloc(sizeof(*strict), GFP_KERNEL | qp->pool->gfp);
	if (!strict)
		return -ENOMEM;

	strict->checker = checker;
	strict->qp = qp;
	INIT_LIST_HEAD(&strict->held_link);
	INIT_LIST_HEAD(&strict->unstarted);
	INIT_LIST_HEAD(&strict->started);
	INIT_LIST_HEAD(&strict->unpolled);
	INIT_LIST_HEAD(&strict->rq.posted);
	set_allowances(strict, asked);

	down_write(&checker->objects_lock);
	err = xa_insert(&checker->qps, qp->ibqp.qp_num, qp, GFP_KERNEL | qp->pool->gfp);
	if (err)
		kfree(strict);
	else
		qp->strict = strict;
	up_write(&checker->objects_lock);
	return err;
}

void dca_strict_query_qp(const struct dca_qp *qp, struct ib_qp_cap *cap)
{
	*cap = qp->strict->cap;
}

void dca_strict_hide_qp(struct dca_qp *qp)
{
	struct dca_checker *checker = qp->strict->checker;

	down_write(&checker->objects_lock);
	xa_erase(&checker->qps, qp->ibqp.qp_num);
	up_write(&checker->objects_lock);
}

void dca_strict_clear_qp(struct dca_qp *qp)
{
	dca_sends_clear(qp->strict);
	dca_receives_clear(qp->strict->checker, &qp->strict->rq);
}

void dca_strict_modified(struct dca_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	const struct dca_subject subject = { DCA_OBJECT_QP, qp->ibqp.qp_num,
					     .site = dca_strict_caller(qp->pool) };

	if (mask & IB_QP_PATH_MTU && attr->path_mtu)
		dca_check_limit(qp->strict->checker, &subject, "path_mtu",
				ib_mtu_enum_to_int(attr->path_mtu),
				ib_mtu_enum_to_int(dca_port_mtu(dca_qp_dev(qp))));
}

/* Only the library can tell of an SRQ's receives. DCA_ABI_END gives it its address. */
int dca_strict_add_srq(struct dca_pool *pool, struct dca_srq *srq, u32 asked)
{
	struct dca_checker *checker = pool->checker;
	struct dca_strict_srq *strict;

	if (!pool->tally.strict || !pool->tally.preloaded)
		return 0;

	strict = kzalloc(sizeof(*strict), GFP_KERNEL_ACCOUNT);
	if (!strict)
		return -ENOMEM;

	strict->checker = checker;
	strict->srq = srq;
	strict->rq.max_wr = asked;
	strict->rq.max_sge = srq->max_sge;
	INIT_LIST_HEAD(&strict->rq.posted);
	srq->strict = strict;

	down_write(&checker->objects_lock);
	if (checker->call.thread == current->pid)
		checker->call.new_srq = strict;
	up_write(&checker->objects_lock);
	return 0;
}

void dca_strict_resize_srq(struct dca_srq *srq, u32 asked)
{
	WRITE_ONCE(srq->strict->rq.max_wr, asked);
}

void dca_strict_query_srq(const struct dca_srq *srq, struct ib_srq_attr *attr)
{
	attr->max_wr = READ_ONCE(srq->strict->rq.max_wr);
}

void dca_strict_remove_srq(struct dca_srq *srq)
{
	struct dca_strict_srq *strict = srq->strict;
	struct dca_checker *checker = strict->checker;

	down_write(&checker->objects_lock);
	xa_cmpxchg(&checker->srqs, strict->address, strict, NULL, 0);
	if (checker->call.new_srq == strict)
		checker->call.new_srq = NULL;
	up_write(&checker->objects_lock);

	dca_receives_clear(checker, &strict->rq);
	kfree(strict);
}

int dca_strict_add_cq(struct dca_cq *cq, u32 asked)
{
	struct dca_checker *checker = cq->pool->checker;
	struct dca_strict_cq *strict;

	if (!cq->pool->tally.strict || dca_pool_is_kernel(cq->pool))
		return 0;

	strict = kzalloc(sizeof(*strict), GFP_KERNEL_ACCOUNT);
	if (!strict)
		return -ENOMEM;

	strict->cq = cq;
	INIT_LIST_HEAD(&strict->link);
	cq->strict = strict;
	dca_strict_resize_cq(cq, asked);

	down_write(&checker->objects_lock);
	strict->channel = checker->call.thread == current->pid ? checker->call.channel : -1;
	if (strict->channel >= 0)
		list_add_tail(&strict->link, &checker->cqs);
	up_write(&checker->objects_lock);
	return 0;
}

void dca_strict_resize_cq(struct dca_cq *cq, u32 asked)
{
	WRITE_ONCE(cq->strict->depth, allowance(cq->pool, asked, cq->ibcq.cqe));
}

void dca_strict_remove_cq(struct dca_cq *cq)
{
	struct dca_checker *checker = cq->pool->checker;

	down_write(&checker->objects_lock);
	dca_wakeups_remove_cq(checker, cq->strict);
	up_write(&checker->objects_lock);
	kfree(cq->strict);
}
