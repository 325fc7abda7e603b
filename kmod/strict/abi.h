/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the preloaded library tells the module what no system call shows: call sites,
 * receives, polls and waits. The two are built from one source, so this may change
 * freely, with DCA_ABI_VERSION.
 */
#ifndef DCA_STRICT_ABI_H
#define DCA_STRICT_ABI_H

#include <linux/ioctl.h>

#include "base/caps.h"

#define DCA_ABI_NODE "rdma_dca"
#define DCA_ABI_VERSION 3

/*
 * The caller gives @version and @device, which it has open, and gets the rest. With @exact
 * a program is to be told that it got what it asked for, and no more.
 */
struct dca_abi_attach {
	char device[64];
	__u32 version;
	__u16 strict;
	__u16 exact;
	struct dca_caps caps;
};

/* A call's frames, innermost first, as lines of "OFFSET MTIME PATH". */
struct dca_abi_site {
	char text[1024];
};

/* Each command says which fields it takes. @site is what DCA_ABI_SITE returned, or 0. */
struct dca_abi_call {
	__u64 wr_id;
	__u64 sges;
	__u64 srq;
	__u32 site;
	__u32 qpn;
	__u32 num_sge;
	__u32 opcode;
	__u32 value;
	__s32 channel;
};

#define DCA_ABI_VERBS(X) \
	X(alloc_pd) X(alloc_mw) X(create_ah) X(reg_mr) X(dereg_mr) X(create_cq) X(resize_cq) \
	X(create_srq) X(create_qp) X(modify_qp)

/* What libibverbs and ib_core refuse before they call a driver. The tool has the words. */
#define DCA_ABI_REASONS(X) \
	X(error) X(cgroup) X(port_num) X(ah_port_num) X(is_global) X(sgid_index) X(gid_family) \
	X(no_dgid) X(no_route) X(no_neighbour) X(qp_state) X(cur_qp_state) X(transition) \
	X(alt_path) X(qkey) X(qp_type) X(create_flags) X(comp_mask) X(send_ops_flags) \
	X(comp_vector) X(local_write) X(on_demand) X(access_bits) X(iova_offset)

#define DCA_ABI_VERB(name) DCA_VERB_##name,
#define DCA_ABI_REASON(name) DCA_REASON_##name,
enum dca_abi_verb { DCA_ABI_VERBS(DCA_ABI_VERB) };
enum dca_abi_reason { DCA_ABI_REASONS(DCA_ABI_REASON) };

/* As struct dca_refusal. */
struct dca_abi_refusal {
	__u64 reason;
	__u64 value;
	__u64 limit;
	__u32 verb;
	__u32 qpn;
};

#define DCA_ABI_MAGIC 0xdc
#define DCA_ABI_CALL(nr) _IOW(DCA_ABI_MAGIC, nr, struct dca_abi_call)

#define DCA_ABI_ATTACH _IOWR(DCA_ABI_MAGIC, 0, struct dca_abi_attach)
#define DCA_ABI_SITE _IOW(DCA_ABI_MAGIC, 1, struct dca_abi_site)

/* Around a verb that is no post, one at a time: site, a new CQ's channel; then a new srq. */
#define DCA_ABI_BEGIN DCA_ABI_CALL(2)
#define DCA_ABI_END DCA_ABI_CALL(3)

/* Before a doorbell: site, qpn, and as value the CQEs that open ibv_start_poll()s have taken. */
#define DCA_ABI_SEND DCA_ABI_CALL(4)

/*
 * The provider refused a send: site, qpn, wr_id, opcode, num_sge, and inline bytes as value.
 * The first returns 1 if those explain it. The second's value is the number of requests
 * before it in a batch that was refused whole.
 */
#define DCA_ABI_SEND_REFUSED DCA_ABI_CALL(5)
#define DCA_ABI_SQ_FULL DCA_ABI_CALL(6)

/*
 * Before a receive is posted, and if that failed: site, qpn or srq, wr_id, sges, num_sge,
 * and a value as for a doorbell. The first returns 1 if the queue is full.
 */
#define DCA_ABI_RECV DCA_ABI_CALL(7)
#define DCA_ABI_RECV_REFUSED DCA_ABI_CALL(8)

/* Releases some of this thread's held work, or with a value all. Returns 1 if some is left. */
#define DCA_ABI_LOOK DCA_ABI_CALL(9)

/* Around a wait: site, channel, and a value if the thread may leave the polling to others. */
#define DCA_ABI_SLEEP DCA_ABI_CALL(10)
#define DCA_ABI_WAKE DCA_ABI_CALL(11)

/* The verb under way has failed. This is ignored if the driver has given a reason itself. */
#define DCA_ABI_REFUSED _IOW(DCA_ABI_MAGIC, 12, struct dca_abi_refusal)

/* A send takes inline data: site, qpn, wr_id, opcode, its address as sges, its length as value. */
#define DCA_ABI_INLINE DCA_ABI_CALL(13)

#endif /* DCA_STRICT_ABI_H */
