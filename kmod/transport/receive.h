/* SPDX-License-Identifier: GPL-2.0 */
/* From a packet to its QP. Bottom halves are off, and RCU is held. */
#ifndef DCA_RECEIVE_H
#define DCA_RECEIVE_H

#include "transport/packet.h"

enum dca_drop dca_receive(struct dca_device *dev, const struct dca_packet *pkt);
enum dca_drop dca_drop(struct dca_device *dev, const struct dca_packet *pkt, enum dca_drop why);

#endif /* DCA_RECEIVE_H */
