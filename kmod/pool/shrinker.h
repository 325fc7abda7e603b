/* SPDX-License-Identifier: GPL-2.0 */
/* Giving pages back when the system, or a process's memory cgroup, runs short. */
#ifndef DCA_POOL_SHRINKER_H
#define DCA_POOL_SHRINKER_H

struct dca_pool;

int dca_shrinker_init(void);
void dca_shrinker_exit(void);

int dca_shrinker_add(struct dca_pool *pool);
void dca_shrinker_remove(struct dca_pool *pool);

#endif /* DCA_POOL_SHRINKER_H */
