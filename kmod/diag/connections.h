/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How each connection fared, read from the connection manager's messages as they
 * pass through QP 1. The CM itself keeps no record, and to a QP a refusal, a
 * rejection and a disconnect are all just a move to ERR.
 */
#ifndef DCA_DIAG_CONNECTIONS_H
#define DCA_DIAG_CONNECTIONS_H

#include "core/device.h"
#include "transport/buffer.h"

void dca_connections_take_mad(struct dca_device *dev, const struct dca_buffer *mad,
			      const struct in6_addr *local, const struct in6_addr *remote,
			      bool sent);
void dca_connections_forget_all(void);

extern const struct file_operations dca_connections_fops;

#endif /* DCA_DIAG_CONNECTIONS_H */
