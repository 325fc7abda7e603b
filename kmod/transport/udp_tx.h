/* SPDX-License-Identifier: GPL-2.0 */
/* Sending RoCEv2 packets through the IP stack. We build every header ourselves. */
#ifndef DCA_TRANSPORT_UDP_TX_H
#define DCA_TRANSPORT_UDP_TX_H

#include "transport/packet.h"
#include "verbs/ah.h"

struct dst_entry;
struct sock;
struct udphdr;

size_t dca_ip_header_write(void *buf, const struct dca_av *av, size_t udp_payload);
size_t dca_datagram_len(const struct dca_av *av, const struct dca_header *hdr);
struct udphdr *dca_datagram_write(void *buf, const struct dca_av *av, u16 sport,
				  const struct dca_packet *pkt);
struct dst_entry *dca_route(struct net *net, int oif, const struct dca_av *av, u16 sport);
enum dca_drop dca_udp_send(struct net *net, struct dst_entry *dst, const struct dca_av *av,
			   u16 sport, const struct dca_packet *pkt, struct sock *owner);

#endif /* DCA_TRANSPORT_UDP_TX_H */
