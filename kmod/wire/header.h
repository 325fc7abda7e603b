/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The InfiniBand transport headers that a RoCEv2 datagram carries.
 *
 * This is pure logic, and is also built and tested on the host.
 */
#ifndef DCA_WIRE_HEADER_H
#define DCA_WIRE_HEADER_H

#include <linux/types.h>

#define DCA_BTH_LEN 12
#define DCA_AETH_LEN 4
#define DCA_ICRC_LEN 4
#define DCA_MAX_PAYLOAD 4096
#define DCA_MULTICAST_QPN 0xffffff

/* An opcode is a service in its top three bits, and an operation in the rest. */
#define DCA_SERVICE_MASK 0xe0
enum dca_service { DCA_SERVICE_RC = 0x00, DCA_SERVICE_UC = 0x20, DCA_SERVICE_UD = 0x60 };

enum dca_kind {
	DCA_KIND_NONE,
	DCA_KIND_SEND,
	DCA_KIND_WRITE,
	DCA_KIND_READ,
	DCA_KIND_COMPARE_SWAP,
	DCA_KIND_FETCH_ADD,
	DCA_KIND_FLUSH,
	DCA_KIND_ATOMIC_WRITE,
	/* The rest are responses. */
	DCA_KIND_READ_RESPONSE,
	DCA_KIND_ACK,
	DCA_KIND_ATOMIC_ACK,
};

/* A packet's position in its message; then what follows its BTH, in order. */
enum dca_wire_flag {
	DCA_FIRST = 1 << 0,
	DCA_LAST = 1 << 1,
	DCA_DETH = 1 << 2,
	DCA_FETH = 1 << 3,
	DCA_RETH = 1 << 4,
	DCA_ATOMIC_ETH = 1 << 5,
	DCA_AETH = 1 << 6,
	DCA_ATOMIC_ACK_ETH = 1 << 7,
	DCA_IMMEDIATE = 1 << 8,
	DCA_IETH = 1 << 9,
	DCA_PAYLOAD = 1 << 10,
	DCA_ONLY = DCA_FIRST | DCA_LAST,
};

/* An AETH's syndrome is a class, and five bits whose meaning depends on it. */
#define DCA_SYNDROME_CLASS 0x60
#define DCA_SYNDROME_VALUE 0x1f
enum dca_syndrome { DCA_SYNDROME_ACK = 0x00, DCA_SYNDROME_RNR = 0x20, DCA_SYNDROME_NAK = 0x60 };

/* An ACK that offers no end-to-end credits. */
#define DCA_PLAIN_ACK (DCA_SYNDROME_ACK | DCA_SYNDROME_VALUE)

/**
 * struct dca_header - a packet's headers, in host order
 * @va: RETH, AtomicETH
 * @operand: AtomicETH's swap or add value, or AtomicAckETH's original value
 * @compare: AtomicETH
 * @qpn: BTH
 * @psn: BTH
 * @length: of the payload, without its padding
 * @rkey: RETH, AtomicETH
 * @dma_length: RETH
 * @immediate: ImmDt, or IETH's key
 * @qkey: DETH
 * @src_qpn: DETH
 * @msn: AETH
 * @pkey: BTH
 * @flags: enum dca_wire_flag, which follow from @opcode
 * @opcode: BTH
 * @kind: enum dca_kind, which follows from @opcode; none if that is reserved
 * @syndrome: AETH
 * @placement: FETH
 * @selectivity: FETH
 * @solicited: BTH
 * @ack_request: BTH
 */
struct dca_header {
	u64 va;
	u64 operand;
	u64 compare;
	u32 qpn;
	u32 psn;
	u32 length;
	u32 rkey;
	u32 dma_length;
	u32 immediate;
	u32 qkey;
	u32 src_qpn;
	u32 msn;
	u16 pkey;
	u16 flags;
	u8 opcode;
	u8 kind;
	u8 syndrome;
	u8 placement;
	u8 selectivity;
	bool solicited;
	bool ack_request;
};

void dca_header_choose(struct dca_header *hdr, enum dca_service service, enum dca_kind kind,
		       unsigned int flags);
void dca_header_write(const struct dca_header *hdr, u8 *buf);
int dca_header_parse(struct dca_header *hdr, const u8 *buf, size_t len);

static inline size_t dca_header_len(const struct dca_header *hdr)
{
	const unsigned int flags = hdr->flags;

	return DCA_BTH_LEN + (flags & DCA_DETH ? 8 : 0) + (flags & DCA_FETH ? 4 : 0) +
	       (flags & DCA_RETH ? 16 : 0) + (flags & DCA_ATOMIC_ETH ? 28 : 0) +
	       (flags & DCA_AETH ? DCA_AETH_LEN : 0) + (flags & DCA_ATOMIC_ACK_ETH ? 8 : 0) +
	       (flags & (DCA_IMMEDIATE | DCA_IETH) ? 4 : 0);
}

static inline u32 dca_header_pad(const struct dca_header *hdr)
{
	return -hdr->length & 3;
}

/* The whole UDP payload. */
static inline size_t dca_wire_len(const struct dca_header *hdr)
{
	return dca_header_len(hdr) + hdr->length + dca_header_pad(hdr) + DCA_ICRC_LEN;
}

/* Whether the responder checks its key: not for a request of no length. */
static inline bool dca_header_uses_rkey(const struct dca_header *hdr)
{
	return hdr->flags & DCA_ATOMIC_ETH || (hdr->flags & DCA_RETH && hdr->dma_length);
}

static inline bool dca_kind_is_response(u8 kind)
{
	return kind >= DCA_KIND_READ_RESPONSE;
}

#endif /* DCA_WIRE_HEADER_H */
