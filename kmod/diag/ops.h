/* SPDX-License-Identifier: GPL-2.0 */
/* The device's ops that report: hw_stats.c, pma.c and restrack.c. */
#ifndef DCA_DIAG_OPS_H
#define DCA_DIAG_OPS_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops dca_counter_ops, dca_pma_ops, dca_restrack_ops;

#endif /* DCA_DIAG_OPS_H */
