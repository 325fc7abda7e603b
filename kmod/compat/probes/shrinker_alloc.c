// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

static void __maybe_unused probe(void)
{
	shrinker_free(shrinker_alloc(0, "probe"));
}
