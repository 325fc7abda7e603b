// SPDX-License-Identifier: GPL-2.0
#include <linux/unaligned.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "transport/udp_tx.h"
#include "wire/icrc.h"

static bool is_ipv4(const struct dca_av *av)
{
	return ipv6_addr_v4mapped(&av->dgid);
}

static size_t ip_header_len(const struct dca_av *av)
{
	return is_ipv4(av) ? sizeof(struct iphdr) : sizeof(struct ipv6hdr);
}

/*
 * Returns the header's length. The ICRC covers the IPv4 ID, which stays 0: a
 * datagram that may not be fragmented needs none (RFC 6864).
 */
size_t dca_ip_header_write(void *buf, const struct dca_av *av, size_t udp_payload)
{
	const size_t udp_len = sizeof(struct udphdr) + udp_payload;
	const u8 hops = av->hop_limit ?: IPDEFTTL;
	struct ipv6hdr *ip6 = buf;
	struct iphdr *ip = buf;

	if (is_ipv4(av)) {
		*ip = (struct iphdr){
			.version = IPVERSION,
			.ihl = sizeof(*ip) / 4,
			.tos = av->traffic_class,
			.tot_len = htons(sizeof(*ip) + udp_len),
			.frag_off = htons(IP_DF),
			.ttl = hops,
			.protocol = IPPROTO_UDP,
		};
		ip->saddr = av->sgid.s6_addr32[3];
		ip->daddr = av->dgid.s6_addr32[3];
		ip_send_check(ip);
	} else {
		ip6_flow_hdr(ip6, av->traffic_class, htonl(av->flow_label));
		ip6->payload_len = htons(udp_len);
		ip6->nexthdr = IPPROTO_UDP;
		ip6->hop_limit = hops;
		ip6->saddr = av->sgid;
		ip6->daddr = av->dgid;
	}
	return ip_header_len(av);
}

static struct dst_entry *route_ipv4(struct net *net, int oif, const struct dca_av *av, u16 sport)
{
	struct flowi4 flow = {
		.flowi4_oif = oif,
		.flowi4_proto = IPPROTO_UDP,
		.saddr = av->sgid.s6_addr32[3],
		.daddr = av->dgid.s6_addr32[3],
		.fl4_sport = htons(sport),
		.fl4_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct rtable *rt = ip_route_output_key(net, &flow);

	return IS_ERR(rt) ? NULL : &rt->dst;
}

static struct dst_entry *route_ipv6(struct net *net, int oif, const struct dca_av *av, u16 sport)
{
	struct flowi6 flow = {
		.flowi6_oif = oif,
		.flowi6_proto = IPPROTO_UDP,
		.saddr = av->sgid,
		.daddr = av->dgid,
		.fl6_sport = htons(sport),
		.fl6_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct dst_entry *dst;

	if (!IS_ENABLED(CONFIG_IPV6) || !ipv6_mod_enabled())
		return NULL;

	dst = ip6_dst_lookup_flow(net, NULL, &flow, NULL);
	return IS_ERR(dst) ? NULL : dst;
}

/* A route for the caller to release, or NULL. */
struct dst_entry *dca_route(struct net *net, int oif, const struct dca_av *av, u16 sport)
{
	if (is_ipv4(av) != ipv6_addr_v4mapped(&av->sgid))
		return NULL;
	return is_ipv4(av) ? route_ipv4(net, oif, av, sport) : route_ipv6(net, oif, av, sport);
}

/* What dca_datagram_write() writes. */
size_t dca_datagram_len(const struct dca_av *av, const struct dca_header *hdr)
{
	return ip_header_len(av) + sizeof(struct udphdr) + dca_wire_len(hdr);
}

/* Encodes one packet, from its IP header to its ICRC. Returns its UDP header, with no checksum. */
struct udphdr *dca_datagram_write(void *buf, const struct dca_av *av, u16 sport,
				  const struct dca_packet *pkt)
{
	const struct dca_header *hdr = &pkt->hdr;
	const size_t len = dca_wire_len(hdr);
	const size_t ip_len = dca_ip_header_write(buf, av, len);
	struct udphdr *udp = buf + ip_len;
	void *bth = udp + 1, *icrc = bth + len - DCA_ICRC_LEN;
	const struct dca_buffer payload = dca_buffer_flat(bth + dca_header_len(hdr));

	udp->source = htons(sport);
	udp->dest = htons(ROCE_V2_UDP_DPORT);
	udp->len = htons(sizeof(*udp) + len);
	udp->check = 0;

	dca_header_write(hdr, bth);
	dca_buffer_copy(&payload, &pkt->payload, hdr->length);
	memset(payload.flat + hdr->length, 0, dca_header_pad(hdr));
	put_unaligned_le32(dca_icrc(buf, ip_len, icrc - buf), icrc);
	return udp;
}

static void fill(struct sk_buff *skb, const struct dca_av *av, u16 sport,
		 const struct dca_packet *pkt)
{
	const struct udphdr *udp;

	udp = dca_datagram_write(skb_put(skb, dca_datagram_len(av, &pkt->hdr)), av, sport, pkt);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, ip_header_len(av));

	/* RoCEv2 could do without, but IPv6 itself calls a zero checksum illegal. */
	if (!is_ipv4(av))
		udp6_set_csum(false, skb, &av->sgid, &av->dgid, ntohs(udp->len));
}

/* @owner, unless it is NULL, is charged for the skb until the netdev has done with it. */
enum dca_drop dca_udp_send(struct net *net, struct dst_entry *dst, const struct dca_av *av,
			   u16 sport, const struct dca_packet *pkt, struct sock *owner)
{
	const size_t len = dca_datagram_len(av, &pkt->hdr);
	const size_t headroom = LL_RESERVED_SPACE(dst->dev) + dst->header_len;
	struct sk_buff *skb;
	int err;

	if (len > dst_mtu(dst))
		return DCA_DROP_TOO_BIG;

	skb = alloc_skb(headroom + len + dst->dev->needed_tailroom, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return DCA_DROP_NO_MEMORY;

	skb_reserve(skb, headroom);
	fill(skb, av, sport, pkt);
	skb_dst_set(skb, dst_clone(dst));
	if (owner)
		skb_set_owner_w(skb, owner);
	/* Keeps a connection on one queue and one bond port, with no dissecting. */
	skb_set_hash(skb, hash_32(sport, 32), PKT_HASH_TYPE_L4);

	if (IS_ENABLED(CONFIG_IPV6) && !is_ipv4(av))
		err = ip6_local_out(net, NULL, skb);
	else
		err = ip_local_out(net, NULL, skb);

	if (!net_xmit_eval(err))
		return DCA_DROP_NONE;
	return err == -EPERM ? DCA_DROP_POLICY : DCA_DROP_BACKLOG;
}
