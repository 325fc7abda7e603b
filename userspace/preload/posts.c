// SPDX-License-Identifier: GPL-2.0
/*
 * Posting and polling, in strict mode. A mutex keeps what the module is told in the order
 * of what the provider posts: the QP's own for sends, and one of a set for receives.
 */
#include <errno.h>

#include "preload.h"

/* A program that polls once, and takes the result for granted, must find nothing. */
#define EMPTY_POLLS_BEFORE_A_LOOK 2

#define RECEIVE_LOCKS 61

static pthread_mutex_t receive_locks[RECEIVE_LOCKS];
static struct ibv_context_ops provider;
static struct ibv_cq_ex provider_cq;
static atomic_bool has_read;

static THREAD_LOCAL bool has_held_work;
static THREAD_LOCAL bool has_polled;
static THREAD_LOCAL unsigned int empty_polls;

/* CQEs between ibv_start_poll() and ibv_end_poll(), which a CQ's index does not show yet. */
static atomic_uint in_open_polls;
static THREAD_LOCAL unsigned int in_own_polls;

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

void unlock_sends(void *qp)
{
	pthread_mutex_unlock(&((struct ibv_qp *)qp)->mutex);
}

/* Since this was last asked. */
bool thread_has_polled(void)
{
	const bool answer = has_polled;

	has_polled = false;
	return answer;
}

void note_opcode(enum ibv_wr_opcode opcode)
{
	if (!has_read && (opcode == IBV_WR_RDMA_READ || opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
			  opcode == IBV_WR_ATOMIC_FETCH_AND_ADD))
		has_read = true;
}

/* Until it has, no inline data can come from the buffer of a READ or an atomic. */
bool process_has_read(void)
{
	return has_read;
}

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
uint32_t announce_send(struct ibv_qp *qp)
{
	struct attachment *attachment = attachment_of(qp->context);
	const struct dca_abi_call call = {
		.site = call_site(attachment),
		.qpn = qp->qp_num,
		.value = in_open_polls,
	};

	has_held_work = true;
	empty_polls = 0;
	tell(attachment, DCA_ABI_SEND, &call);
	return call.site;
}

static void report_inline_data(struct ibv_qp *qp, const struct ibv_send_wr *wr, uint32_t site)
{
	struct dca_abi_call call = { .site = site, .qpn = qp->qp_num };
	int i;

	for (; wr; wr = wr->next) {
		call.wr_id = wr->wr_id;
		call.opcode = wr->opcode;
		note_opcode(wr->opcode);
		if (!(wr->send_flags & IBV_SEND_INLINE) || !process_has_read())
			continue;
		for (i = 0; i < wr->num_sge; i++) {
			call.sges = wr->sg_list[i].addr;
			call.value = wr->sg_list[i].length;
			tell(attachment_of(qp->context), DCA_ABI_INLINE, &call);
		}
	}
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
	if (err == ENOMEM)
		call.value = 0;
	tell(attachment_of(qp->context), err == ENOMEM ? DCA_ABI_SQ_FULL : DCA_ABI_SEND_REFUSED,
	     &call);
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	uint32_t site;
	int err;

	pthread_mutex_lock(&qp->mutex);
	site = announce_send(qp);
	report_inline_data(qp, wr, site);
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
		.value = in_open_polls,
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

	has_polled = true;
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

	has_polled = true;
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

void wrap_extended_cq(struct ibv_cq_ex *cq)
{
	WRAP(provider_cq, cq, start_poll);
	WRAP(provider_cq, cq, next_poll);
	WRAP(provider_cq, cq, end_poll);
}
