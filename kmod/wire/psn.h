/* SPDX-License-Identifier: GPL-2.0 */
/* Packet sequence numbers have 24 bits and go round. Also built and tested on the host. */
#ifndef DCA_WIRE_PSN_H
#define DCA_WIRE_PSN_H

#include <linux/types.h>

#define DCA_PSN_MASK 0xffffffU
#define DCA_PSN_HALF 0x800000U

/* How far @a is past @b, or if negative before it. Bits above the 24th are ignored. */
static inline s32 dca_psn_diff(u32 a, u32 b)
{
	return (s32)((a - b) << 8) >> 8;
}

/* How far @to is past @from, for PSNs that are known to be in that order. */
static inline u32 dca_psn_distance(u32 from, u32 to)
{
	return (to - from) & DCA_PSN_MASK;
}

static inline bool dca_psn_before(u32 a, u32 b)
{
	return dca_psn_diff(a, b) < 0;
}

static inline u32 dca_psn_add(u32 psn, u32 count)
{
	return (psn + count) & DCA_PSN_MASK;
}

/* The span of a message: how many PSNs it takes. An empty one takes one. */
static inline u32 dca_psn_span(u32 length, u32 mtu)
{
	return length ? (length - 1) / mtu + 1 : 1;
}

#endif /* DCA_WIRE_PSN_H */
