// SPDX-License-Identifier: GPL-2.0
#include "diag/qp_report.h"

#define NAME(name, value) #name,
const char *const dca_qp_counter_names[DCA_NR_QP_COUNTERS] = { DCA_QP_COUNTERS(NAME) };

#define VALUE(name, value) (value),
void dca_qp_counters(const struct dca_qp *qp, u64 values[DCA_NR_QP_COUNTERS])
{
	const struct dca_requester *req = &qp->req;
	const struct dca_responder *resp = &qp->resp;
	const u64 now[] = { DCA_QP_COUNTERS(VALUE) };

	memcpy(values, now, sizeof(now));
}

/* hns's word for how a QP stands with its pool. The result may be in @buf. */
const char *dca_qp_attachment(const struct dca_qp *qp, char buf[DCA_ATTACHMENT_LEN])
{
	unsigned int held = dca_ring_held(qp->sq) + dca_ring_held(qp->rq);
	unsigned int stable = READ_ONCE(qp->sq->stable) + (qp->rq ? READ_ONCE(qp->rq->stable) : 0);

	if (!held)
		return "detached";
	if (stable >= held)
		return "stable";

	snprintf(buf, DCA_ATTACHMENT_LEN, "attached-%u", max(atomic_read(&qp->attachments), 1));
	return buf;
}
