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

#define DCA_AS_BEFORE(member) typeof_member(struct old_send_wr, member)

/* The address vector once followed the request. It has not moved, but is now part of it. */
struct rxe_send_wr {
	u64 wr_id;
	u32 : 32;
	u32 opcode, send_flags;
	DCA_AS_BEFORE(ex) ex;
	union {
		DCA_AS_BEFORE(wr.rdma) rdma;
		DCA_AS_BEFORE(wr.atomic) atomic;
		DCA_AS_BEFORE(wr.reg) reg;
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
	u32 producer_index __aligned(128);
	u32 consumer_index __aligned(128);
	u8 data[] __aligned(128);
};
#endif

#endif /* DCA_COMPAT_RXE_ABI_H */
