/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_CORE_CONCEAL_H
#define DCA_CORE_CONCEAL_H

#include <linux/types.h>

struct dca_pool;

void dca_conceal_init(void);
u64 dca_conceal(const struct dca_pool *owner, u64 value);
u64 dca_conceal_foreign(const struct dca_pool *owner, u64 addr);

#endif /* DCA_CORE_CONCEAL_H */
