/* SPDX-License-Identifier: GPL-2.0 */
/* Delivering a packet to its QP. Bottom halves are off, and RCU is held. */
#ifndef DCA_TRANSPORT_RX_H
#define DCA_TRANSPORT_RX_H

#include "transport/packet.h"

enum dca_drop dca_rx_packet(struct dca_device *dev, const struct dca_packet *pkt);
enum dca_drop dca_drop(struct dca_device *dev, const struct dca_packet *pkt, enum dca_drop why);

#endif /* DCA_TRANSPORT_RX_H */
