/* SPDX-License-Identifier: GPL-2.0 */
/* The way out through the IP stack. There is no socket: packets are built whole. */
#ifndef DCA_DATAGRAM_H
#define DCA_DATAGRAM_H

#include "transport/packet.h"
#include "verbs/ah.h"

struct dst_entry;

size_t dca_ip_header_write(void *buf, const struct dca_av *av, size_t udp_payload);
struct dst_entry *dca_route(struct net *net, const struct dca_av *av, u16 sport);
enum dca_drop dca_datagram_send(struct net *net, struct dst_entry *dst, const struct dca_av *av,
				u16 sport, const struct dca_packet *pkt);

#endif /* DCA_DATAGRAM_H */
