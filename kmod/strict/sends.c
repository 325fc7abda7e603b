// SPDX-License-Identifier: GPL-2.0
/* A strict QP's send requests, from their doorbell until their CQEs have been polled. */
#include "diag/dump_contexts.h"
#include "strict/tracked.h"
#include "transport/engine.h"

/* How far back a WRITE or an atomic looks for a READ whose source it changes. */
#define LOOK_BACK 128

struct dca_subject dca_send_subject(const struct dca_qp *qp, u32 opcode, u64 wr_id)
{
	return (struct dca_subject){ DCA_OBJECT_QP, qp->ibqp.qp_num, dca_opcode_name(opcode), wr_id,
				     dca_call_site(&qp->strict->announced) };
}

static struct dca_cq *send_cq(const struct dca_strict_qp *strict)
{
	return to_dca_cq(strict->qp->ibqp.send_cq);
}

static void drop(struct dca_strict_qp *strict, struct dca_tracked *request)
{
	if (request->promised)
		atomic_dec(&send_cq(strict)->strict->promised);
	if (strict->starting == request)
		strict->starting = NULL;
	list_del(&request->link);
	dca_tracked_destroy(strict->checker, request);
}

/* Returns whether that is a misuse. */
bool dca_sends_check_shape(struct dca_strict_qp *strict, const struct dca_subject *subject,
			   u32 num_sge, u32 inline_bytes)
{
	struct dca_checker *checker = strict->checker;
	const struct ib_qp_cap *cap = &strict->cap;

	return dca_check_limit(checker, subject, "max_send_sge", num_sge, cap->max_send_sge) ||
	       dca_check_limit(checker, subject, "max_inline_data", inline_bytes,
			       cap->max_inline_data);
}

/* Hardware frees a slot when its CQE, or a later one of the same SQ, is polled. */
static void reap(struct dca_strict_qp *strict)
{
	const u64 polled = dca_cq_polled(send_cq(strict)) + strict->in_open_polls;
	struct dca_tracked *request, *next;

	list_for_each_entry_safe(request, next, &strict->unpolled, link) {
		if (request->cqe > polled)
			break;
		strict->reaped = max(strict->reaped, request->serial + 1);
		drop(strict, request);
	}
}

/* @subject is about to be posted, after @unposted others, and the SQ has no room for it. */
void dca_sends_note_overflow(struct dca_strict_qp *strict, const struct dca_subject *subject,
			     u32 unposted)
{
	struct dca_cq *cq = send_cq(strict);
	const bool signalled = !list_empty(&strict->unpolled) || atomic_read(&cq->strict->promised);
	struct dca_note note = { "sq-overflow", signalled ? "unpolled" : "unsignalled", *subject };

	lockdep_assert_held(&strict->qp->req.lock);

	reap(strict);
	if (unposted >= strict->cap.max_send_wr)
		note.detail = "batch";
	note.value = strict->posted - strict->reaped + unposted + 1;
	note.limit = strict->cap.max_send_wr;
	dca_misuse(strict->checker, &note);
}

/* A CQE that was not tracked frees slots unseen. */
static void check_sq_room(struct dca_strict_qp *strict, const struct dca_subject *subject)
{
	reap(strict);
	if (strict->posted - strict->reaped >= strict->cap.max_send_wr &&
	    !READ_ONCE(strict->checker->pool->tally.lost_track))
		dca_sends_note_overflow(strict, subject, 0);
}

/* Hardware keeps to max_rd_atomic by itself, but cannot know that the peer takes fewer. */
static void check_read_depth(struct dca_strict_qp *strict, const struct dca_subject *subject)
{
	struct dca_qp *qp = strict->qp, *peer;
	struct dca_device *where;

	peer = dca_qp_get_peer(qp, &where);
	if (!peer)
		return;

	if (dca_qp_state(peer) >= IB_QPS_RTR)
		dca_check_limit(strict->checker, subject, "max_dest_rd_atomic",
				min_t(u32, strict->reads, qp->attr.max_rd_atomic),
				READ_ONCE(peer->attr.max_dest_rd_atomic));
	dca_qp_put(peer);
}

static void note_missing_fence(struct dca_strict_qp *strict, const struct dca_tracked *request,
			       struct dca_tracked *earlier, const char *detail)
{
	dca_misuse(strict->checker, &(struct dca_note){ "missing-fence", detail, request->subject,
							earlier->subject });
	if (earlier->qp != strict->qp)
		return;

	earlier->passed = true;
	strict->together = request->serial + 1;
}

