// SPDX-License-Identifier: GPL-2.0
/*
 * Reclaim in a memory cgroup calls only the shrinkers that have objects there, and
 * the one way for a module to say so is a list_lru. So each process's pool puts a token,
 * charged to its cgroup, on a list_lru that is never walked.
 *
 * The kernel's pools are left alone: their reserve is for the I/O that reclaim starts.
 */
#include <linux/list_lru.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "pool/ager.h"
#include "pool/pool.h"
#include "pool/shrinker.h"

static struct shrinker *shrinker;
static struct kmem_cache *token_cache;
static struct list_lru tokens;

int dca_shrinker_add(struct dca_pool *pool)
{
	struct mem_cgroup *memcg = set_active_memcg(pool->memcg);

	pool->token = kmem_cache_alloc_lru(token_cache, &tokens, GFP_KERNEL_ACCOUNT);
	set_active_memcg(memcg);
	if (!pool->token)
		return -ENOMEM;

	INIT_LIST_HEAD(pool->token);
	list_lru_add_obj(&tokens, pool->token);
	return 0;
}

void dca_shrinker_remove(struct dca_pool *pool)
{
	if (!pool->token)
		return;

	list_lru_del_obj(&tokens, pool->token);
	kmem_cache_free(token_cache, pool->token);
}

/* A descendant counts too: when a cgroup is removed, its charges pass to its parent. */
static bool is_in_reach(const struct dca_pool *pool, const struct shrink_control *sc)
{
	return !dca_pool_is_kernel(pool) &&
	       (!sc->memcg || !pool->memcg || mem_cgroup_is_descendant(pool->memcg, sc->memcg));
}

/* Never SHRINK_EMPTY, after which the cgroup would not call again until a token is added. */
static unsigned long shrinker_count(struct shrinker *s, struct shrink_control *sc)
{
	unsigned long cursor, pages = 0;
	struct dca_pool_level level;
	struct dca_pool *pool;

	dca_for_each_pool(pool, NULL, cursor) {
		if (!is_in_reach(pool, sc))
			continue;
		level = dca_pool_level(pool);
		pages += rounddown(level.free, dca_block_pages()) + level.ageing;
	}
	return pages;
}

static unsigned long shrinker_scan(struct shrinker *s, struct shrink_control *sc)
{
	unsigned long cursor, freed = 0;
	struct dca_pool *pool;

	dca_for_each_pool(pool, NULL, cursor) {
		if (!is_in_reach(pool, sc))
			continue;
		dca_ager_reclaim(pool, sc->nr_to_scan);
		freed += dca_pool_shrink(pool, 0);
	}
	return freed;
}

int dca_shrinker_init(void)
{
	int err = -ENOMEM;

	token_cache = kmem_cache_create("dca_pool_token", sizeof(struct list_head), 0, 0, NULL);
	if (!token_cache)
		return err;

	shrinker = shrinker_alloc(SHRINKER_MEMCG_AWARE, KBUILD_MODNAME);
	if (!shrinker)
		goto err_destroy_cache;
	shrinker->count_objects = shrinker_count;
	shrinker->scan_objects = shrinker_scan;
	err = dca_shrinker_register(shrinker) ?: list_lru_init_memcg(&tokens, shrinker);
	if (err)
		goto err_free_shrinker;
	return 0;

err_free_shrinker:
	shrinker_free(shrinker);
err_destroy_cache:
	kmem_cache_destroy(token_cache);
	return err;
}

/* A process's pool holds the module until its token is gone, so none is left. */
void dca_shrinker_exit(void)
{
	shrinker_free(shrinker);
	list_lru_destroy(&tokens);
	kmem_cache_destroy(token_cache);
}
