// SPDX-License-Identifier: GPL-2.0
/*
 * The verbs that make and change objects. Each is announced with its call site. What a
 * program is told it got is cut down to what it asked for, which is all that every
 * device gives.
 */
#include <errno.h>
#include <sys/param.h>

#include "preload.h"

#undef ibv_reg_mr
#undef ibv_reg_mr_iova

/* Every attached context has the same provider. */
static struct verbs_context provider;

/* The module follows one verb at a time. One may call another. */
static pthread_mutex_t verb_lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool in_verb;
static THREAD_LOCAL int cancel_state;

static void unlock_in_child(void)
{
	pthread_mutex_init(&verb_lock, NULL);
}

static void __attribute__((constructor)) prepare_for_fork(void)
{
	pthread_atfork(NULL, NULL, unlock_in_child);
}

static struct attachment *begin(struct ibv_context *context, const struct ibv_comp_channel *channel)
{
	struct attachment *attachment = in_verb ? NULL : attachment_of(context);

	if (!attachment)
		return NULL;

	in_verb = true;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&verb_lock);
	tell(attachment, DCA_ABI_BEGIN,
	     &(struct dca_abi_call){ .site = call_site(attachment),
				     .channel = channel ? channel->fd : -1 });
	return attachment;
}

static void end(struct attachment *attachment, const struct ibv_srq *new_srq)
{
	if (!attachment)
		return;

	tell(attachment, DCA_ABI_END, &(struct dca_abi_call){ .srq = (uintptr_t)new_srq });
	pthread_mutex_unlock(&verb_lock);
	pthread_setcancelstate(cancel_state, NULL);
	in_verb = false;
}

#define ANNOUNCED(context, channel, call) ({			\
	struct attachment *announced = begin(context, channel);	\
	__auto_type result = (call);				\
								\
	end(announced, NULL);					\
	result;							\
})

EXPORT struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	return ANNOUNCED(context, NULL, REAL(ibv_alloc_pd)(context));
}

EXPORT struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	return ANNOUNCED(pd->context, NULL, REAL(ibv_create_ah)(pd, attr));
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	return ANNOUNCED(pd->context, NULL, provider.context.ops.alloc_mw(pd, type));
}

EXPORT struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				       unsigned int access)
{
	struct attachment *attachment = begin(pd->context, NULL);
	struct ibv_mr *mr = REAL(ibv_reg_mr_iova2)(pd, addr, length, iova, access);

	if (!mr && attachment && !(access & IBV_ACCESS_LOCAL_WRITE) &&
	    access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC))
		tell(attachment, DCA_ABI_BAD_ACCESS, &(struct dca_abi_call){ .value = access });
	end(attachment, NULL);
	return mr;
}

EXPORT struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				      int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, iova, access);
}

EXPORT struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, access);
}

EXPORT int ibv_dereg_mr(struct ibv_mr *mr)
{
	return ANNOUNCED(mr->context, NULL, REAL(ibv_dereg_mr)(mr));
}

EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
				    struct ibv_comp_channel *channel, int comp_vector)
{
	struct ibv_cq *cq = ANNOUNCED(context, channel,
				      REAL(ibv_create_cq)(context, cqe, cq_context, channel,
							  comp_vector));

	if (cq && attachment_of(context))
		cq->cqe = cqe;
	return cq;
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *cq = ANNOUNCED(context, attr->channel,
					 provider.create_cq_ex(context, attr));

	if (!cq)
		return NULL;

	cq->cqe = (int)attr->cqe;
	if (attachment_of(context)->strict)
		wrap_extended_cq(cq);
	return cq;
}

EXPORT int ibv_resize_cq(struct ibv_cq *cq, int cqe)
{
	int err;

	/* A fuller CQ is the harder one to resize. */
	look_for_results(true);
	err = ANNOUNCED(cq->context, NULL, REAL(ibv_resize_cq)(cq, cqe));
	if (!err && attachment_of(cq->context))
		cq->cqe = cqe;
	return err;
}

EXPORT struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
	const uint32_t asked = srq_init_attr->attr.max_wr;
	struct attachment *attachment = begin(pd->context, NULL);
	struct ibv_srq *srq = REAL(ibv_create_srq)(pd, srq_init_attr);

	if (attachment)
		srq_init_attr->attr.max_wr = asked;
	end(attachment, srq);
	return srq;
}

