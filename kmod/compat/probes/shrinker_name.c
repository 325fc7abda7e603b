// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

static int __maybe_unused probe(struct shrinker *shrinker)
{
	return register_shrinker(shrinker, "probe");
}
