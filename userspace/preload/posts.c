// SPDX-License-Identifier: GPL-2.0
/*
 * Posting and polling, in strict mode. A mutex keeps what the module is told in the order
 * of what the provider posts: the QP's own for sends, and one of a set for receives.
 */
#include <errno.h>
#include <sys/param.h>

#include "preload.h"

/* A program that polls once, and takes the result for granted, must find nothing. */
#define EMPTY_POLLS_BEFORE_A_LOOK 2

#define RECEIVE_LOCKS 61

static pthread_mutex_t receive_locks[RECEIVE_LOCKS];
static struct ibv_context_ops provider;
static struct ibv_qp_ex provider_qp;
static struct ibv_cq_ex provider_cq;

static THREAD_LOCAL bool has_held_work;
static THREAD_LOCAL unsigned int empty_polls;

/* CQEs between ibv_start_poll() and ibv_end_poll(), which a CQ's index does not show yet. */
static atomic_uint in_open_polls;
static THREAD_LOCAL unsigned int in_own_polls;

/* The largest request since ibv_wr_start(). */
static THREAD_LOCAL struct dca_abi_call built;

static void reset_receive_locks(void)
{
	int i;

	for (i = 0; i < RECEIVE_LOCKS; i++)
		pthread_mutex_init(&receive_locks[i], NULL);
}

static void __attribute__((constructor)) prepare_receive_locks(void)
{
	reset_receive_locks();
	pthread_atfork(NULL, NULL, reset_receive_locks);
}

/* A doorbell is a cancellation point, at which the provider holds no lock, and we do. */
static void unlock_sends(void *qp)
{
	pthread_mutex_unlock(&((struct ibv_qp *)qp)->mutex);
}

#define THEN_UNLOCK(qp, statement) do {			\
	pthread_cleanup_push(unlock_sends, qp);		\
	statement;					\
	pthread_cleanup_pop(true);			\
} while (0)

/* Has the module run some of what this thread has posted, or @all. */
void look_for_results(bool all)
{
	struct attachment *each = NULL;

	if (!has_held_work)
		return;

	has_held_work = false;
	while ((each = next_attachment(each)))
		has_held_work |= tell(each, DCA_ABI_LOOK,
				      &(struct dca_abi_call){ .value = all }) > 0;
}

/* A poll found nothing. Returns whether another is worth making. */
static bool look_after_empty_poll(void)
{
	if (!has_held_work || ++empty_polls < EMPTY_POLLS_BEFORE_A_LOOK)
		return false;

	look_for_results(false);
	return true;
}

/* Returns the call site. */
static uint32_t announce_send(struct ibv_qp *qp)
{
	struct attachment *attachment = attachment_of(qp->context);
	const struct dca_abi_call call = {
		.site = call_site(attachment),
		.qpn = qp->qp_num,
		.value = in_open_polls,
	};

	tell(attachment, DCA_ABI_SEND, &call);
	has_held_work = true;
	empty_polls = 0;
	return call.site;
}

static void report_refusal(struct ibv_qp *qp, const struct ibv_send_wr *wr, uint32_t site, int err)
{
	struct dca_abi_call call = {
		.wr_id = wr->wr_id,
		.site = site,
		.qpn = qp->qp_num,
		.opcode = wr->opcode,
		.num_sge = wr->num_sge,
	};
	int i;

	for (i = 0; wr->send_flags & IBV_SEND_INLINE && wr->sg_list && i < wr->num_sge; i++)
		call.value += wr->sg_list[i].length;
	tell(attachment_of(qp->context), err == ENOMEM ? DCA_ABI_SQ_FULL : DCA_ABI_SEND_REFUSED,
	     &call);
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	uint32_t site;
	int err;

	pthread_mutex_lock(&qp->mutex);
	site = announce_send(qp);
	THEN_UNLOCK(qp, err = provider.post_send(qp, wr, bad_wr));
	if (err && wr && bad_wr && *bad_wr)
		report_refusal(qp, *bad_wr, site, abs(err));
	return err;
}

static int bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	int err;

	pthread_mutex_lock(&qp->mutex);
	announce_send(qp);
	THEN_UNLOCK(qp, err = provider.bind_mw(qp, mw, bind));
	return err;
}

static void wr_start(struct ibv_qp_ex *qp)
{
	pthread_mutex_lock(&qp->qp_base.mutex);
	built = (struct dca_abi_call){ .qpn = qp->qp_base.qp_num, .opcode = UINT32_MAX };
	provider_qp.wr_start(qp);
}

static void wr_set_sge_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *list)
{
	built.num_sge = MAX(built.num_sge, count);
	provider_qp.wr_set_sge_list(qp, count, list);
}

