// SPDX-License-Identifier: GPL-2.0
#include <linux/crc32.h>

#include "wire/icrc.h"

/* CRC-32's state after the 8 bytes of ones that stand in for InfiniBand's local route header. */
#define AFTER_LRH 0xdebb20e3

/* What may change on the way counts as ones: traffic class, flow label, hop count, checksums. */
static const u8 ipv4_mask[] = { [1] = 0xff, [8] = 0xff, [10] = 0xff, [11] = 0xff };
static const u8 ipv6_mask[] = { [0] = 0x0f, [1] = 0xff, [2] = 0xff, [3] = 0xff, [7] = 0xff };

/* The UDP checksum, and the BTH's byte of congestion bits. */
static const u8 udp_bth_mask[] = { [6] = 0xff, [7] = 0xff, [12] = 0xff };

/* Adds @len bytes to @crc, the first of them through @mask. */
static u32 crc_masked(u32 crc, const u8 *data, size_t len, const u8 *mask, size_t mask_len)
{
	u8 head[sizeof(udp_bth_mask)];
	size_t i;

	for (i = 0; i < mask_len; i++)
		head[i] = data[i] | mask[i];
	return crc32_le(crc32_le(crc, head, mask_len), data + mask_len, len - mask_len);
}

/**
 * dca_icrc() - work out a packet's ICRC, which goes on the wire in little-endian order
 * @ip: the packet, from its IP header, with at least a UDP header and a BTH after that
 * @ip_len: the length of the IP header, with any options
 * @len: the length of the packet up to its ICRC
 *
 * Return: the ICRC.
 */
u32 dca_icrc(const u8 *ip, size_t ip_len, size_t len)
{
	u32 crc;

	if (ip[0] >> 4 == 4)
		crc = crc_masked(AFTER_LRH, ip, ip_len, ipv4_mask, sizeof(ipv4_mask));
	else
		crc = crc_masked(AFTER_LRH, ip, ip_len, ipv6_mask, sizeof(ipv6_mask));
	return ~crc_masked(crc, ip + ip_len, len - ip_len, udp_bth_mask, sizeof(udp_bth_mask));
}
