/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_TRANSPORT_UDP_RX_H
#define DCA_TRANSPORT_UDP_RX_H

struct dca_device;

int dca_udp_rx_init(void);
void dca_udp_rx_exit(void);

void dca_udp_rx_start(struct dca_device *dev);
void dca_udp_rx_stop(struct dca_device *dev);

#endif /* DCA_TRANSPORT_UDP_RX_H */
