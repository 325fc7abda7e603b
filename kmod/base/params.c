// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/time64.h>

#include "base/limits.h"
#include "base/params.h"

struct dca_param dca_unit_size = { SZ_64K, PAGE_SIZE, 64 * PAGE_SIZE, PAGE_SIZE };
struct dca_param dca_min_size = { SZ_256K, 0, SZ_1G };
struct dca_param dca_max_size = { 0, 0, LONG_MAX };
struct dca_param dca_idle_ms = { 500, 0, 3600 * MSEC_PER_SEC };
struct dca_param dca_kernel_detach = { 0, 0, 1 };
struct dca_param dca_max_rd_atomic = { DCA_MAX_READS, 1, DCA_MAX_READS };
struct dca_param dca_strict = { 0, 0, 1 };
struct dca_param dca_strict_seed = { 1, 0, ULONG_MAX };

/* A limit that starts as "none" may go back to it. The others count objects. */
#define LIMIT(label, name, initial, ceiling) [DCA_RES_##label] = { initial, !!(initial), ceiling },
struct dca_param dca_limits[DCA_NR_RESOURCES] = { DCA_RESOURCES(LIMIT) };
