/* SPDX-License-Identifier: GPL-2.0 */
/* Packets as Ethernet frames, for a capture. Bottom halves are off, and RCU is held. */
#ifndef DCA_DIAG_ETHERNET_H
#define DCA_DIAG_ETHERNET_H

#include <linux/if_ether.h>

#include "diag/capture_format.h"

struct dca_burst;
struct dca_device;
struct dca_packet;

/* @pad aligns @ip, which runs from the IP header to the ICRC. */
struct dca_ethernet {
	u16 pad;
	struct ethhdr header;
	u8 ip[DCA_CAPTURE_MAX_SNAP - ETH_HLEN];
} __aligned(8);

void dca_ethernet_address(struct ethhdr *header, const struct dca_burst *burst);
void dca_ethernet_encode(struct dca_ethernet *ethernet, const struct dca_burst *burst,
			 const struct dca_packet *pkt);
void dca_ethernet_copy(struct dca_ethernet *ethernet, const struct sk_buff *skb, u32 len);

#endif /* DCA_DIAG_ETHERNET_H */
