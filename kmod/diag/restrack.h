/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_RESTRACK_H
#define DCA_RESTRACK_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops dca_restrack_ops;

#endif /* DCA_RESTRACK_H */
