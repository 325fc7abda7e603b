// SPDX-License-Identifier: GPL-2.0
#include <linux/list_lru.h>

static bool __maybe_unused probe(struct list_lru *lru, struct list_head *item)
{
	return list_lru_add_obj(lru, item);
}
