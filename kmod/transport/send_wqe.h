/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A send request in flight. The program can rewrite its ring at any moment, so
 * a slot is copied once, the copy is checked, and only the copy is used.
 */
#ifndef DCA_TRANSPORT_SEND_WQE_H
#define DCA_TRANSPORT_SEND_WQE_H

#include "pool/ring.h"
#include "transport/packet.h"

/**
 * struct dca_operation - what a work request's opcode means
 * @services: a bit, BIT(enum dca_service >> 5), for each service that offers it
 * @kind: enum dca_kind of its packets; none if it is carried out here
 * @trailer: DCA_IMMEDIATE, DCA_IETH or 0
 * @response: enum dca_kind of the response that it needs; none if an ACK will do
 * @wc_opcode: enum ib_wc_opcode
 */
struct dca_operation {
	u8 services;
	u8 kind;
	u16 trailer;
	u8 response;
	u8 wc_opcode;
};

/* A flush's operands in struct rxe_send_wr, which older kernels' headers leave out. */
struct dca_flush_operands {
	u64 remote_addr;
	u32 length;
	u32 rkey;
	u8 placement;
	u8 selectivity;
};

/**
 * struct dca_send_wqe - the kernel's checked copy of a send WQE
 * @link: on the requester's list
 * @op: what it does
 * @wr: as posted
 * @length: bytes to move
 * @psn: its first PSN
 * @end_psn: the PSN after its last; @psn, if it has no packet
 * @status: enum ib_wc_status, once it has failed
 * @started: it has been carried out here, or a packet of it has been sent
 * @is_inline: @data is its payload
 * @recyclable: it is from dca_copy_alloc()
 * @sgl: its scatter list, which is in @data
 * @data: its inline data, or its SGEs and their MR references
 */
struct dca_send_wqe {
	struct list_head link;
	const struct dca_operation *op;
	struct rxe_send_wr wr;
	u32 length;
	u32 psn;
	u32 end_psn;
	u8 status;
	bool started;
	bool is_inline;
	bool recyclable;
	struct dca_sgl sgl;
	u64 data[];
};

/* Inline data takes no more room than the SGEs that it overlays. */
static inline size_t dca_send_wqe_max_size(u32 max_sge)
{
	return sizeof(struct dca_send_wqe) +
	       max_sge * (sizeof(struct rxe_sge) + sizeof(struct dca_mr_ref));
}

struct dca_send_wqe *dca_send_wqe_read(struct dca_qp *qp, u32 nth, struct dca_ring_slot *slot,
				       struct dca_failure *failure);
bool dca_opcode_is_offered(const struct dca_qp *qp, u32 opcode);
const char *dca_opcode_name(u32 opcode);
enum ib_wc_opcode dca_wc_opcode(u32 opcode);
int dca_wc_flags(u32 opcode);
void dca_send_wqe_target(const struct dca_send_wqe *wqe, u64 *addr, u32 *rkey);
void dca_send_wqe_fill(const struct dca_send_wqe *wqe, struct dca_header *hdr, u32 offset);

#endif /* DCA_TRANSPORT_SEND_WQE_H */
