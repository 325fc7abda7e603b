// SPDX-License-Identifier: GPL-2.0
/* What the CQEs of sends and of receives have in common. */
#include "strict/checker.h"

/* @coming CQEs, the last of them @subject's, may arrive before the program polls again. */
void dca_check_cq_room(struct dca_cq *cq, const struct dca_subject *subject, u32 coming)
{
	struct dca_note note = { "cq-overflow", "unpolled", .other = { DCA_OBJECT_CQ, cq->num } };
	const u32 depth = READ_ONCE(cq->strict->depth);
	u32 needed = dca_cq_pending(cq);

	/* Read again, and second: a request that completes meanwhile must not count twice. */
	if (coming > 1)
		coming = clamp_t(u32, atomic_read(&cq->strict->promised), 1, coming);
	needed -= min(needed, READ_ONCE(cq->pool->checker->in_open_polls));
	needed += coming;
	if (needed <= depth)
		return;

	note.subject = *subject;
	note.value = needed;
	note.limit = depth;
	dca_misuse(cq->pool->checker, &note);
}

/*
 * In a failed completion only wr_id, status, qp_num and vendor_err are defined. The
 * poisoned opcode is no valid one, and has IB_WC_RECV set only if that is wrong.
 */
static void poison(struct ib_wc *wc)
{
	wc->opcode = 0x5b | (~wc->opcode & IB_WC_RECV);
	wc->byte_len = 0xdbdbdbdb;
	wc->ex.invalidate_rkey = 0xdbdbdbdb;
	wc->src_qp = 0xdbdbdb;
	wc->wc_flags = IB_WC_GRH | IB_WC_WITH_IMM | IB_WC_WITH_INVALIDATE;
}

/* @subject is the request, if it is known and has not been judged before. */
void dca_judge_cqe(struct dca_checker *checker, const struct dca_subject *subject, struct ib_wc *wc)
{
	if (!wc->status)
		return;

	if (subject && subject->site && wc->status != IB_WC_WR_FLUSH_ERR)
		dca_note_add(checker->pool, DCA_NOTE_FAILED_REQUEST,
			     &(struct dca_note){ .subject = *subject });
	poison(wc);
}
