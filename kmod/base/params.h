/* SPDX-License-Identifier: GPL-2.0 */
/* The values and ranges of the module parameters. kmod/params.c lets root set them. */
#ifndef DCA_BASE_PARAMS_H
#define DCA_BASE_PARAMS_H

#include "base/account.h"

struct dca_param {
	unsigned long value;
	unsigned long least;
	unsigned long most;
	unsigned long multiple;
};

extern struct dca_param dca_unit_size, dca_min_size, dca_max_size, dca_idle_ms;
extern struct dca_param dca_kernel_detach, dca_max_rd_atomic, dca_strict, dca_strict_seed;
extern struct dca_param dca_limits[DCA_NR_RESOURCES];

static inline unsigned long dca_param(const struct dca_param *param)
{
	return READ_ONCE(param->value);
}

/* A device's share of a resource; 0 is no limit. */
static inline unsigned long dca_limit(enum dca_resource res)
{
	return dca_param(&dca_limits[res]);
}

#endif /* DCA_BASE_PARAMS_H */
