// SPDX-License-Identifier: GPL-2.0
/*
 * Receiving RoCEv2 packets from the IP stack. rxe owns UDP port 4791, so we take ours
 * with a netfilter hook at the end of LOCAL_IN, after the firewall. That is ahead of
 * UDP, whose checks of length, checksum and IPsec policy are therefore made here.
 */
#include <linux/netfilter_ipv4.h>
#include <linux/udp.h>
#include <linux/unaligned.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/xfrm.h>
#include <rdma/ib_addr.h>

#include "core/gid.h"
#include "transport/rx.h"
#include "transport/udp_rx.h"
#include "verbs/multicast.h"
#include "wire/icrc.h"

/* What the IP header says. skb->data points at it. */
struct ip_info {
	struct in6_addr sgid;
	struct in6_addr dgid;
	int udp_offset;
	bool fragmented;
};

static bool parse_ipv4(struct sk_buff *skb, struct ip_info *info)
{
	const struct iphdr *ip = ip_hdr(skb);

	ipv6_addr_set_v4mapped(ip->saddr, &info->sgid);
	ipv6_addr_set_v4mapped(ip->daddr, &info->dgid);
	info->udp_offset = ip_hdrlen(skb);
	info->fragmented = IPCB(skb)->frag_max_size;
	return ip->protocol == IPPROTO_UDP;
}

static bool parse_ipv6(struct sk_buff *skb, struct ip_info *info)
{
	const struct ipv6hdr *ip = ipv6_hdr(skb);
	u8 next = ip->nexthdr;
	__be16 fragment;

	info->sgid = ip->saddr;
	info->dgid = ip->daddr;
	info->udp_offset = ipv6_skip_exthdr(skb, sizeof(*ip), &next, &fragment);
	info->fragmented = fragment || IP6CB(skb)->flags & IP6SKB_FRAGMENTED;
	return info->udp_offset >= 0 && next == IPPROTO_UDP && !(fragment & htons(IP6_OFFSET));
}

static bool is_roce(const struct sk_buff *skb, const struct ip_info *info)
{
	const struct udphdr *udp;
	struct udphdr copy;

	udp = skb_header_pointer(skb, info->udp_offset, sizeof(copy), &copy);
	return udp && udp->dest == htons(ROCE_V2_UDP_DPORT);
}

/* Which of our devices has the address, if any. For a group, only @dev is asked. */
static struct dca_device *find_device(struct dca_device *dev, const struct ip_info *info,
				      int ifindex)
{
	if (rdma_is_multicast_addr((struct in6_addr *)&info->dgid))
		return dca_group_find(dev, &info->dgid) ? dev : NULL;
	return dca_gid_owner(dev->net, &info->dgid, ifindex);
}

static bool came_by_our_netdev(struct dca_device *dev, struct net_device *in)
{
	return in == dev->netdev || netdev_has_upper_dev_all_rcu(dev->netdev, in);
}

/* Makes UDP's checks, and leaves the skb linear. */
static enum dca_drop check_udp(struct sk_buff *skb, const struct ip_info *info, u8 family)
{
	const struct udphdr *udp;
	unsigned int len;

	if (info->fragmented)
		return DCA_DROP_FRAGMENT;
	if (!xfrm_policy_check(NULL, XFRM_POLICY_IN, skb, family))
		return DCA_DROP_POLICY;
	nf_reset_ct(skb);
	if (skb_linearize(skb))
		return DCA_DROP_NO_MEMORY;

	udp = (const struct udphdr *)(skb->data + info->udp_offset);
	len = ntohs(udp->len);
	if (len != skb->len - info->udp_offset)
		return DCA_DROP_MALFORMED;
	if (udp->check && nf_checksum(skb, NF_INET_LOCAL_IN, info->udp_offset, IPPROTO_UDP, family))
		return DCA_DROP_CHECKSUM;
	return DCA_DROP_NONE;
}

static enum dca_drop decode(struct sk_buff *skb, const struct ip_info *info, struct dca_packet *pkt)
{
	const unsigned int offset = info->udp_offset + sizeof(struct udphdr);
	const unsigned int icrc_offset = skb->len - DCA_ICRC_LEN;
	int header_len = dca_header_parse(&pkt->hdr, skb->data + offset, skb->len - offset);

	if (header_len < 0)
		return header_len == -EOPNOTSUPP ? DCA_DROP_OPCODE : DCA_DROP_MALFORMED;
	if (dca_icrc(skb->data, info->udp_offset, icrc_offset) !=
	    get_unaligned_le32(skb->data + icrc_offset))
		return DCA_DROP_ICRC;

	pkt->payload = dca_buffer_flat(skb->data + offset + header_len);
	pkt->ip = skb->data;
	return DCA_DROP_NONE;
}

static void take(struct dca_device *dev, struct sk_buff *skb, const struct ip_info *info,
		 const struct nf_hook_state *state, bool addressed)
{
	struct dca_packet pkt = {
		.span = 1,
		.sgid = &info->sgid,
		.dgid = &info->dgid,
		.ifindex = state->in->ifindex,
	};
	enum dca_drop drop = DCA_DROP_ADDRESS;

	if (addressed)
		drop = check_udp(skb, info, state->pf) ?: decode(skb, info, &pkt);

	/* A packet that was queued to user space comes back in process context. */
	local_bh_disable();
	drop = drop ? dca_drop(dev, &pkt, drop) : dca_rx_packet(dev, &pkt);
	local_bh_enable();

	if (drop)
		kfree_skb(skb);
	else
		consume_skb(skb);
}

static unsigned int hook(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct dca_device *dev = priv, *owner;
	struct ip_info info;

	if (!(state->pf == NFPROTO_IPV4 ? parse_ipv4(skb, &info) : parse_ipv6(skb, &info)) ||
	    !is_roce(skb, &info))
		return NF_ACCEPT;

	/* Two links can share a netdev above them, such as a VRF. */
	owner = find_device(dev, &info, state->in->ifindex);
	if (owner && owner != dev && came_by_our_netdev(owner, state->in))
		return NF_ACCEPT;

	/* What a local sender, such as rxe, addresses to us comes by the loopback device. */
	if (!came_by_our_netdev(dev, state->in) &&
	    !(owner == dev && state->in->flags & IFF_LOOPBACK))
		return NF_ACCEPT;

	take(dev, skb, &info, state, owner == dev);
	return NF_STOLEN;
}

#define NR_HOOKS (IS_ENABLED(CONFIG_IPV6) ? 2 : 1)

int dca_udp_rx_start(struct dca_device *dev)
{
	int i, err;

	for (i = 0; i < NR_HOOKS; i++)
		dev->hooks[i] = (struct nf_hook_ops){
			.hook = hook,
			.priv = dev,
			.pf = i ? NFPROTO_IPV6 : NFPROTO_IPV4,
			.hooknum = NF_INET_LOCAL_IN,
			.priority = NF_IP_PRI_LAST,
		};

	err = nf_register_net_hooks(dev->net, dev->hooks, NR_HOOKS);
	dev->hooked = !err;
	return err;
}

/* Packets may still be inside the hook until an RCU grace period has passed. */
void dca_udp_rx_stop(struct dca_device *dev)
{
	if (dev->hooked)
		nf_unregister_net_hooks(dev->net, dev->hooks, NR_HOOKS);
}
