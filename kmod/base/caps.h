/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a process may ask of a device. Each starts at the device's own value, and
 * "run --like" lowers it. A feature is 1 or 0. The tool includes this too.
 */
#ifndef DCA_BASE_CAPS_H
#define DCA_BASE_CAPS_H

#include <linux/types.h>

#define DCA_CAPS(X)                               \
	X(max_qp_wr, DCA_MAX_WR)                  \
	X(max_send_sge, DCA_MAX_SGE)              \
	X(max_recv_sge, DCA_MAX_SGE)              \
	X(max_inline_data, DCA_MAX_INLINE)        \
	X(max_cqe, DCA_MAX_CQE)                   \
	X(max_srq_wr, DCA_MAX_WR)                 \
	X(max_srq_sge, DCA_MAX_SGE)               \
	X(max_qp_rd_atom, DCA_MAX_READS)          \
	X(max_qp_init_rd_atom, DCA_MAX_READS)     \
	X(max_mr_size, U64_MAX)                   \
	X(srq, 1)                                 \
	X(uc, 1)                                  \
	X(ud, 1)                                  \
	X(atomics, 1)                             \
	X(memory_windows, 1)                      \
	X(resize_cq, 1)                           \
	X(multicast, 1)                           \
	X(on_demand_paging, 1)

#define DCA_CAP_MEMBER(name, most) __u64 name;
#define DCA_CAP_DEFAULT(name, most) .name = most,

struct dca_caps {
	DCA_CAPS(DCA_CAP_MEMBER)
};

#endif /* DCA_BASE_CAPS_H */
