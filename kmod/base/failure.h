/* SPDX-License-Identifier: GPL-2.0 */
/* Why a request or a QP failed, noted where the failure is found. */
#ifndef DCA_BASE_FAILURE_H
#define DCA_BASE_FAILURE_H

#include <linux/types.h>

/* Saved dumps hold these by number: add at the end. */
#define DCA_CAUSES(X)                                                                   \
	X(NONE)                                                                         \
	X(REQUESTED)		/* the program moved the QP to ERR */                   \
	X(KEY_UNKNOWN)		/* no such key was ever handed out */                   \
	X(KEY_DEREGISTERED)                                                             \
	X(KEY_INVALIDATED)	/* an unbound window, or an invalidated or stale key */ \
	X(KEY_WRONG_PD)                                                                 \
	X(KEY_WRONG_QP)		/* a type 2 window that another QP bound */             \
	X(KEY_WRONG_KIND)	/* such as a window used as an lkey */                  \
	X(KEY_IN_USE)		/* bound or registered already */                       \
	X(KEY_PERMISSION)	/* wanted, granted: access flags */                     \
	X(KEY_BOUNDS)		/* addr, length against region_addr, region_length */   \
	X(QP_PERMISSION)	/* wanted, granted: the responder's access flags */     \
	X(RECEIVE_TOO_SMALL)	/* wanted, granted: bytes so far, and room */           \
	X(RNR_RETRIES)                                                                  \
	X(PSN_MISMATCH)		/* wanted: the peer's PSN; granted: ours */             \
	X(NO_SUCH_QP)                                                                   \
	X(PEER_DROPPED)		/* a local peer dropped the packets: see drop */        \
	X(UNREACHABLE)		/* the packets could not leave: see drop */             \
	X(PEER_SILENT)                                                                  \
	X(REMOTE_NAK)		/* a peer elsewhere refused; only status says why */    \
	X(CQ_OVERRUN)		/* key: the CQ's number; granted: its size */           \
	X(BAD_OPCODE)                                                                   \
	X(BAD_SGE_COUNT)	/* wanted, granted: SGEs */                             \
	X(BAD_LENGTH)		/* wanted, granted: bytes */                            \
	X(BAD_AH)		/* key: the address handle's number */                  \
	X(BAD_SEQUENCE)		/* an opcode that cannot follow the one before */       \
	X(BAD_RESPONSE)                                                                 \
	X(MISALIGNED)                                                                   \
	X(MTU_MISMATCH)		/* wanted, granted: the packet's size, and our MTU */   \
	X(NO_READ_DEPTH)	/* max_rd_atomic or max_dest_rd_atomic is 0 */        \
	X(INJECTED)		/* an injection rule alone: see rule */                 \
	X(PAGE_FAULT)		/* granted: for writing; wanted: bytes to read ahead */

#define DCA_CAUSE_ENUM(id) DCA_CAUSE_##id,
enum dca_cause { DCA_CAUSES(DCA_CAUSE_ENUM) DCA_NR_CAUSES };

struct dca_paging;

/* Whose work failed. */
enum dca_failure_side {
	DCA_SIDE_QP,		/* no single request */
	DCA_SIDE_REQUESTER,	/* our send request, refused here or never answered */
	DCA_SIDE_PEER,		/* our send request, refused by the peer */
	DCA_SIDE_RESPONDER,	/* the peer's request, refused here */
};

/**
 * struct dca_failure - one failure; fields that its cause does not use are zero
 * @wr_id: the failing send request, or on the responder's side the receive
 * @addr: start of the range that was asked for
 * @length: length of that range
 * @region_addr: start of what @key covers
 * @region_length: length of what @key covers
 * @wanted: what the request needed, in the unit that DCA_CAUSES gives
 * @granted: what was available, in that unit
 * @paging: the on-demand MR that lacks a page, until dca_stall() has seen to it
 * @key: the memory key that was refused
 * @rule: the injection rule that brought it about, whatever the cause; 0 for none
 * @cause: enum dca_cause
 * @side: enum dca_failure_side
 * @opcode: enum ib_wr_opcode, or on the responder's side the packet's opcode
 * @status: enum ib_wc_status of the failing request, if it has a completion
 * @drop: enum dca_drop, the fate of the last packet where it is known
 * @remote_key: @key was used as an rkey
 */
struct dca_failure {
	u64 wr_id;
	u64 addr;
	u64 length;
	u64 region_addr;
	u64 region_length;
	u64 wanted;
	u64 granted;
	struct dca_paging *paging;
	u32 key;
	u32 rule;
	u8 cause;
	u8 side;
	u8 opcode;
	u8 status;
	u8 drop;
	bool remote_key;
};

/* These two set the cause and return -EINVAL, for "return dca_blame(...)". */
static inline int dca_blame(struct dca_failure *failure, enum dca_cause cause)
{
	failure->cause = cause;
	return -EINVAL;
}

static inline int dca_blame_amount(struct dca_failure *failure, enum dca_cause cause, u64 wanted,
				   u64 granted)
{
	failure->wanted = wanted;
	failure->granted = granted;
	return dca_blame(failure, cause);
}

#endif /* DCA_BASE_FAILURE_H */
