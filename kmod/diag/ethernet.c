// SPDX-License-Identifier: GPL-2.0
/*
 * The device works above Ethernet, so the header of a frame that leaves is worked out here.
 * An address that is not known, as on a tunnel or before ARP has answered, stays zero.
 */
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <net/ip6_checksum.h>
#include <net/neighbour.h>

#include "diag/ethernet.h"
#include "transport/qp.h"
#include "transport/tx.h"
#include "transport/udp_tx.h"

static void put_own_address(u8 *to, const struct dca_gid *gid)
{
	if (gid && gid->netdev->addr_len == ETH_ALEN)
		memcpy(to, gid->netdev->dev_addr, ETH_ALEN);
}

static void put_next_hop(u8 *to, const struct dst_entry *dst, const struct in6_addr *dgid)
{
	const void *daddr = ipv6_addr_v4mapped(dgid) ? &dgid->s6_addr32[3] : (const void *)dgid;
	struct neighbour *neighbour = dst_neigh_lookup(dst, daddr);

	if (!neighbour)
		return;
	if (neighbour->dev->addr_len == ETH_ALEN)
		neigh_ha_snapshot((char *)to, neighbour, neighbour->dev);
	neigh_release(neighbour);
}

/* The header of the frames of @burst. */
void dca_ethernet_address(struct ethhdr *header, const struct dca_burst *burst)
{
	const struct dca_device *dev = dca_qp_dev(burst->qp);
	const struct dca_av *av = burst->av;

	*header = (struct ethhdr){
		.h_proto = htons(ipv6_addr_v4mapped(&av->dgid) ? ETH_P_IP : ETH_P_IPV6),
	};
	put_own_address(header->h_source, dca_gid_find(dev, &av->sgid, av->netdev));
	if (burst->local)
		put_own_address(header->h_dest, dca_av_local_dest(dev, av));
	else if (burst->dst)
		put_next_hop(header->h_dest, burst->dst, &av->dgid);
}

/* Fills in what follows the header, for one packet that is no train. */
void dca_ethernet_encode(struct dca_ethernet *ethernet, const struct dca_burst *burst,
			 const struct dca_packet *pkt)
{
	const struct dca_av *av = burst->av;
	const u16 sport = rdma_get_udp_sport(av->flow_label, burst->qp->ibqp.qp_num, pkt->hdr.qpn);
	struct udphdr *udp = dca_datagram_write(ethernet->ip, av, sport, pkt);
	const int len = ntohs(udp->len);

	if (!ipv6_addr_v4mapped(&av->dgid))
		udp->check = udp_v6_check(len, &av->sgid, &av->dgid, csum_partial(udp, len, 0)) ?:
			     CSUM_MANGLED_0;
}

static bool came_by_ethernet(const struct sk_buff *skb)
{
	return skb->dev->type == ARPHRD_ETHER && skb_mac_header_was_set(skb) &&
	       skb_mac_header(skb) + ETH_HLEN <= skb_network_header(skb);
}

/* Takes the first @len bytes of the frame of @skb, whose data starts at its IP header. */
void dca_ethernet_copy(struct dca_ethernet *ethernet, const struct sk_buff *skb, u32 len)
{
	ethernet->header = came_by_ethernet(skb) ? *eth_hdr(skb) : (struct ethhdr){};
	ethernet->header.h_proto = skb->protocol;
	if (len > ETH_HLEN)
		skb_copy_bits(skb, 0, ethernet->ip, len - ETH_HLEN);
}