static void check_source(struct dca_strict_qp *strict, const struct dca_tracked *request)
{
	struct dca_checker *checker = strict->checker;
	struct dca_tracked *writer;

	spin_lock(&checker->lock);
	writer = dca_tracked_find_writer(checker, request, strict->fenced);
	if (writer)
		note_missing_fence(strict, request, writer,
				   writer->qp == strict->qp ? "reads" : "other_qp");
	spin_unlock(&checker->lock);
}

/* Inline data is read by the post itself, so no fence can make it wait. */
void dca_sends_check_inline(struct dca_strict_qp *strict, const struct dca_subject *subject,
			    unsigned long start, u32 length)
{
	struct dca_checker *checker = strict->checker;
	const struct dca_tracked *writer;

	spin_lock(&checker->lock);
	writer = length ? dca_tracked_writer_at(checker, start, start + length - 1) : NULL;
	if (writer)
		dca_misuse(checker, &(struct dca_note){ "missing-fence", "inline", *subject,
							writer->subject });
	spin_unlock(&checker->lock);
}

/* The responder may carry out a WRITE or an atomic before it has answered an earlier READ. */
static void check_target(struct dca_strict_qp *strict, const struct dca_tracked *request,
			 const struct rxe_sge *target)
{
	struct dca_tracked *read;

	list_for_each_entry_reverse(read, &strict->unstarted, link) {
		if (read->serial < strict->fenced || request->serial - read->serial > LOOK_BACK)
			return;
		if (read->subject.operation == dca_opcode_name(IB_WR_RDMA_READ) &&
		    read->target.length && read->target.lkey == target->lkey &&
		    read->target.addr < target->addr + target->length &&
		    target->addr < read->target.addr + read->target.length)
			return note_missing_fence(strict, request, read, "overwrites");
	}
}

static bool is_sink(const struct dca_send_wqe *wqe)
{
	return wqe->op->response && wqe->sgl.count;
}

static void track(struct dca_strict_qp *strict, const struct dca_send_wqe *wqe,
		  const struct dca_subject *subject)
{
	struct dca_qp *qp = strict->qp;
	struct dca_tracked *request;
	u32 i, left = wqe->length;

	request = dca_tracked_create(strict->checker, subject, &wqe->sgl,
				     is_sink(wqe) ? DCA_ROLE_SINK : DCA_ROLE_SOURCE);
	if (!request)
		return;

	request->qp = qp;
	request->serial = strict->posted;
	request->target.length = wqe->length;
	dca_send_wqe_target(wqe, &request->target.addr, &request->target.lkey);
	/* An atomic writes 8 bytes, however long its list is. */
	for (i = 0; i < request->count; i++) {
		request->spans[i].sge.length = min(request->spans[i].sge.length, left);
		left -= request->spans[i].sge.length;
	}
	dca_tracked_watch(strict->checker, request);

	if (is_sink(wqe)) {
		strict->reads++;
		check_read_depth(strict, subject);
	} else {
		check_source(strict, request);
	}
	if (strict->reads && request->target.lkey && wqe->length &&
	    wqe->op->kind != DCA_KIND_READ && wqe->op->kind != DCA_KIND_FLUSH)
		check_target(strict, request, &request->target);

	request->promised = qp->signal_all || wqe->wr.send_flags & IB_SEND_SIGNALED;
	if (request->promised)
		dca_check_cq_room(send_cq(strict), subject,
				  atomic_inc_return(&send_cq(strict)->strict->promised));
	list_add_tail(&request->link, &strict->unstarted);
}

static void check_new(struct dca_strict_qp *strict, const struct dca_send_wqe *wqe,
		      const struct dca_failure *failure)
{
	const struct dca_subject subject = dca_send_subject(strict->qp, wqe->wr.opcode,
							    wqe->wr.wr_id);
	const bool has_inline = wqe->is_inline && wqe->op->kind != DCA_KIND_ATOMIC_WRITE;

	if (failure->cause == DCA_CAUSE_NO_READ_DEPTH)
		dca_check_limit(strict->checker, &subject, "max_rd_atomic", 1, 0);
	if (wqe->wr.send_flags & IB_SEND_FENCE)
		strict->fenced = strict->posted;
	dca_sends_check_shape(strict, &subject, wqe->sgl.count, has_inline ? wqe->length : 0);
	check_sq_room(strict, &subject);
	track(strict, wqe, &subject);
}

/* Takes the first request in the ring that no doorbell has seen. Returns whether more follow. */
static bool take_new(struct dca_strict_qp *strict)
{
	struct dca_failure failure = {};
	struct dca_qp *qp = strict->qp;
	struct dca_ring_slot slot;
	struct dca_send_wqe *wqe;

	if (dca_qp_state(qp) != IB_QPS_RTS && dca_qp_state(qp) != IB_QPS_SQD)
		return false;

	wqe = dca_send_wqe_read(qp, strict->posted - strict->finished, &slot, &failure);
	if (!wqe)
		return false;

	if (IS_ERR(wqe)) {
		WRITE_ONCE(qp->pool->tally.lost_track, true);
	} else {
		check_new(strict, wqe, &failure);
		dca_qp_free(qp, wqe);
	}
	strict->posted++;
	WRITE_ONCE(strict->poster, current->pid);
	return slot.left > 1;
}

