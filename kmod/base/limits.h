/* SPDX-License-Identifier: GPL-2.0 */
/* The fixed limits of a device. Those that a parameter sets are in account.h. */
#ifndef DCA_BASE_LIMITS_H
#define DCA_BASE_LIMITS_H

#include <linux/sizes.h>

#define DCA_PORT 1
#define DCA_MAX_SGE 32
#define DCA_MAX_INLINE 512
#define DCA_MAX_WR SZ_1M
#define DCA_MAX_CQE (SZ_1M - 1)
#define DCA_MAX_MESSAGE SZ_2G
#define DCA_MAX_FAST_REG_PAGES 512
#define DCA_MAX_READS 128
#define DCA_MAX_GROUP_QPS 64
#define DCA_GID_TABLE_LEN 1024
#define DCA_NODE_GID_TABLE_LEN 16

#endif /* DCA_BASE_LIMITS_H */
