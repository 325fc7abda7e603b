// SPDX-License-Identifier: GPL-2.0
/*
 * Receiving RoCEv2 packets from the IP stack. rxe owns UDP port 4791, so we take ours
 * with a netfilter hook at the end of LOCAL_IN, after the firewall. That is ahead of
 * UDP, whose checks of length, checksum and IPsec policy are therefore made here.
 * Every namespace has the hook, since a netdev above a link may be moved to any.
 */
#include <linux/netfilter_ipv4.h>
#include <linux/udp.h>
#include <linux/unaligned.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/udp.h>
#include <net/xfrm.h>
#include <rdma/ib_addr.h>

#include "base/observe.h"
#include "core/gid.h"
#include "transport/rx.h"
#include "transport/udp_rx.h"
#include "verbs/multicast.h"
#include "wire/icrc.h"

/* The devices, for packets that name none of their GIDs. Read under RCU. */
static LIST_HEAD(receivers);
static DEFINE_SPINLOCK(receivers_lock);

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

static bool serves(const struct dca_device *dev, struct net_device *in)
{
	return in == dev->netdev || netdev_has_upper_dev_all_rcu(dev->netdev, in);
}

/* In a VRF the hook is told of the master, but GIDs are on the netdev that is enslaved. */
static struct net_device *arrival_netdev(struct sk_buff *skb, const struct nf_hook_state *state)
{
	const int slave = state->pf == NFPROTO_IPV4 ? inet_sdif(skb) : inet6_sdif(skb);

	return (slave ? dev_get_by_index_rcu(state->net, slave) : NULL) ?: state->in;
}

/*
 * The device that must take a RoCEv2 packet for @dgid, or NULL. @netdev gets the netdev
 * on which the device has that address or group, and stays NULL if it has not.
 */
static struct dca_device *find_device(struct net_device *in, struct in6_addr *dgid,
				      struct net_device **netdev)
{
	const bool multicast = rdma_is_multicast_addr(dgid);
	const struct dca_gid *gid = multicast ? NULL : dca_gid_reached_from(in, dgid);
	/* What a local sender, such as rxe, addresses to us comes by the loopback netdev. */
	const bool loopback = in->flags & IFF_LOOPBACK;
	struct dca_device *dev, *serving = NULL;

	if (gid && (loopback || serves(gid->dev, in))) {
		*netdev = gid->netdev;
		return gid->dev;
	}

	list_for_each_entry_rcu(dev, &receivers, rx_link) {
		if (!serves(dev, in))
			continue;
		if (multicast && dca_group_find(dev, dgid)) {
			*netdev = in;
			return dev;
		}
		serving = dev;
	}
	return loopback ? NULL : serving;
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
	pkt->bytes = dca_packet_bytes(pkt);
	pkt->ip = skb->data;
	return DCA_DROP_NONE;
}

static void take(struct dca_device *dev, struct net_device *netdev, struct sk_buff *skb,
		 const struct ip_info *info, u8 family)
{
	struct dca_packet pkt = {
		.span = 1,
		.sgid = &info->sgid,
		.dgid = &info->dgid,
		.netdev = netdev,
	};
	enum dca_drop drop = DCA_DROP_ADDRESS;

	if (dca_capturing())
		dca_observe_arrival(dev, &pkt, skb, info->udp_offset);
	if (netdev)
		drop = check_udp(skb, info, family) ?: decode(skb, info, &pkt);

	drop = drop ? dca_drop(dev, &pkt, drop) : dca_rx_packet(dev, &pkt);
	if (drop)
		kfree_skb(skb);
	else
		consume_skb(skb);
}

/*
 * With rx-gro-list or rx-udp-gro-forwarding on, GRO merges the packets of a flow. UDP
 * would split them again for a socket that has not asked for that, and so do we.
 */
static void take_merged(struct dca_device *dev, struct net_device *netdev, struct sk_buff *skb,
			const struct ip_info *info, u8 family)
{
	const struct dca_packet lost = { .span = skb_shinfo(skb)->gso_segs };
	struct sk_buff *segments, *next;

	__skb_push(skb, -skb_mac_offset(skb));
	segments = __skb_gso_segment(skb, NETIF_F_SG | NETIF_F_HW_CSUM, false);
	if (IS_ERR_OR_NULL(segments)) {
		dca_drop(dev, &lost, DCA_DROP_NO_MEMORY);
		kfree_skb(skb);
		return;
	}
	consume_skb(skb);

	skb_list_walk_safe(segments, skb, next) {
		skb_mark_not_on_list(skb);
		__skb_pull(skb, skb_network_offset(skb));
		take(dev, netdev, skb, info, family);
	}
}

static unsigned int hook(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct net_device *netdev = NULL;
	struct dca_device *dev;
	struct ip_info info;

	if (!(state->pf == NFPROTO_IPV4 ? parse_ipv4(skb, &info) : parse_ipv6(skb, &info)) ||
	    !is_roce(skb, &info))
		return NF_ACCEPT;

	dev = find_device(arrival_netdev(skb, state), &info.dgid, &netdev);
	if (!dev)
		return NF_ACCEPT;

	/* A packet that was queued to user space comes back in process context. */
	local_bh_disable();
	if (skb_is_gso(skb))
		take_merged(dev, netdev, skb, &info, state->pf);
	else
		take(dev, netdev, skb, &info, state->pf);
	local_bh_enable();
	return NF_STOLEN;
}

void dca_udp_rx_start(struct dca_device *dev)
{
	spin_lock(&receivers_lock);
	list_add_tail_rcu(&dev->rx_link, &receivers);
	spin_unlock(&receivers_lock);
}

/* The hook may still be using @dev until an RCU grace period has passed. */
void dca_udp_rx_stop(struct dca_device *dev)
{
	spin_lock(&receivers_lock);
	list_del_rcu(&dev->rx_link);
	spin_unlock(&receivers_lock);
}

#define HOOK(family) \
	{ .hook = hook, .pf = family, .hooknum = NF_INET_LOCAL_IN, .priority = NF_IP_PRI_LAST }

static const struct nf_hook_ops hooks[] = { HOOK(NFPROTO_IPV4), HOOK(NFPROTO_IPV6) };

#define NR_HOOKS (IS_ENABLED(CONFIG_IPV6) ? 2 : 1)

static int __net_init net_init(struct net *net)
{
	return nf_register_net_hooks(net, hooks, NR_HOOKS);
}

static void __net_exit net_exit(struct net *net)
{
	nf_unregister_net_hooks(net, hooks, NR_HOOKS);
}

static struct pernet_operations net_ops = {
	.init = net_init,
	.exit = net_exit,
};

int dca_udp_rx_init(void)
{
	return register_pernet_subsys(&net_ops);
}

void dca_udp_rx_exit(void)
{
	unregister_pernet_subsys(&net_ops);
	/* Waits for any packet that is still in the hook. */
	synchronize_net();
}