void dca_strict_doorbell(struct dca_qp *qp)
{
	u32 budget = dca_ring_depth(qp->sq);
	bool more;

	do {
		cond_resched();
		rcu_read_lock();
		spin_lock_bh(&qp->req.lock);
		more = take_new(qp->strict) && --budget;
		if (!more)
			dca_pacing_hold(qp->strict);
		spin_unlock_bh(&qp->req.lock);
		rcu_read_unlock();
	} while (more);
}

void dca_strict_early_doorbell(struct dca_qp *qp)
{
	struct rxe_send_wr wr;

	if (dca_ring_peek(qp->sq, 0, &wr, sizeof(wr)).left)
		dca_misuse(qp->strict->checker,
			   &(struct dca_note){ "not-ready", "send",
					       dca_send_subject(qp, wr.opcode, wr.wr_id),
					       .value = dca_qp_state(qp) });
}

void dca_strict_transmit(struct dca_qp *qp, const struct dca_send_wqe *wqe)
{
	struct dca_strict_qp *strict = qp->strict;
	struct dca_tracked *request;

	lockdep_assert_held(&qp->req.lock);

	strict->starting = NULL;
	if (wqe->started) {
		/* After an RNR NAK the peer has none of the message, which is read anew. */
		request = list_first_entry_or_null(&strict->started, struct dca_tracked, link);
		if (request && qp->req.rnr_retries && qp->req.next_psn == qp->req.una)
			dca_tracked_verify(strict->checker, request, U64_MAX);
		return;
	}

	request = list_first_entry_or_null(&strict->unstarted, struct dca_tracked, link);
	if (!request || request->serial >= strict->finished + qp->req.taken)
		return;

	list_move_tail(&request->link, &strict->started);
	strict->starting = request;
	dca_tracked_verify(strict->checker, request, U64_MAX);
}

bool dca_strict_passes_read(struct dca_qp *qp)
{
	const struct dca_tracked *read = qp->strict->starting;

	return read && read->passed;
}

/* The oldest request in the ring, if it is tracked. */
static struct dca_tracked *oldest(struct dca_strict_qp *strict)
{
	struct dca_tracked *request;

	request = list_first_entry_or_null(&strict->started, struct dca_tracked, link) ?:
		  list_first_entry_or_null(&strict->unstarted, struct dca_tracked, link);
	return request && request->serial == strict->finished ? request : NULL;
}

/* This comes before the CQE, since a program that sees it may at once reuse the memory. */
void dca_strict_send_cqe(struct dca_qp *qp, struct ib_wc *wc)
{
	struct dca_strict_qp *strict = qp->strict;
	struct dca_tracked *request = oldest(strict);
	struct dca_cq *cq = send_cq(strict);

	lockdep_assert_held(&qp->req.lock);

	dca_judge_cqe(strict->checker, request && !request->cqe ? &request->subject : NULL, wc);
	if (!request)
		return;

	dca_tracked_unwatch(strict->checker, request);
	request->cqe = READ_ONCE(cq->completions) + 1;
	if (request->promised)
		atomic_dec(&cq->strict->promised);
	request->promised = false;
}

void dca_strict_consumed(struct dca_qp *qp)
{
	struct dca_strict_qp *strict = qp->strict;
	struct dca_tracked *request = oldest(strict);

	lockdep_assert_held(&qp->req.lock);

	if (request) {
		strict->reads -= request->role == DCA_ROLE_SINK;
		if (request->cqe)
			list_move_tail(&request->link, &strict->unpolled);
		else
			drop(strict, request);
	}

	/* A flush takes requests that are held, or that no doorbell has seen. */
	strict->finished++;
	if (strict->posted < strict->finished) {
		strict->posted = strict->finished;
		strict->reaped = strict->finished;
	}
	if (strict->released < strict->finished) {
		strict->released = strict->finished;
		dca_pacing_settle(strict);
	}
}

void dca_sends_clear(struct dca_strict_qp *strict)
{
	struct dca_tracked *request, *next;

	lockdep_assert_held(&strict->qp->req.lock);

	list_splice_init(&strict->started, &strict->unstarted);
	list_splice_init(&strict->unpolled, &strict->unstarted);
	list_for_each_entry_safe(request, next, &strict->unstarted, link)
		drop(strict, request);
	memset(&strict->connection, 0, sizeof(strict->connection));
	dca_pacing_settle(strict);
}
