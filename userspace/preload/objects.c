// SPDX-License-Identifier: GPL-2.0
/*
 * The verbs that make and change objects. Each is announced with its call site. In strict
 * mode, or like another NIC, what a program is told it got is cut down to what it asked for,
 * which is all that every device gives.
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
	struct dca_abi_call call = { .channel = -1 };

	if (!attachment)
		return NULL;

	in_verb = true;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	/* This takes the loader's lock, under which another thread's constructor may call a verb. */
	call.site = call_site(attachment);
	if (channel)
		call.channel = channel->fd;
	pthread_mutex_lock(&verb_lock);
	tell(attachment, DCA_ABI_BEGIN, &call);
	return attachment;
}

static void end(struct attachment *attachment, const struct ibv_srq *new_srq)
{
	tell(attachment, DCA_ABI_END, &(struct dca_abi_call){ .srq = (uintptr_t)new_srq });
	pthread_mutex_unlock(&verb_lock);
	pthread_setcancelstate(cancel_state, NULL);
	in_verb = false;
}

static void report(const struct attachment *attachment, enum dca_abi_verb verb,
		   struct dca_abi_refusal refusal)
{
	refusal.verb = verb;
	tell(attachment, DCA_ABI_REFUSED, &refusal);
}

/* A verb returns an error or a pointer. */
#define ERROR_OF(got) _Generic(got, int : abs((int)(intptr_t)(got)), default : (got) ? 0 : errno)

/* @why is evaluated only if the verb failed, and may use "error". */
#define ANNOUNCED(verb, context, channel, call, why) ({					\
	struct attachment *announced = begin(context, channel);				\
	__auto_type result = (call);							\
	const int saved = errno;							\
	const int error = ERROR_OF(result);						\
											\
	if (announced && error)								\
		report(announced, DCA_VERB_##verb, why);				\
	if (announced)									\
		end(announced, _Generic(result, struct ibv_srq * : result, default : NULL)); \
	errno = saved;									\
	result;										\
})

#define PLAINLY(verb, context, call) ANNOUNCED(verb, context, NULL, call, explain_error(error))

static bool is_exact(const struct ibv_context *context)
{
	const struct attachment *attachment = attachment_of(context);

	return attachment && attachment->exact;
}

EXPORT struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	return PLAINLY(alloc_pd, context, REAL(ibv_alloc_pd)(context));
}

EXPORT struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	return ANNOUNCED(create_ah, pd->context, NULL, REAL(ibv_create_ah)(pd, attr),
			 explain_ah(pd->context, attr, error));
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	return PLAINLY(alloc_mw, pd->context, provider.context.ops.alloc_mw(pd, type));
}

EXPORT struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				       unsigned int access)
{
	return ANNOUNCED(reg_mr, pd->context, NULL,
			 REAL(ibv_reg_mr_iova2)(pd, addr, length, iova, access),
			 explain_mr(addr, iova, access, error));
}

EXPORT struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				      int access)
{
	return ANNOUNCED(reg_mr, pd->context, NULL,
			 REAL(ibv_reg_mr_iova)(pd, addr, length, iova, access),
			 explain_mr(addr, iova, access, error));
}

EXPORT struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return ANNOUNCED(reg_mr, pd->context, NULL, REAL(ibv_reg_mr)(pd, addr, length, access),
			 explain_mr(addr, (uintptr_t)addr, access, error));
}

EXPORT int ibv_dereg_mr(struct ibv_mr *mr)
{
	return PLAINLY(dereg_mr, mr->context, REAL(ibv_dereg_mr)(mr));
}

EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
				    struct ibv_comp_channel *channel, int comp_vector)
{
	struct ibv_cq *cq = ANNOUNCED(create_cq, context, channel,
				      REAL(ibv_create_cq)(context, cqe, cq_context, channel,
							  comp_vector),
				      explain_cq(context, comp_vector, error));

	if (cq && is_exact(context))
		cq->cqe = cqe;
	return cq;
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *cq = ANNOUNCED(create_cq, context, attr->channel,
					 provider.create_cq_ex(context, attr),
					 explain_cq(context, attr->comp_vector, error));

	if (!cq)
		return NULL;

	if (is_exact(context))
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
	err = PLAINLY(resize_cq, cq->context, REAL(ibv_resize_cq)(cq, cqe));
	if (!err && is_exact(cq->context))
		cq->cqe = cqe;
	return err;
}

EXPORT struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
	const uint32_t asked = srq_init_attr->attr.max_wr;
	struct ibv_srq *srq = PLAINLY(create_srq, pd->context,
				      REAL(ibv_create_srq)(pd, srq_init_attr));

	if (is_exact(pd->context))
		srq_init_attr->attr.max_wr = asked;
	return srq;
}

static struct ibv_srq *create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	const uint32_t asked = attr->attr.max_wr;
	struct ibv_srq *srq = PLAINLY(create_srq, context, provider.create_srq_ex(context, attr));

	if (is_exact(context))
		attr->attr.max_wr = asked;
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
	const struct ibv_qp_init_attr_ex asked = {
		.cap = qp_init_attr->cap,
		.qp_type = qp_init_attr->qp_type,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
	};
	struct ibv_qp *qp = ANNOUNCED(create_qp, pd->context, NULL,
				      REAL(ibv_create_qp)(pd, qp_init_attr),
				      explain_qp(&asked, error));

	if (qp && is_exact(pd->context))
		cut_down(&qp_init_attr->cap, &asked.cap);
	return qp;
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	const struct ibv_qp_cap asked = attr->cap;
	struct ibv_qp *qp = ANNOUNCED(create_qp, context, NULL, provider.create_qp_ex(context, attr),
				      explain_qp(attr, error));

	if (!qp)
		return NULL;

	if (is_exact(context))
		cut_down(&attr->cap, &asked);
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS && attachment_of(context)->strict)
		wrap_extended_qp((struct ibv_qp_ex *)qp);
	return qp;
}

EXPORT int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	return ANNOUNCED(modify_qp, qp->context, NULL, REAL(ibv_modify_qp)(qp, attr, attr_mask),
			 explain_move(qp, attr, attr_mask, error));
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

	if (!err && attachment && attachment->exact)
		apply_caps(device_attr, &attachment->caps);
	return err;
}

static int query_device_ex(struct ibv_context *context,
			   const struct ibv_query_device_ex_input *input,
			   struct ibv_device_attr_ex *attr, size_t size)
{
	const int err = provider.query_device_ex(context, input, attr, size);
	const struct dca_caps *caps;

	if (err || !is_exact(context))
		return err;

	caps = &attachment_of(context)->caps;
	apply_caps(&attr->orig_attr, caps);
	if (!caps->on_demand_paging && size >= offsetof(typeof(*attr), completion_timestamp_mask))
		attr->odp_caps = (struct ibv_odp_caps){};
	return 0;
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