static struct ibv_srq *create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	const uint32_t asked = attr->attr.max_wr;
	struct attachment *attachment = begin(context, NULL);
	struct ibv_srq *srq = provider.create_srq_ex(context, attr);

	attr->attr.max_wr = asked;
	end(attachment, srq);
	return srq;
}

static void cut_down(struct ibv_qp_cap *granted, const struct ibv_qp_cap *asked)
{
	granted->max_send_wr = asked->max_send_wr;
	granted->max_recv_wr = MIN(granted->max_recv_wr, asked->max_recv_wr);
	granted->max_send_sge = MAX(asked->max_send_sge, 1);
	granted->max_inline_data = asked->max_inline_data;
}

EXPORT struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	const struct ibv_qp_cap asked = qp_init_attr->cap;
	struct ibv_qp *qp = ANNOUNCED(pd->context, NULL, REAL(ibv_create_qp)(pd, qp_init_attr));

	if (qp && attachment_of(pd->context))
		cut_down(&qp_init_attr->cap, &asked);
	return qp;
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	const struct ibv_qp_cap asked = attr->cap;
	struct ibv_qp *qp = ANNOUNCED(context, NULL, provider.create_qp_ex(context, attr));

	if (!qp)
		return NULL;

	cut_down(&attr->cap, &asked);
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS && attachment_of(context)->strict)
		wrap_extended_qp((struct ibv_qp_ex *)qp);
	return qp;
}

EXPORT int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	return ANNOUNCED(qp->context, NULL, REAL(ibv_modify_qp)(qp, attr, attr_mask));
}

static void lower(int *reported, uint64_t cap)
{
	*reported = (int)MIN((uint64_t)*reported, cap);
}

/* ib_core answers ibv_query_device() from a copy that it keeps for everybody. */
static void apply_caps(struct ibv_device_attr *attr, const struct dca_caps *caps)
{
	lower(&attr->max_qp_wr, caps->max_qp_wr);
	lower(&attr->max_sge, MIN(caps->max_send_sge, caps->max_recv_sge));
	lower(&attr->max_sge_rd, caps->max_send_sge);
	lower(&attr->max_cqe, caps->max_cqe);
	lower(&attr->max_srq_wr, caps->srq ? caps->max_srq_wr : 0);
	lower(&attr->max_srq_sge, caps->srq ? caps->max_srq_sge : 0);
	lower(&attr->max_qp_rd_atom, caps->max_qp_rd_atom);
	lower(&attr->max_qp_init_rd_atom, caps->max_qp_init_rd_atom);
	attr->max_mr_size = MIN(attr->max_mr_size, caps->max_mr_size);

	if (!caps->srq) {
		attr->max_srq = 0;
		attr->device_cap_flags &= ~IBV_DEVICE_SRQ_RESIZE;
	}
	if (!caps->atomics)
		attr->atomic_cap = IBV_ATOMIC_NONE;
	if (!caps->memory_windows) {
		attr->max_mw = 0;
		attr->device_cap_flags &= ~(IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B);
	}
	if (!caps->multicast) {
		attr->max_mcast_grp = 0;
		attr->max_mcast_qp_attach = 0;
		attr->max_total_mcast_qp_attach = 0;
	}
}

EXPORT int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
	const struct attachment *attachment = attachment_of(context);
	const int err = REAL(ibv_query_device)(context, device_attr);

	if (!err && attachment)
		apply_caps(device_attr, &attachment->caps);
	return err;
}

static int query_device_ex(struct ibv_context *context,
			   const struct ibv_query_device_ex_input *input,
			   struct ibv_device_attr_ex *attr, size_t size)
{
	const int err = provider.query_device_ex(context, input, attr, size);

	if (!err)
		apply_caps(&attr->orig_attr, &attachment_of(context)->caps);
	return err;
}

/* verbs.h calls these through the context, and not by a symbol. */
void wrap_object_ops(struct ibv_context *context)
{
	struct verbs_context *extended = verbs_get_ctx(context);

#define WRAP(op, ours) (provider.op = extended->op, extended->op = (ours))
	WRAP(context.ops.alloc_mw, alloc_mw);
	WRAP(create_cq_ex, create_cq_ex);
	WRAP(create_srq_ex, create_srq_ex);
	WRAP(create_qp_ex, create_qp_ex);
	WRAP(query_device_ex, query_device_ex);
}
