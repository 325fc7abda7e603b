/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The provider's ABI is the same on every kernel, but an older rdma_user_rxe.h
 * names less of it. This names the rest, at the offsets that rdma-core uses.
 */
#ifndef DCA_COMPAT_RXE_ABI_H
#define DCA_COMPAT_RXE_ABI_H

#ifdef HAVE_RXE_AH_NUM
#include <rdma/rdma_user_rxe.h>
#else
#define rxe_send_wr old_send_wr
#define rxe_send_wqe old_send_wqe
#include <rdma/rdma_user_rxe.h>
#undef rxe_send_wr
#undef rxe_send_wqe

/* The address vector once followed the request. It has not moved, but is now part of it. */
struct rxe_send_wr {
	u64 wr_id;
	u32 unused_count, opcode, send_flags;
	union {
		__be32 imm_data;
		u32 invalidate_rkey;
	} ex;
	union {
		typeof_member(struct old_send_wr, wr.rdma) rdma;
		typeof_member(struct old_send_wr, wr.atomic) atomic;
		typeof_member(struct old_send_wr, wr.reg) reg;
		struct {
			u32 remote_qpn, remote_qkey, unused, ah_num, gap[4];
			struct rxe_av av;
		} ud;
		struct {
			u64 addr, length;
			u32 mr_lkey, mw_rkey, rkey, access;
		} mw;
	} wr;
};

struct rxe_send_wqe {
	struct rxe_send_wr wr;
	u8 state_of_rxe[offsetof(struct old_send_wqe, dma) - sizeof(struct rxe_send_wr)];
	struct rxe_dma_info dma;
};

static_assert(offsetof(struct rxe_send_wr, wr.ud.av) == offsetof(struct old_send_wqe, av));
static_assert(sizeof(struct rxe_send_wqe) == sizeof(struct old_send_wqe));

struct rxe_create_ah_resp {
	u32 ah_num, unused;
};
#endif

/* Each index has 128 bytes to itself. */
#ifndef HAVE_RXE_QUEUE_BUF
struct rxe_queue_buf {
	u32 log2_elem_size, index_mask;
	u32 __aligned(128) producer_index, consumer_index;
	u8 __aligned(128) data[];
};

static_assert(offsetof(struct rxe_queue_buf, data) == 3 * 128);
#endif

#endif /* DCA_COMPAT_RXE_ABI_H */
