// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "wire/header.h"

/* The second byte of a BTH. Its MigReq bit means nothing to us, and is sent clear. */
#define BTH_SOLICITED 0x80
#define BTH_PAD_SHIFT 4
#define BTH_VERSION 0x0f
#define BTH_ACK_REQUEST 0x80

#define FETH_PLACEMENT 0x0f
#define FETH_SELECTIVITY_SHIFT 4

enum operation {
	SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_LAST_IMM, SEND_ONLY, SEND_ONLY_IMM,
	WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST, WRITE_LAST_IMM, WRITE_ONLY, WRITE_ONLY_IMM,
	READ_REQUEST, READ_FIRST, READ_MIDDLE, READ_LAST, READ_ONLY,
	ACK, ATOMIC_ACK, COMPARE_SWAP, FETCH_ADD,
	SEND_LAST_INV = 0x16, SEND_ONLY_INV,
	FLUSH = 0x1c, ATOMIC_WRITE,
	NR_OPERATIONS = 0x20
};

static const struct {
	u8 kind;
	u16 flags;
} operations[NR_OPERATIONS] = {
	[SEND_FIRST] = { DCA_KIND_SEND, DCA_FIRST | DCA_PAYLOAD },
	[SEND_MIDDLE] = { DCA_KIND_SEND, DCA_PAYLOAD },
	[SEND_LAST] = { DCA_KIND_SEND, DCA_LAST | DCA_PAYLOAD },
	[SEND_LAST_IMM] = { DCA_KIND_SEND, DCA_LAST | DCA_IMMEDIATE | DCA_PAYLOAD },
	[SEND_LAST_INV] = { DCA_KIND_SEND, DCA_LAST | DCA_IETH | DCA_PAYLOAD },
	[SEND_ONLY] = { DCA_KIND_SEND, DCA_ONLY | DCA_PAYLOAD },
	[SEND_ONLY_IMM] = { DCA_KIND_SEND, DCA_ONLY | DCA_IMMEDIATE | DCA_PAYLOAD },
	[SEND_ONLY_INV] = { DCA_KIND_SEND, DCA_ONLY | DCA_IETH | DCA_PAYLOAD },
	[WRITE_FIRST] = { DCA_KIND_WRITE, DCA_FIRST | DCA_RETH | DCA_PAYLOAD },
	[WRITE_MIDDLE] = { DCA_KIND_WRITE, DCA_PAYLOAD },
	[WRITE_LAST] = { DCA_KIND_WRITE, DCA_LAST | DCA_PAYLOAD },
	[WRITE_LAST_IMM] = { DCA_KIND_WRITE, DCA_LAST | DCA_IMMEDIATE | DCA_PAYLOAD },
	[WRITE_ONLY] = { DCA_KIND_WRITE, DCA_ONLY | DCA_RETH | DCA_PAYLOAD },
	[WRITE_ONLY_IMM] = { DCA_KIND_WRITE, DCA_ONLY | DCA_RETH | DCA_IMMEDIATE | DCA_PAYLOAD },
	[READ_REQUEST] = { DCA_KIND_READ, DCA_ONLY | DCA_RETH },
	[COMPARE_SWAP] = { DCA_KIND_COMPARE_SWAP, DCA_ONLY | DCA_ATOMIC_ETH },
	[FETCH_ADD] = { DCA_KIND_FETCH_ADD, DCA_ONLY | DCA_ATOMIC_ETH },
	[FLUSH] = { DCA_KIND_FLUSH, DCA_ONLY | DCA_FETH | DCA_RETH },
	[ATOMIC_WRITE] = { DCA_KIND_ATOMIC_WRITE, DCA_ONLY | DCA_RETH | DCA_PAYLOAD },
	[READ_FIRST] = { DCA_KIND_READ_RESPONSE, DCA_FIRST | DCA_AETH | DCA_PAYLOAD },
	[READ_MIDDLE] = { DCA_KIND_READ_RESPONSE, DCA_PAYLOAD },
	[READ_LAST] = { DCA_KIND_READ_RESPONSE, DCA_LAST | DCA_AETH | DCA_PAYLOAD },
	[READ_ONLY] = { DCA_KIND_READ_RESPONSE, DCA_ONLY | DCA_AETH | DCA_PAYLOAD },
	[ACK] = { DCA_KIND_ACK, DCA_ONLY | DCA_AETH },
	[ATOMIC_ACK] = { DCA_KIND_ATOMIC_ACK, DCA_ONLY | DCA_AETH | DCA_ATOMIC_ACK_ETH },
};

