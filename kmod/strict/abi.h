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
#define DCA_ABI_VERSION 1

/* The caller gives @version and @device, which it has open, and gets the rest. */
struct dca_abi_attach {
	char device[64];
	__u32 version;
	__u32 strict;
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
 * The first returns 1 if those explain it.
 */
#define DCA_ABI_SEND_REFUSED DCA_ABI_CALL(5)
#define DCA_ABI_SQ_FULL DCA_ABI_CALL(6)

/*
 * Before a receive is posted, and if that failed: site, qpn or srq, wr_id, sges, num_sge.
 * The first returns 1 if the queue is full.
 */
#define DCA_ABI_RECV DCA_ABI_CALL(7)
#define DCA_ABI_RECV_REFUSED DCA_ABI_CALL(8)

/* Releases some of this thread's held work, or with a value all. Returns 1 if some is left. */
#define DCA_ABI_LOOK DCA_ABI_CALL(9)

/* Around a wait: site, channel. */
#define DCA_ABI_SLEEP DCA_ABI_CALL(10)
#define DCA_ABI_WAKE DCA_ABI_CALL(11)

/* ib_core refused an MR's access flags, which are the value, before the driver saw them. */
#define DCA_ABI_BAD_ACCESS DCA_ABI_CALL(12)

#endif /* DCA_STRICT_ABI_H */
