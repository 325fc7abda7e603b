/* SPDX-License-Identifier: GPL-2.0 */
/* Module parameters. Those that can change at run time are read through accessors. */
#ifndef DCA_PARAMS_H
#define DCA_PARAMS_H

#include "diag/account.h"

struct dca_param {
	unsigned long value;
	unsigned long least;
	unsigned long most;
	unsigned long multiple;
};

extern struct dca_param dca_unit_size, dca_min_size, dca_max_size, dca_idle_ms;
extern struct dca_param dca_kernel_detach, dca_max_rd_atomic;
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

int dca_params_check(void);

#endif /* DCA_PARAMS_H */