/* The other way round, by kind and then by position: middle, first, last, only. */
static const u8 by_position[][DCA_ONLY + 1] = {
	[DCA_KIND_SEND] = { SEND_MIDDLE, SEND_FIRST, SEND_LAST, SEND_ONLY },
	[DCA_KIND_WRITE] = { WRITE_MIDDLE, WRITE_FIRST, WRITE_LAST, WRITE_ONLY },
	[DCA_KIND_READ_RESPONSE] = { READ_MIDDLE, READ_FIRST, READ_LAST, READ_ONLY },
	[DCA_KIND_READ][DCA_ONLY] = READ_REQUEST,
	[DCA_KIND_COMPARE_SWAP][DCA_ONLY] = COMPARE_SWAP,
	[DCA_KIND_FETCH_ADD][DCA_ONLY] = FETCH_ADD,
	[DCA_KIND_FLUSH][DCA_ONLY] = FLUSH,
	[DCA_KIND_ATOMIC_WRITE][DCA_ONLY] = ATOMIC_WRITE,
	[DCA_KIND_ACK][DCA_ONLY] = ACK,
	[DCA_KIND_ATOMIC_ACK][DCA_ONLY] = ATOMIC_ACK,
};

static void set_opcode(struct dca_header *hdr, u8 opcode)
{
	const u8 service = opcode & DCA_SERVICE_MASK, operation = opcode % NR_OPERATIONS;

	hdr->opcode = opcode;
	hdr->kind = operations[operation].kind;
	hdr->flags = operations[operation].flags | (service == DCA_SERVICE_UD ? DCA_DETH : 0);
}

/*
 * Sets the opcode, and what follows from it. @flags gives the packet's position,
 * and DCA_IMMEDIATE or DCA_IETH if its message ends with one.
 */
void dca_header_choose(struct dca_header *hdr, enum dca_service service, enum dca_kind kind,
		       unsigned int flags)
{
	u8 operation = by_position[kind][flags & DCA_ONLY];

	if (flags & DCA_LAST && flags & DCA_IMMEDIATE)
		operation += SEND_LAST_IMM - SEND_LAST;
	else if (flags & DCA_LAST && flags & DCA_IETH)
		operation = flags & DCA_FIRST ? SEND_ONLY_INV : SEND_LAST_INV;
	set_opcode(hdr, service | operation);
}

static void put32(u8 **buf, u32 value)
{
	put_unaligned_be32(value, *buf);
	*buf += sizeof(value);
}

static void put64(u8 **buf, u64 value)
{
	put_unaligned_be64(value, *buf);
	*buf += sizeof(value);
}

static u32 get32(const u8 **buf)
{
	*buf += sizeof(u32);
	return get_unaligned_be32(*buf - sizeof(u32));
}

static u64 get64(const u8 **buf)
{
	*buf += sizeof(u64);
	return get_unaligned_be64(*buf - sizeof(u64));
}

/* Many words are a byte and then a number of 24 bits. */
static void put_8_24(u8 **buf, u8 high, u32 low)
{
	put32(buf, (u32)high << 24 | (low & 0xffffff));
}

static u32 get_8_24(const u8 **buf, u8 *high)
{
	*high = **buf;
	return get32(buf) & 0xffffff;
}

/* Writes dca_header_len() bytes. */
void dca_header_write(const struct dca_header *hdr, u8 *buf)
{
	const u8 bits = (hdr->solicited ? BTH_SOLICITED : 0) | dca_header_pad(hdr) << BTH_PAD_SHIFT;

	put_8_24(&buf, hdr->opcode, (u32)bits << 16 | hdr->pkey);
	put_8_24(&buf, 0, hdr->qpn);
	put_8_24(&buf, hdr->ack_request ? BTH_ACK_REQUEST : 0, hdr->psn);

	if (hdr->flags & DCA_DETH) {
		put32(&buf, hdr->qkey);
		put_8_24(&buf, 0, hdr->src_qpn);
	}
	if (hdr->flags & DCA_FETH)
		put32(&buf, hdr->selectivity << FETH_SELECTIVITY_SHIFT | hdr->placement);
	if (hdr->flags & (DCA_RETH | DCA_ATOMIC_ETH)) {
		put64(&buf, hdr->va);
		put32(&buf, hdr->rkey);
	}
	if (hdr->flags & DCA_RETH)
		put32(&buf, hdr->dma_length);
	if (hdr->flags & DCA_AETH)
		put_8_24(&buf, hdr->syndrome, hdr->msn);
	if (hdr->flags & (DCA_ATOMIC_ETH | DCA_ATOMIC_ACK_ETH))
		put64(&buf, hdr->operand);
	if (hdr->flags & DCA_ATOMIC_ETH)
		put64(&buf, hdr->compare);
	if (hdr->flags & (DCA_IMMEDIATE | DCA_IETH))
		put32(&buf, hdr->immediate);
}