static void wr_set_inline_data(struct ibv_qp_ex *qp, void *data, size_t length)
{
	built.value = MAX(built.value, length);
	provider_qp.wr_set_inline_data(qp, data, length);
}

static void wr_set_inline_data_list(struct ibv_qp_ex *qp, size_t count,
				    const struct ibv_data_buf *list)
{
	size_t i, length = 0;

	for (i = 0; i < count; i++)
		length += list[i].length;
	built.value = MAX(built.value, length);
	provider_qp.wr_set_inline_data_list(qp, count, list);
}

static int wr_complete(struct ibv_qp_ex *qp)
{
	const struct attachment *attachment = attachment_of(qp->qp_base.context);
	int err;

	built.wr_id = qp->wr_id;
	built.site = announce_send(&qp->qp_base);
	THEN_UNLOCK(&qp->qp_base, err = provider_qp.wr_complete(qp));
	if (err == ENOSPC && !tell(attachment, DCA_ABI_SEND_REFUSED, &built))
		tell(attachment, DCA_ABI_SQ_FULL, &built);
	return err;
}

static void wr_abort(struct ibv_qp_ex *qp)
{
	provider_qp.wr_abort(qp);
	pthread_mutex_unlock(&qp->qp_base.mutex);
}

/* One at a time, since a message may take a receive the moment that it is posted. */
static int post_receives(struct ibv_qp *qp, struct ibv_srq *srq, struct ibv_recv_wr *wr,
			 struct ibv_recv_wr **bad_wr)
{
	struct attachment *attachment = attachment_of(qp ? qp->context : srq->context);
	pthread_mutex_t *mutex = &receive_locks[(qp ? qp->handle : srq->handle) % RECEIVE_LOCKS];
	struct dca_abi_call call = {
		.site = call_site(attachment),
		.qpn = qp ? qp->qp_num : 0,
		.srq = (uintptr_t)srq,
	};
	struct ibv_recv_wr one, *bad;
	int err = 0, answer;

	pthread_mutex_lock(mutex);
	for (; wr && !err; wr = wr->next) {
		one = *wr;
		one.next = NULL;
		call.wr_id = wr->wr_id;
		call.sges = (uintptr_t)wr->sg_list;
		call.num_sge = wr->num_sge;

		answer = tell(attachment, DCA_ABI_RECV, &call);
		if (answer > 0)
			err = ENOMEM;
		else if (qp)
			err = provider.post_recv(qp, &one, &bad);
		else
			err = provider.post_srq_recv(srq, &one, &bad);
		if (err && !answer)
			tell(attachment, DCA_ABI_RECV_REFUSED, &call);
		if (err && bad_wr)
			*bad_wr = wr;
	}
	pthread_mutex_unlock(mutex);
	return err;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	return post_receives(qp, NULL, wr, bad_wr);
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	return post_receives(NULL, srq, wr, bad_wr);
}

static int poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *wc)
{
	const int polled = provider.poll_cq(cq, count, wc);

	return !polled && look_after_empty_poll() ? provider.poll_cq(cq, count, wc) : polled;
}

static int count_taken(int err)
{
	in_own_polls += !err;
	in_open_polls += !err;
	return err;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr)
{
	int err = provider_cq.start_poll(cq, attr);

	if (err == ENOENT && look_after_empty_poll())
		err = provider_cq.start_poll(cq, attr);
	return count_taken(err);
}

static int next_poll(struct ibv_cq_ex *cq)
{
	return count_taken(provider_cq.next_poll(cq));
}

static void end_poll(struct ibv_cq_ex *cq)
{
	provider_cq.end_poll(cq);
	in_open_polls -= in_own_polls;
	in_own_polls = 0;
}

#define WRAP(saved, ops, op) ((saved).op = (ops)->op, (ops)->op = (op))

void wrap_post_ops(struct ibv_context *context)
{
	WRAP(provider, &context->ops, post_send);
	WRAP(provider, &context->ops, post_recv);
	WRAP(provider, &context->ops, post_srq_recv);
	WRAP(provider, &context->ops, bind_mw);
	WRAP(provider, &context->ops, poll_cq);
}

void wrap_extended_qp(struct ibv_qp_ex *qp)
{
	WRAP(provider_qp, qp, wr_start);
	WRAP(provider_qp, qp, wr_set_sge_list);
	WRAP(provider_qp, qp, wr_set_inline_data);
	WRAP(provider_qp, qp, wr_set_inline_data_list);
	WRAP(provider_qp, qp, wr_complete);
	WRAP(provider_qp, qp, wr_abort);
}

void wrap_extended_cq(struct ibv_cq_ex *cq)
{
	WRAP(provider_cq, cq, start_poll);
	WRAP(provider_cq, cq, next_poll);
	WRAP(provider_cq, cq, end_poll);
}
