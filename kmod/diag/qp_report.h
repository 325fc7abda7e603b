/* SPDX-License-Identifier: GPL-2.0 */
/* What several views say of a QP, worked out once. Taken with no lock, to disturb no traffic. */
#ifndef DCA_DIAG_QP_REPORT_H
#define DCA_DIAG_QP_REPORT_H

#include "transport/qp.h"

#define DCA_QP_COUNTERS(X)                                                       \
	X(tx_pkts, READ_ONCE(req->traffic.tx_pkts) + READ_ONCE(resp->traffic.tx_pkts))    \
	X(tx_bytes, READ_ONCE(req->traffic.tx_bytes) + READ_ONCE(resp->traffic.tx_bytes)) \
	X(rx_pkts, READ_ONCE(req->traffic.rx_pkts) + READ_ONCE(resp->traffic.rx_pkts))    \
	X(rx_bytes, READ_ONCE(req->traffic.rx_bytes) + READ_ONCE(resp->traffic.rx_bytes)) \
	X(send_wrs, READ_ONCE(req->total))                                       \
	X(recv_wrs, READ_ONCE(resp->total))                                      \
	X(retransmits, READ_ONCE(req->retransmits))                              \
	X(timeouts, READ_ONCE(req->timeouts))                                    \
	X(rnr_naks, READ_ONCE(req->rnr_naks))                                    \
	X(errors, atomic_read(&qp->errors))

#define DCA_QP_COUNTER_ENUM(name, value) DCA_QP_CNT_##name,
enum { DCA_QP_COUNTERS(DCA_QP_COUNTER_ENUM) DCA_NR_QP_COUNTERS };

extern const char *const dca_qp_counter_names[DCA_NR_QP_COUNTERS];

void dca_qp_counters(const struct dca_qp *qp, u64 values[DCA_NR_QP_COUNTERS]);

#define DCA_ATTACHMENT_LEN sizeof("attached-4294967295")
const char *dca_qp_attachment(const struct dca_qp *qp, char buf[DCA_ATTACHMENT_LEN]);

#endif /* DCA_DIAG_QP_REPORT_H */