static void parse_extensions(struct dca_header *hdr, const u8 *buf)
{
	u8 reserved;
	u32 feth;

	if (hdr->flags & DCA_DETH) {
		hdr->qkey = get32(&buf);
		hdr->src_qpn = get_8_24(&buf, &reserved);
	}
	if (hdr->flags & DCA_FETH) {
		feth = get32(&buf);
		hdr->placement = feth & FETH_PLACEMENT;
		hdr->selectivity = feth >> FETH_SELECTIVITY_SHIFT & 3;
	}
	if (hdr->flags & (DCA_RETH | DCA_ATOMIC_ETH)) {
		hdr->va = get64(&buf);
		hdr->rkey = get32(&buf);
	}
	if (hdr->flags & DCA_RETH)
		hdr->dma_length = get32(&buf);
	if (hdr->flags & DCA_AETH)
		hdr->msn = get_8_24(&buf, &hdr->syndrome);
	if (hdr->flags & (DCA_ATOMIC_ETH | DCA_ATOMIC_ACK_ETH))
		hdr->operand = get64(&buf);
	if (hdr->flags & DCA_ATOMIC_ETH)
		hdr->compare = get64(&buf);
	if (hdr->flags & (DCA_IMMEDIATE | DCA_IETH))
		hdr->immediate = get32(&buf);
}

/* A reserved RC opcode passes, since the responder owes it a NAK. */
static bool opcode_is_served(u8 opcode)
{
	const u8 operation = opcode % NR_OPERATIONS;

	switch (opcode & DCA_SERVICE_MASK) {
	case DCA_SERVICE_RC:
		return true;
	case DCA_SERVICE_UC:
		return operation <= WRITE_ONLY_IMM;
	case DCA_SERVICE_UD:
		return operation == SEND_ONLY || operation == SEND_ONLY_IMM;
	default:
		return false;
	}
}

/**
 * dca_header_parse() - decode a packet from anyone
 * @hdr: the result; on failure, as much as could be read
 * @buf: the UDP payload
 * @len: its length, with the ICRC, which is not checked here
 *
 * Return: where the payload starts, -EOPNOTSUPP for an opcode of a service that
 * we lack, or -EBADMSG.
 */
int dca_header_parse(struct dca_header *hdr, const u8 *buf, size_t len)
{
	size_t overhead;
	u8 bits, high;

	memset(hdr, 0, sizeof(*hdr));
	if (len < DCA_BTH_LEN + DCA_ICRC_LEN)
		return -EBADMSG;

	set_opcode(hdr, buf[0]);
	bits = buf[1];
	hdr->solicited = bits & BTH_SOLICITED;
	hdr->pkey = (u16)get32(&buf);
	hdr->qpn = get_8_24(&buf, &high);
	hdr->psn = get_8_24(&buf, &high);
	hdr->ack_request = high & BTH_ACK_REQUEST;

	if (bits & BTH_VERSION || len % 4)
		return -EBADMSG;
	if (!opcode_is_served(hdr->opcode))
		return -EOPNOTSUPP;

	overhead = dca_header_len(hdr) + (bits >> BTH_PAD_SHIFT & 3) + DCA_ICRC_LEN;
	if (len < overhead || len - overhead > DCA_MAX_PAYLOAD)
		return -EBADMSG;
	hdr->length = len - overhead;
	if (hdr->length && hdr->kind && !(hdr->flags & DCA_PAYLOAD))
		return -EBADMSG;

	parse_extensions(hdr, buf);
	return (int)dca_header_len(hdr);
}
