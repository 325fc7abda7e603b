// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

static bool __maybe_unused probe(struct kmem_cache *cache)
{
	return kmem_cache_alloc_lru(cache, NULL, GFP_KERNEL);
}
