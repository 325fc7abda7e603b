/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs that drive the engine: create.c, modify.c and post.c. */
#ifndef DCA_QP_OPS_H
#define DCA_QP_OPS_H

#include "transport/qp.h"

extern const struct ib_device_ops dca_qp_ops, dca_qp_state_ops, dca_post_ops;

void dca_qp_get_cap(const struct dca_qp *qp, struct ib_qp_cap *cap);

#endif /* DCA_QP_OPS_H */
