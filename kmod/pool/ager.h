/* SPDX-License-Identifier: GPL-2.0 */
/* Taking pages back from rings: by age, at a pool's cap, and under memory pressure. */
#ifndef DCA_POOL_AGER_H
#define DCA_POOL_AGER_H

#include <linux/types.h>

struct dca_pool;

int dca_ager_init(void);
void dca_ager_exit(void);

void dca_ager_wake(void);
void dca_ager_run_now(void);
bool dca_ager_make_room(struct dca_pool *pool);
unsigned long dca_ager_reclaim(struct dca_pool *pool, unsigned long looks);

#endif /* DCA_POOL_AGER_H */
